"""Strings as the encoder's word pieces, packed into rows. Training uses the same code."""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sentencepiece import SentencePieceProcessor

from screens.language.query import Span
from vga_common.pins import ENCODER, pinned_file

LABEL_TOKENS, REQUEST_TOKENS = 48, 160
_START, _END, _UNKNOWN = 0, 2, 3
_ROW = 64
_CHARACTERS_PER_TOKEN = 12


class Tokens(NamedTuple):
    text: str
    ids: list[int]
    """Between a start and an end mark."""
    spans: list[Span]
    """Each one's place in `text`. The marks' are empty."""
    whole: bool
    """False if the text was too long, and its end is left out."""


@cache
def _pieces() -> SentencePieceProcessor:
    return SentencePieceProcessor(model_file=pinned_file(ENCODER, "sentencepiece.bpe.model"))


def tokenize(text: str, limit: int) -> Tokens:
    # Capitals fall into many pieces. JSON can carry lone surrogates, which are no text.
    start = text[: limit * _CHARACTERS_PER_TOKEN].encode(errors="replace").decode()
    lower = start.lower() if len(start.lower()) == len(start) else "".join(char.lower()[0] for char in start)
    pieces = _pieces().encode(lower, return_type="offset_mapping")
    # The model's ids are one higher than SentencePiece's.
    ids = [piece + 1 if piece else _UNKNOWN for piece in pieces["ids"][: limit - 2]]
    spans = [(end - len(lower[first:end].lstrip()), end) for first, end in pieces["offsets"][: limit - 2]]
    last = spans[-1][1] if spans else 0
    whole = len(ids) == len(pieces["ids"]) and len(start) == len(text)
    return Tokens(text, [_START, *ids, _END], [(0, 0), *spans, (last, last)], whole)


def packed(strings: Sequence[Tokens]) -> tuple[dict[str, NDArray[Any]], list[int]]:
    """Rows that hold several strings each, so that little is padding, and where each string starts."""
    lengths = [len(tokens.ids) for tokens in strings]
    width = max(min(sum(lengths), _ROW), *lengths)
    # The rows that have each amount of room left. The longest strings go first, each into the fullest row.
    free: list[list[int]] = [[] for _ in range(width + 1)]
    starts, rows = [0] * len(strings), 0
    for index in sorted(range(len(strings)), key=lengths.__getitem__, reverse=True):
        room = next((room for room in range(lengths[index], width) if free[room]), width)
        row, rows = (rows, rows + 1) if room == width else (free[room].pop(), rows)
        starts[index] = row * width + width - room
        free[room - lengths[index]].append(row)
    ids, positions, owners = np.zeros((3, rows * width), np.int64)
    for number, (tokens, start) in enumerate(zip(strings, starts, strict=True), 1):
        at = slice(start, start + len(tokens.ids))
        ids[at], positions[at], owners[at] = tokens.ids, range(len(tokens.ids)), number
    arrays = {"ids": ids, "positions": positions, "owners": owners}
    return {name: array.reshape(rows, width) for name, array in arrays.items()}, starts


def likely_spans(
    scores: NDArray[Any], allowed: NDArray[np.bool_], may_lack: bool
) -> list[tuple[Span | None, float]]:
    """The likeliest runs of tokens, given each token's scores as first, last and inside. None scores 0."""
    first, last, inside = scores.T
    through = np.cumsum(inside)
    logits = (first - through + inside)[:, None] + (last + through)
    logits = np.append(np.where(np.triu(allowed), logits, -1e9).ravel(), 0 if may_lack else -2e9)
    chances = np.exp(logits - np.logaddexp.reduce(logits))
    found: list[tuple[Span | None, float]] = []
    for index in np.argsort(-chances)[:4].tolist():
        start, end = divmod(index, len(first))
        found.append(((start, end) if start < len(first) else None, float(chances[index])))
    return found
