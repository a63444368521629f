"""The notation of labelled requests, such as `F| {Total is [$5]} and {Wi-Fi is off} | = 12 & not on 7`."""

import re
from dataclasses import dataclass
from typing import Any, NamedTuple, get_args

from screens.language.query import Comparison, Condition, Holding, Place, Scope, Span, Task, Test

_TASKS: dict[str, Task] = {"tap": "locate", "ask": "answer", "T": "check", "F": "check"}
_REFERENCE = r'\d+(?:"[^"]+")?'
_REFERENCES = rf"(none|{_REFERENCE}(?: ?[,/] ?{_REFERENCE})*)"
_CLAUSE = re.compile(rf" *(not )?(?:([a-z_]+) )??(\S+) {_REFERENCES}(?: {_REFERENCES})? *(&|or\b|$)")


class NotationError(ValueError):
    pass


class Reference(NamedTuple):
    element: int
    words: str = ""
    """The part of its text that is meant, if not all of it."""


@dataclass(frozen=True)
class Clause:
    scope: Scope
    test: Test
    negated: bool
    subject: tuple[Reference, ...]
    """Equally good choices if the scope is `one`, and otherwise the members. Empty if nothing is meant."""
    other: tuple[Reference, ...] | None = None
    """What the subject is compared with, if that is on the screen too."""


@dataclass(frozen=True)
class Request:
    task: Task
    text: str
    clauses: tuple[Clause, ...]
    true: bool | None = None
    either: bool = False
    """One true clause is enough."""
    parts: tuple[Span, ...] = ()
    """Each clause's own words, where there are several. The words before and after them are shared."""
    literals: tuple[Span, ...] = ()
    """The values that it claims."""


def is_request(line: str) -> bool:
    return line.partition("|")[0].strip() in _TASKS and "|" in line


def parse_request(line: str) -> Request:
    tag, _, rest = (field.strip() for field in line.partition("|"))
    marked, _, program = (field.strip() for field in rest.rpartition("|"))
    if tag not in _TASKS or not marked:
        raise NotationError("a request is `tap`, `ask`, `T` or `F`, then `| text | program`")
    clauses, joints = _clauses(program)
    text, parts, literals = _unmarked(marked)
    if len(parts) != (len(clauses) if len(clauses) > 1 else 0):
        raise NotationError("each of several clauses needs its own {words}, and a single clause none")
    true = {"T": True, "F": False}.get(tag)
    for clause, own in zip(clauses, parts or [(0, len(text))], strict=True):
        others = [part for part in parts if part != own]
        claimed = [span for span in literals if not any(a <= span[0] < b for a, b in others)]
        _check(clause, tag, len(claimed))
    return Request(_TASKS[tag], text, clauses, true, "or" in joints, parts, literals)


def _clauses(program: str) -> tuple[tuple[Clause, ...], set[str]]:
    clauses, joints, at = list[Clause](), set[str](), 0
    while at < len(program) or not clauses:
        if not (found := _CLAUSE.match(program, at)):
            raise NotationError("a clause is `[not] [scope] test elements [elements]`")
        fields: Any = found.groups()
        negated, scope, test, subject, other, joint = fields
        if (scope or "one") not in get_args(Scope) or test not in get_args(Test):
            raise NotationError(f"unknown scope or test in `{found[0].strip()}`")
        if ("/" if scope else ",") in re.sub('"[^"]+"', "", subject):
            raise NotationError("a list `1,2` needs a scope, and choices `1/2` have none")
        pair = _references(other) if other else None
        clauses.append(Clause(scope or "one", test, bool(negated), _references(subject), pair))
        joints.add(joint)
        at = found.end()
    if joints >= {"&", "or"}:
        raise NotationError("`&` and `or` cannot be mixed")
    return tuple(clauses), joints


def _references(text: str) -> tuple[Reference, ...]:
    return tuple(Reference(int(number), words) for number, words in re.findall(r'(\d+)(?:"([^"]+)")?', text))


def _unmarked(marked: str) -> tuple[str, tuple[Span, ...], tuple[Span, ...]]:
    text, opened = "", dict[str, int]()
    spans: dict[str, list[Span]] = {"}": [], "]": []}
    for char in marked:
        closer = {"{": "}", "[": "]"}.get(char)
        if closer and closer not in opened:
            opened[closer] = len(text)
        elif char in opened and opened[char] < len(text):
            spans[char].append((opened.pop(char), len(text)))
        elif closer or char in spans:
            raise NotationError("the brackets do not match")
        else:
            text += char
    if opened:
        raise NotationError("the brackets do not match")
    return text, tuple(spans["}"]), tuple(spans["]"])


def _check(clause: Clause, tag: str, literals: int) -> None:
    test, compares = clause.test, clause.test in get_args(Comparison)
    if (tag == "tap") != (test == "tap") or (tag in "TF") != (test in get_args(Condition)):
        raise NotationError(f"`{test}` does not go with `{tag}`")
    paired = test in (*get_args(Place), "difference") or (compares and not literals)
    if paired != (clause.other is not None):
        raise NotationError(f"`{test}` takes {'a [value] or two elements' if paired else 'one list'} here")
    if literals != (test in ("color", *get_args(Holding)) or (compares and not paired)):
        raise NotationError("one [value] goes with a comparison, `has` or `color`, and none with the rest")
    if clause.scope not in ("one", "all", "any") and not (compares or test in ("tap", "read")):
        raise NotationError(f"`{clause.scope}` goes only with a comparison, `read` or `tap`")
    if test in ("ascending", "descending") and clause.scope != "all":
        raise NotationError(f"write `all {test}`")
