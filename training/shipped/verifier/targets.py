"""What the networks should say about a page's requests."""

from dataclasses import dataclass, field
from typing import Any, get_args

import numpy as np

from screens.grounding.layout import Layout
from screens.grounding.resolver.inputs import Window
from screens.grounding.verifier import tap_group
from screens.language import query
from screens.language.encoder import HEADS
from screens.language.numbers import numbers
from screens.language.parser import clause_texts, without_value
from screens.language.query import FORMS, Form, Holding, Span
from screens.language.tokens import REQUEST_TOKENS, Tokens, tokenize
from screens.language.words import find, spelling
from training.shipped.verifier.data.notation import Clause, Reference, Request
from training.shipped.verifier.data.vocabulary import COLOR_NAMES, NUMBERS

_FORMS = {form: index for index, form in enumerate(FORMS)}
_OF_TASK = {task: np.array([form.task == task for form in FORMS]) for task in query.TASKS}
_UNSPANNED = ("judge", "explain", "guide", *get_args(Holding))
_WITH_VALUE = np.array([form.against == "value" for form in FORMS])


@dataclass
class Parsed:
    """For the heads of the encoder."""

    tokens: Tokens
    answers: dict[str, tuple[list[int], int]] = field(default_factory=dict)
    """For each head, the tokens at which it is read, and the index of its answer."""
    form: int | None = None
    """No head gives it, but guessing it makes the encoder keep what the resolver needs."""
    parts: list[int] | None = None
    value: Span | None = None
    """Its first and last token. The start mark stands for no value."""


@dataclass
class Resolved:
    """For the resolver. What is None is not taught."""

    tokens: Tokens
    form: int
    allowed: np.ndarray
    """The forms among which it is chosen."""
    holds: bool | None = None
    subject: list[int] | None = None
    other: list[int] | None = None
    members: list[int] | None = None
    spans: list[tuple[int, int, Span]] = field(default_factory=list)
    """Where a string starts and ends among the window's tokens, and the first and last token meant."""


def targets(request: Request, layout: Layout, window: Window | None) -> tuple[list[Parsed], list[Resolved]]:
    """Without a window, only the encoder is taught."""
    whole = Parsed(tokenize(request.text, REQUEST_TOKENS))
    _answer(whole, "task", request.task)
    parsed, resolved, several = [whole], [], len(request.clauses) > 1
    if request.task == "check":
        _answer(whole, "clauses", len(request.clauses))
    if several:
        _answer(whole, "either", request.either)
        whole.parts = [0] * len(whole.tokens.ids)
        for first, last in filter(None, (_tokens_of(whole.tokens, part) for part in request.parts)):
            whole.parts[first : last + 1] = [1] + [2] * (last - first)
    texts = clause_texts(request.text, request.parts) if several else [request.text]
    for number, (text, clause) in enumerate(zip(texts, request.clauses, strict=True)):
        own = Parsed(tokenize(text, REQUEST_TOKENS)) if several else whole
        parsed += [own] * several
        claimed = _claimed(request, number)
        said = text[slice(*claimed)] if claimed else ""
        in_words = NUMBERS.get(spelling(said)) if said and clause.test != "color" else None
        if request.task == "check":
            own.value = (claimed and _tokens_of(own.tokens, claimed)) or (0, 0)
        if claimed and own.value:
            inside = list(range(own.value[0], own.value[1] + 1))
            if not numbers(said) and (in_words is not None or clause.scope != "count"):
                _answer(own, "number", in_words, inside)
            if spelling(said) in COLOR_NAMES or clause.test != "color":
                _answer(own, "color", COLOR_NAMES.get(spelling(said), ""), inside)
        against: Any = "value" if claimed else "element" if clause.other is not None else ""
        if (form := _FORMS.get(Form(clause.scope, clause.test, clause.negated, against))) is None:
            continue
        own.form = form
        if window is None:
            continue
        if claimed:
            gap = tokenize(without_value(query.Clause(text, claimed, in_words)), REQUEST_TOKENS)
            target = Resolved(gap, form, _WITH_VALUE)
        else:
            # A true "and" or a false "or" tells the truth of each clause.
            holds = request.true if not several or request.true is not request.either else None
            target = Resolved(own.tokens, form, _OF_TASK[request.task], holds)
        _point(target, clause, layout, window)
        resolved.append(target)
    return parsed, resolved


def _answer(parsed: Parsed, head: str, answer: object, tokens: list[int] | None = None) -> None:
    if answer in HEADS[head]:
        parsed.answers[head] = tokens or [0], HEADS[head].index(answer)


def _claimed(request: Request, number: int) -> Span | None:
    """The value's place in the text of that clause."""
    parts = request.parts or ((0, len(request.text)),)
    start, end = parts[number]
    for a, b in request.literals:
        if b <= parts[0][0]:
            return a, b
        if start <= a < end or a >= parts[-1][1]:
            shift = start - parts[0][0] + (parts[-1][1] - end) * (a >= end)
            return a - shift, b - shift
    return None


def _tokens_of(tokens: Tokens, span: Span) -> Span | None:
    inside = [
        i for i, (start, end) in enumerate(tokens.spans) if start < span[1] and end > max(span[0], start)
    ]
    return (inside[0], inside[-1]) if inside else None


def _point(target: Resolved, clause: Clause, layout: Layout, window: Window) -> None:
    indices = [one.element - 1 for one in clause.subject]
    if clause.scope != "one":
        target.members = indices
    elif clause.test == "tap":
        groups = {tap_group(layout, index) for index in indices}
        same = [
            i for i, element in enumerate(layout.elements) if element.text and tap_group(layout, i) in groups
        ]
        target.subject = sorted({*indices, *same})
    elif clause.test not in ("explain", "dark"):
        target.subject = indices
    if clause.other is not None:
        target.other = [one.element - 1 for one in clause.other]
    if clause.scope != "count" and clause.test not in _UNSPANNED:
        meant = [*clause.subject[: 4 if clause.scope != "one" else 1], *(clause.other or ())[:1]]
        target.spans = list(filter(None, (_span(one, window) for one in meant)))


def _span(reference: Reference, window: Window) -> tuple[int, int, Span] | None:
    string = window.string_of[reference.element - 1]
    tokens = window.strings[string]
    text, part = tokens.text, reference.words
    at = find(part, text) if part else (0, len(text))
    if part and part in text and not (at and text.count(part) > 1):
        at = text.index(part), text.index(part) + len(part)
    run = _tokens_of(tokens, at) if at and len(tokens.ids) > 3 else None
    return (int(window.starts[string]), int(window.starts[string + 1]), run) if run else None
