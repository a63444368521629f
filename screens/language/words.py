"""How far a phrase and each of a screen's labels are spelt alike, allowing for OCR's slips."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from rapidfuzz import fuzz
from rapidfuzz.distance import Indel, Prefix
from rapidfuzz.process import cdist

from screens.runtime import Floats

_IDEOGRAPHS = "\u3040-\u30ff\u3400-\u9fff"
# Scripts without spaces are matched a character at a time. A lone sign is a word: keypads have them.
_WORD = re.compile(rf"[{_IDEOGRAPHS}]|[^\W_{_IDEOGRAPHS}]+|(?<!\S)[-+*/=#%?](?!\S)")
_ORDINAL_ENDING = re.compile(r"(?<=\d)(st|nd|rd|th)$")
_MAX_WORDS = 40
_FILLER_WEIGHT = 0.15


def split(text: str) -> list[str]:
    """Words without case or accents, which OCR often loses."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    plain = "".join(letter for letter in letters if unicodedata.category(letter) != "Mn")
    return _WORD.findall(re.sub("['\u2019]", "", unicodedata.normalize("NFC", plain)))


FILLER = frozenset(
    split(
        """a an the this that these those it its i i'm i'd i'll i've me my we our you your to of for on in at
        by from with and or is are be do does can could would will should how where what which please want
        need like let let's tap press click hit touch select choose pick open go see show view find take get
        use just there here so some says labeled labelled called named button icon tab link field option"""
    )
)


def _weights(words: Sequence[str]) -> Floats:
    return np.array([_FILLER_WEIGHT if word in FILLER else 1 for word in words], np.float32)


def likeness(words: Sequence[str], others: Sequence[str]) -> Floats:
    """How alike each pair of words is, from 0 to 1. A shared stem counts; a number must be exact."""
    ratio = cdist(words, others, scorer=Indel.normalized_similarity)
    prefix = cdist(words, others, scorer=Prefix.similarity)
    shorter = np.minimum.outer([len(word) for word in words], [len(word) for word in others])
    stem = 0.8 * ((prefix >= 4) & (prefix >= shorter - 1))
    alike = np.maximum(np.clip((ratio - 0.65) / 0.3, 0, 1) * (shorter > 2), stem)
    numbers = np.array([word.isdigit() for word in words])[:, None]
    return np.asarray(np.where(numbers | (ratio == 1), ratio == 1, alike), np.float32)


class Overlap(NamedTuple):
    words: list[str]
    """The words of the phrase."""
    found: Floats
    """A row for each word and a column for each label: how well the label matches that word."""
    by_word: Floats
    """The same, weighted so that a label with every word sums to 1."""
    held: Floats
    """The share of each label that the phrase holds."""

    @property
    def asked(self) -> Floats:
        """The share of the phrase that each label holds."""
        shares: Floats = self.by_word.sum(0)
        return shares


class Labels:
    def __init__(self, texts: Sequence[str]) -> None:
        words = [split(text[: 12 * _MAX_WORDS])[:_MAX_WORDS] or [""] for text in texts]
        flat = [word for label in words for word in label]
        index = {word: i for i, word in enumerate(dict.fromkeys(flat))}
        self._vocabulary = list(index)
        self._ids = np.array([index[word] for word in flat])
        self._starts = np.cumsum([0, *map(len, words[:-1])])
        self._weights = _weights(flat)
        self.pairs = frozenset(pair for label in words for pair in pairwise(label))
        """Words that are printed one after the other."""
        self._spaced = [f" {' '.join(label)} " for label in words]
        self._joined = ["".join(label) for label in words]
        self.lengths = np.array([len(label) for label in self._joined], np.float32)

    def overlap(self, phrase: str) -> Overlap:
        words = [_ORDINAL_ENDING.sub("", word) for word in split(phrase)[:_MAX_WORDS]] or [" "]
        alike = likeness(words, self._vocabulary)[:, self._ids]
        found, weights = np.maximum.reduceat(alike, self._starts, axis=1), _weights(words)
        held = np.add.reduceat(alike.max(0) * self._weights, self._starts)
        return Overlap(
            words,
            found,
            found * (weights / weights.sum())[:, None],
            np.asarray(held / np.add.reduceat(self._weights, self._starts), np.float32),
        )

    def spelling(self, phrase: str) -> dict[str, Floats]:
        """Features for how well the phrase's letters match each label's, ignoring spaces."""
        words = split(phrase)
        joined, spaced = "".join(words), f" {' '.join(words)} "
        core = "".join(word for word in words if word not in FILLER) or joined
        present = (self.lengths > 0) & bool(joined)
        inside = cdist([joined], self._joined, scorer=fuzz.partial_ratio, score_cutoff=70)[0] / 100
        whole = cdist([joined, core], self._joined, scorer=Indel.normalized_similarity).max(0)
        verbatim = np.array([label in spaced for label in self._spaced]) * present
        return {
            "inside": inside * np.minimum(np.minimum(self.lengths, len(joined)) / 8, 1),
            "whole": whole**2 * present,
            "equal": (whole > 0.999) * present.astype(np.float32),
            "verbatim": verbatim.astype(np.float32),
            "verbatim_share": verbatim * self.lengths / max(len(joined), 1),
        }
