"""From a request to its clauses, and the value that each claims. It does not look at the screen."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from screens.language.amounts import gaps
from screens.language.encoder import HEADS, Encoded, Encoder, columns
from screens.language.moments import moment
from screens.language.numbers import numbers
from screens.language.query import Clause, Query, Span, Task
from screens.language.tokens import REQUEST_TOKENS, likely_spans
from screens.language.words import words
from screens.runtime import softmax

_UNLIKELY = 0.03
_AROUND_VALUE = " \"'\u201c\u201d\u201e\u2018\u2019\u00ab\u00bb\u300c\u300d,;:!?\u3002\uff0c\uff1f\u0964"


def parse(encoder: Encoder, request: str, task: Task | None = None) -> Query:
    (whole,) = encoder.encode([request], REQUEST_TOKENS)
    task = task or _choice(whole, "task", [0])[0]
    if task != "check":
        return Query(task, ((Clause(request),),))
    count, chance = _choice(whole, "clauses", [0])
    texts = clause_texts(request, _parts(whole, count)) if count > 1 else [request]
    either, sure = _choice(whole, "either", [0]) if count > 1 else (False, 1)
    clauses = tuple(map(_readings, encoder.encode(texts, REQUEST_TOKENS)))
    # What was not read may hold one more condition.
    return Query(task, clauses, either, chance * sure * whole.tokens.whole)


def clause_texts(request: str, parts: Sequence[Span]) -> list[str]:
    """Each part, with the words that stand before the first and after the last."""
    return [request[: parts[0][0]] + request[start:end] + request[parts[-1][1] :] for start, end in parts]


def without_value(clause: Clause) -> str:
    """The clause as a gap to fill. What it claims must not decide where we look: that would confirm it."""
    if not clause.claimed:
        return clause.text
    value, found = clause.value, numbers(clause.value)
    gap = "#" if found or clause.number is not None else "___"
    # A sign, a unit or a date's shape says only what sort of value is meant.
    if found and not value.isdigit() and (when := moment(value)) and when.day:
        gap = "#/#/#"
    elif found and len(words(value)) <= 2 * len(found) <= 4:
        first, after = found[0], gaps(value, found)[1].rstrip(" ,")
        sign = ("", "%") if first.symbol == "%" else (first.symbol, "")
        gap = f"{sign[0]}#{':#' * (':' in first.digits)}{sign[1]}{after}"
    return clause.text[: clause.claimed[0]] + gap + clause.text[clause.claimed[1] :]


def trimmed(text: str, start: int, end: int) -> Span:
    """Without the punctuation that a word piece took along."""
    piece = text[start:end]
    inner = piece.rstrip(_AROUND_VALUE + ".").lstrip(_AROUND_VALUE)
    return (start + piece.index(inner), start + piece.index(inner) + len(inner)) if inner else (start, end)


def _choice(encoded: Encoded, head: str, tokens: Sequence[int]) -> tuple[Any, float]:
    chances = softmax(encoded.outputs[tokens, columns(head)].mean(0))
    return HEADS[head][int(chances.argmax())], float(chances.max())


def _parts(whole: Encoded, count: int) -> list[Span]:
    shared, first, _ = softmax(whole.outputs[1:-1, columns("part")]).T
    starts, spans = sorted(np.argsort(-first)[:count].tolist()), whole.tokens.spans[1:-1]
    parts = []
    for start, limit in zip(starts, [*starts[1:], len(spans)], strict=True):
        length = int(np.cumsum(0.5 - shared[start:limit]).argmax())
        parts.append((spans[start][0], spans[start + length][1]))
    return parts or [(0, 0)]


def _readings(encoded: Encoded) -> tuple[Clause, ...]:
    text, spans = encoded.tokens.text, encoded.tokens.spans
    real = np.array([end > start for start, end in spans])
    readings: dict[Span | None, Clause] = {}
    for run, chance in likely_spans(
        encoded.outputs[:, columns("value")], np.outer(real, real), may_lack=True
    ):
        claimed, number, color = None, None, ""
        if run and run[0] <= run[1]:
            claimed = whole_numbers(text, *trimmed(text, spans[run[0]][0], spans[run[1]][1]))
            number, color = (
                _choice(encoded, head, range(run[0], run[1] + 1))[0] for head in ("number", "color")
            )
            number = None if numbers(text[slice(*claimed)]) else number
        chance += readings[claimed].chance if claimed in readings else 0
        readings[claimed] = Clause(text, claimed, number, color, chance)
    return tuple(clause for clause in readings.values() if clause.chance > _UNLIKELY) or (
        Clause(text, chance=0),
    )


def whole_numbers(text: str, start: int, end: int) -> Span:
    """A value never holds half a number, or a number without its sign."""
    touched = [number for number in numbers(text) if number.start < end and number.end > start]
    return min([start, *(n.start for n in touched)]), max([end, *(n.end for n in touched)])
