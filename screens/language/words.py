"""Words and quotations, in the one form in which requests, replies and screens are compared."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Indel, Levenshtein, Prefix
from rapidfuzz.process import cdist

from screens.runtime import Floats

_SPACELESS = "\u3040-\u30ff\u3400-\u9fff"
_MARKS = "\u0300-\u036f\u064b-\u0652\u0900-\u0963"
# A whole number, so that 4 is not found in 24.50; one character of a script without spaces; a word; or a
# lone sign, as a keypad has.
_WORD = re.compile(
    rf"\d+(?:[.,:\u066b\u066c]\d+)*|[{_SPACELESS}]|(?:[^\W\d_{_SPACELESS}]|[{_MARKS}])+|(?<!\S)[-+*/=#%?](?!\S)"
)
_COMPARED_CHARACTERS, _MISREAD, _PARTICLE = 400, 0.8, 5
_SEPARATORS = {"\u066b": ".", "\u066c": ","}
_ACCENTS = re.compile("[\u0300-\u036f\u064b-\u0655]")
# An apostrophe inside a word neither opens nor closes a quotation.
_QUOTE = re.compile(
    r"[\"\u201c\u201d\u201e\u00ab\u300c]([^\"\u201c\u201d\u00bb\u300d\n]{1,200})[\"\u201c\u201d\u00bb\u300d]"
    r"|(?<!\w)['\u2018\u2019](\S[^\n]{0,200}?)['\u2018\u2019](?!\w)"
)


class Word(NamedTuple):
    text: str
    start: int
    end: int


def words(text: str) -> list[Word]:
    """Without case or accents, which OCR often loses, and with every script's digits as 0 to 9."""
    return [Word(fold(found[0]), *found.span()) for found in _WORD.finditer(text)]


def spelling(text: str) -> str:
    """Without spaces too, which both OCR and people put in different places."""
    return "".join(word.text for word in words(text))


def quotes(text: str) -> list[Word]:
    return [Word((found[1] or found[2]).strip(), *found.span()) for found in _QUOTE.finditer(text)]


def find(phrase: str, text: str) -> tuple[int, int] | None:
    """Where `text` has the phrase as whole words."""
    wanted, shown = spelling(phrase), words(text)
    starts = np.cumsum([0, *(len(word.text) for word in shown)]).tolist()
    firsts = {start: i for i, start in enumerate(starts)}
    joined, at = "".join(word.text for word in shown), -1
    while wanted and (at := joined.find(wanted, at + 1)) >= 0:
        if at in firsts and at + len(wanted) in firsts:
            return shown[firsts[at]].start, shown[firsts[at + len(wanted)] - 1].end
    return None


def nearly_repeats(said: str, text: str) -> bool:
    """Whether a stretch of `said` is `text` but for one word inside it, as "cannot be" is of "can be"."""
    these, those = ([word.text for word in words(one[:_COMPARED_CHARACTERS])] for one in (said, text))
    steps = Levenshtein.opcodes(these, those).as_list()
    for before, (_, a, b, c, d), after in zip(steps, steps[1:], steps[2:], strict=False):
        runs = [end - start for tag, start, end, *_ in (before, after) if tag == "equal"]
        if len(runs) == 2 and sum(runs) >= 3 and max(b - a, d - c) == 1:
            short, long = sorted(("".join(these[a:b]), "".join(those[c:d])), key=len)
            # A long word that is left out is a detail. A misreading is nearly the same word, with no "un-".
            detail = not short and len(long) > _PARTICLE
            misread = Indel.normalized_similarity(short, long) >= _MISREAD and not long.endswith(short)
            if not (detail or misread):
                return True
    return False


def likeness(these: Sequence[str], those: Sequence[str]) -> Floats:
    """How alike each pair of words is, from 0 to 1. A shared stem counts; a number must be exact."""
    ratio = cdist(these, those, scorer=Indel.normalized_similarity)
    prefix = cdist(these, those, scorer=Prefix.similarity)
    shorter = np.minimum.outer([len(word) for word in these], [len(word) for word in those])
    stem = 0.6 * ((prefix >= 3) & (prefix >= shorter - 1 - shorter // 6))
    alike = np.maximum(np.clip((ratio - 0.62) / 0.45, 0, 1) * (shorter > 2), stem)
    numbers = np.array([word[:1].isdigit() for word in these])[:, None]
    return np.asarray(np.where(numbers | (ratio == 1), ratio == 1, alike), np.float32)


def inflects(first: str, second: str) -> bool:
    """Whether two folded words differ at most in their ending. "Active" and "inactive" do not."""
    shared = Prefix.similarity(first, second)
    return first == second or (
        shared >= max(3, len(first) - 2, len(second) - 2, min(len(first), len(second)) - 1)
        and (shared > 4 or first.startswith(second) or second.startswith(first))
    )


def fold(word: str) -> str:
    if word.isascii():
        return word.lower()
    plain = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", word.casefold())))
    return "".join(str(unicodedata.decimal(char, _SEPARATORS.get(char, char))) for char in plain)
