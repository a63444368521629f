"""A part of a screen, and clauses about it, as the resolver's arrays."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from rapidfuzz import fuzz
from rapidfuzz.distance import Indel
from rapidfuzz.process import cdist

from screens.geometry import Box, Size
from screens.grounding.layout import Layout
from screens.grounding.resolver.traits import CONTEXTS, Columns, element_traits, pair_traits
from screens.language.query import FORMS
from screens.language.tokens import LABEL_TOKENS, Tokens, tokenize
from screens.language.words import Word, likeness, quotes, words
from screens.perception.document import Document, Element
from screens.runtime import Floats

WINDOW = 200
POINTERS = ("subject", "other", "member")
SPELLING = ("held", "ratio", "inside", "verbatim", "verbatim_share", "quoted", "numbers_missing")
_NAMES, _UNLIKELY = 3, 0.08
_READ_CHARACTERS = 600


class Window:
    """Up to `WINDOW` elements that follow each other. A longer screen is seen in several, in linear time."""

    def __init__(self, layout: Layout, size: Size, traits: Columns, span: slice) -> None:
        self.span = span
        elements = layout.elements[span]
        own, pairs, contexts = pair_traits(layout, size, span)
        columns = {name: values[span] for name, values in traits.items()} | own
        self.names = [*columns, *pairs]
        named = [[(name, p) for name, p in e.names[:_NAMES] if p >= _UNLIKELY] for e in elements]
        strings = dict.fromkeys(["", *(e.text for e in elements), *(n for some in named for n, _ in some)])
        self.strings = [tokenize(text, LABEL_TOKENS) for text in strings]
        """Each text and icon name, once."""
        index = {text: i for i, text in enumerate(strings)}
        self.string_of = [index[element.text] for element in elements]
        wording = np.zeros((2, len(elements), len(strings)), np.float32)
        for i, element in enumerate(elements):
            wording[0, i, self.string_of[i]] = bool(element.text)
            for name, chance in named[i]:
                wording[1, i, index[name]] = chance
        self.starts = np.cumsum([0, *(len(tokens.ids) for tokens in self.strings)])
        """Where each string starts among all their tokens."""
        owners = np.repeat(np.arange(len(strings)), np.diff(self.starts))
        self.arrays = {
            "traits": np.array(list(columns.values()), np.float32).T,
            "pairs": np.stack(list(pairs.values()), -1).astype(np.float32),
            "contexts": np.stack(list(contexts.values())),
            "wording": wording,
            "owners": (owners == np.arange(len(strings))[:, None]).astype(np.float32),
        }
        found = [words(text[:_READ_CHARACTERS]) or [Word(" ", 0, 0)] for text in strings]
        self._words = [word.text for some in found for word in some]
        self._first_words = np.cumsum([0, *map(len, found[:-1])])
        self._joined = ["".join(word.text for word in some) for some in found]
        self._spaced = [_spaced(some) for some in found]
        self._token_words = np.concatenate(
            [
                np.where((own_words := _token_words(tokens, some)) < 0, -1, own_words + first)
                for tokens, some, first in zip(self.strings, found, self._first_words, strict=True)
            ]
        )

    def matches(self, clause: Tokens) -> dict[str, Floats]:
        """How the clause is spelt like the screen: by its tokens, by strings, and by the screen's tokens."""
        asked = words(clause.text[: clause.spans[-1][1]]) or [Word("?", 0, 0)]
        alike = likeness([word.text for word in asked], self._words)
        by_word = np.maximum.reduceat(alike, self._first_words, axis=1)
        held, lengths = alike.max(0), np.array([len(word) for word in self._words])
        joined, spaced = "".join(word.text for word in asked), _spaced(asked)
        sizes = np.array([len(text) for text in self._joined])
        verbatim = np.array([text in spaced for text in self._spaced])
        quoted = {"".join(word.text for word in words(quote.text)) for quote in quotes(clause.text)}
        inside = cdist([joined], self._joined, scorer=fuzz.partial_ratio, score_cutoff=70)[0] / 100
        digits = np.array([word[0].isdigit() for word in self._words])
        spelling = [
            np.add.reduceat(held * lengths, self._first_words) / sizes,
            cdist([joined], self._joined, scorer=Indel.normalized_similarity)[0] ** 2,
            inside * (np.minimum(sizes, len(joined)) / 8).clip(max=1),
            verbatim,
            verbatim * sizes / len(joined),
            [text in quoted for text in self._joined],
            np.maximum.reduceat(digits * (1 - held), self._first_words),
        ]
        return {
            # The last row, which -1 takes, is for tokens that are part of no word.
            "letters": np.vstack([by_word, 0 * by_word[:1]])[_token_words(clause, asked)],
            "spelling": np.array(spelling, np.float32).T,
            "echoes": np.append(held, np.float32(0))[self._token_words],
        }


def windows(layout: Layout, size: Size) -> list[Window]:
    count, traits = len(layout.elements), element_traits(layout, size)
    starts = sorted({*range(0, count - WINDOW, WINDOW * 3 // 4), max(count - WINDOW, 0)})
    return [Window(layout, size, traits, slice(start, start + WINDOW)) for start in starts]


@cache
def sample_window() -> Window:
    box = Box(0, 0, 1, 1)
    return windows(Layout(Document((Element(box, box, "text", "word", id=1),))), (1, 1))[0]


def names() -> tuple[str, ...]:
    """All that the network's weights bind to by position."""
    return *sample_window().names, *CONTEXTS, *SPELLING, *POINTERS, *(" ".join(map(str, f)) for f in FORMS)


def _spaced(found: Sequence[Word]) -> str:
    return f" {' '.join(word.text for word in found)} "


def _token_words(tokens: Tokens, found: Sequence[Word]) -> np.ndarray:
    """For each token, the index of the last word that it touches, or -1."""
    starts, ends = np.array(tokens.spans).T
    index = np.searchsorted([word.start for word in found], ends) - 1
    touches = (index >= 0) & (np.array([word.end for word in found])[index] > starts) & (ends > starts)
    return np.where(touches, index, -1)
