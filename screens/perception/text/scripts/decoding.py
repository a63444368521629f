"""From the head's chance of each glyph at each column to a line's glyphs."""

import re
from dataclasses import dataclass

import numpy as np

from screens.perception.text.scripts.spelling import ALPHABET, capitals
from screens.runtime import Floats

_CAPITALS = capitals()
_SMALL, _CAPITAL = ([ALPHABET.index(glyph) for glyph in side] for side in (_CAPITALS, _CAPITALS.values()))
_CYRILLIC_WORD = re.compile(f"(?<![A-Za-z])[{''.join(_CAPITALS)}]++(?![A-Za-z])")
# How many times likelier than any usual pattern a word's mixed case must be to stand, as in a brand's name.
_MIXED_CASE = 200


@dataclass(frozen=True)
class Glyphs:
    glyphs: str
    places: list[float]
    """As a share of the line's width."""
    score: float
    certainty: float
    """The chance of the most doubtful choice, since one wrong letter makes a wrong line."""


def decode(chances: Floats) -> Glyphs:
    """Greedy CTC decoding. Most Cyrillic letters have one shape in both cases, so case is chosen last."""
    caseless = chances.copy()
    caseless[:, _SMALL] += chances[:, _CAPITAL]
    caseless[:, _CAPITAL] = 0
    best, top = caseless.argmax(axis=1), caseless.max(axis=1)
    changes = np.flatnonzero(np.diff(best, prepend=-1))
    inked = best[changes] != 0
    starts, ends = changes[inked], np.append(changes[1:], len(best))[inked]
    glyphs = "".join(ALPHABET[i] for i in best[starts])
    if not glyphs.strip():
        return Glyphs("", [], 0, 0)
    peaks = np.maximum.reduceat(top, changes)[inked]
    small = chances[starts, best[starts]] / top[starts]
    # Which column a glyph falls on is no doubt about the text, so its chance in the next ones is left out.
    columns = np.arange(len(best))
    for shift in (-2, -1, 0, 1, 2):
        caseless[columns, best[np.clip(columns + shift, 0, len(best) - 1)]] = 0
    certainty = min(float(peaks.min()), 1 - float(caseless[:, 1:].max()))
    kept = slice(len(glyphs) - len(glyphs.lstrip()), len(glyphs.rstrip()))
    places = (starts + ends) / (2 * len(best))
    return Glyphs(_cased(glyphs, small)[kept], places[kept].tolist(), float(peaks.mean()), certainty)


def _cased(glyphs: str, small: Floats) -> str:
    """`small` is the chance that each glyph is not its capital."""
    capital = small < 0.5
    odds = np.log((1 - small).clip(1e-4) / small.clip(1e-4))
    for word in _CYRILLIC_WORD.finditer(glyphs):
        span, index = slice(*word.span()), np.arange(len(word[0]))
        usual = max((index < 0, index < 1, index >= 0), key=lambda pattern: odds[span] @ pattern)
        if odds[span] @ capital[span] - odds[span] @ usual < np.log(_MIXED_CASE):
            capital[span] = usual
    return "".join(_CAPITALS[glyph] if big else glyph for glyph, big in zip(glyphs, capital, strict=True))
