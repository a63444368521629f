"""The pieces of a screen's text that could be an answer, and how well each fits a question.

A small model reads a screen well but often pairs a label with the wrong value. This goes by the layout.
"""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from screens.geometry import Box, Size
from screens.grounding.locate.layout import Layout
from screens.grounding.locate.scene import KINDS, coarse_kind
from screens.grounding.mentions import Hit, words
from screens.grounding.phrases import stems
from screens.perception.document import Element
from screens.runtime import Floats
from vga_common.work import interruptible

_MAX_WORDS = 16
_CONTEXT_WORDS = 3
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\b\.?"
_DAY = r"\d\d?(?:st|nd|rd|th)?\b"
_NUMBER = r"(?<![\d.,:])(?:(?<!\w)-)?[$\u00a3\u20ac\u20b9]?\d+(?:[.,:]\d+)*"
# Each finds spans in a line, and is a feature of every span that it matches.
_SHAPES = {
    "number": re.compile(rf"{_NUMBER}[%\u00b0+]?"),
    "quantity": re.compile(rf"{_NUMBER} ?\u00b0?[^\W\d]+(?:/\w+)?(?: ago| left)?"),
    "money": re.compile(r"(?:[$\u00a3\u20ac\u20b9]|\bRs\.?) ?\d[\d.,]*\b"),
    "time": re.compile(r"\b\d\d?:\d\d(?::\d\d)?(?: ?[ap]m)?|\b\d\d? ?[ap]m\b", re.I),
    "date": re.compile(
        rf"\b(?:{_MONTH} {_DAY}|{_DAY} {_MONTH})(?:,? \d{{4}})?|\b\d{{1,4}}[/-]\d\d?[/-]\d{{1,4}}", re.I
    ),
    "degrees": re.compile(r"-?\d{1,3}(?:\.\d)? ?\u00b0 ?[CF]?"),
    "percent": re.compile(r"\b\d{1,3}(?:\.\d+)? ?%"),
    "dotted": re.compile(r"\bv?\d+\.\d+(?:\.\d+)*"),
    "address": re.compile(r"(?<!\S)[^\s@]{1,64}(?:@[\w-]{1,64}\.|\.(?:com|org|net))\S*"),
    "phone": re.compile(r"\+?\(?\d[\d ().-]{7,18}\d"),
    "name": re.compile(r"\b[A-Z][\w.'&-]*\w(?: [A-Z][\w.'&-]*\w)*"),
}
_CLAUSE = re.compile(r"(?:[^:|\u2022\u00b7()\"\u201c\u201d!?]|(?<=\d):(?=\d))+")
_BREAK = re.compile(r" (?:[-\u2013/]|by|to|with|at|on|from|of|is|for|in) |, |\. ", re.I)
_WAYS = ("left", "right", "above", "below")
_LAYERS = ("dimmed", "status_bar", "keyboard")

Columns = dict[str, Any]


class Span(NamedTuple):
    owner: int
    """The index of its element."""
    start: int
    end: int
    text: str
    """A piece of the element's text, or "on" or "off" for a toggle."""


def _pieces(text: str) -> Iterator[tuple[int, int]]:
    for shape in _SHAPES.values():
        yield from (match.span() for match in shape.finditer(text))
    for clause in _CLAUSE.finditer(text):
        yield clause.span()
        breaks = [match.span() for match in _BREAK.finditer(text, *clause.span())]
        starts = [clause.start(), *(end for _, end in breaks)]
        ends = [*(start for start, _ in breaks), clause.end()]
        yield from zip(starts, ends, strict=True)
        yield from ((start, clause.end()) for start in starts[1:3])


def _spans(index: int, element: Element) -> Iterator[Span]:
    if element.checked is not None:
        yield Span(index, 0, 0, "on" if element.checked else "off")
    text, seen = element.text, set()
    lines = [(at, at + len(line.text)) for line in element.lines if (at := text.find(line.text)) >= 0]
    for start, end in ((0, len(text)), *lines, *_pieces(text)):
        piece = text[start:end].strip(" ,.:")
        if 0 < len(words(piece)) <= _MAX_WORDS and piece not in seen:
            seen.add(piece)
            at = text.index(piece, start)
            yield Span(index, at, at + len(piece), piece)


class Spans:
    """The spans of one screen, which must have at least one element."""

    def __init__(self, elements: Sequence[Element], size: Size) -> None:
        self.elements = elements
        self.spans = [span for index, element in enumerate(elements) for span in _spans(index, element)]
        self._layout = layout = Layout(elements, size)
        self._owners = np.array([span.owner for span in self.spans], np.intp)
        self._element_stems = [stems(f"{element.text} {element.name}") for element in elements]
        self._span_stems = [self._surroundings(span) for span in interruptible(self.spans)]
        self._spread = Counter(stem for found in self._element_stems for stem in found)
        x_gap, y_gap = layout.gaps
        other = layout.near != np.arange(len(elements))[:, None]
        higher = layout.y[layout.near] < layout.y[:, None]
        close = other * np.exp(-10 * y_gap.clip(0) - 2 * x_gap.clip(0))
        self._reach = {
            "reach_row": layout.row,
            "reach_above": close * higher,
            "reach_below": close * ~higher,
            "reach_far_above": other * higher * np.exp(-3 * y_gap.clip(0)),
        }
        if self.spans:
            self._fixed = self._looks() | self._by_span(self._places())

    def hit(self, span: Span) -> Hit:
        element = self.elements[span.owner]
        return Hit(element, span.text, 1, whole=span.text == element.text or span.end == 0)

    def features(self, question: str, vocabulary: Sequence[str]) -> Floats:
        """A row for each span, and a last one for "an answer that is none of these"."""
        own, shared = self.columns(question, vocabulary)
        rows = np.zeros((len(self.spans) + 1, len(own) + len(shared) + 1), np.float32)
        rows[:-1, : len(own)] = np.array(list(own.values()), np.float32).T
        rows[:, len(own) : -1] = list(shared.values())
        rows[-1, -1] = 1
        return rows

    def columns(self, question: str, vocabulary: Sequence[str]) -> tuple[Columns, dict[str, float]]:
        """Gives the features that differ between spans, and those that all rows share."""
        asked = stems(question)
        rarity = {stem: 1 / math.sqrt(self._spread[stem]) for stem in asked if stem in self._spread}
        total = sum(rarity.values()) or 1

        def match(found: set[str]) -> float:
            return sum(rarity.get(stem, 0) for stem in found & asked) / total

        def echo(found: set[str]) -> float:
            return len(found & asked) / len(found) if found else 0

        matches = np.array([(match(found), echo(found)) for found in self._element_stems], np.float32)
        context = {"element_match": matches[:, 0], "element_echo": matches[:, 1]}
        for way in _WAYS:
            index, gap = self._layout.neighbors[way]
            context[f"{way}_match"], context[f"{way}_echo"] = matches[index].T * np.isfinite(gap)
            context[f"{way}_close_match"] = matches[index, 0] * np.exp(-20 * gap.clip(0))
        strength = matches[:, 0] * (0.5 + matches[:, 1] / 2)
        reached = {name: (strength[self._layout.near] * reach).max(1) for name, reach in self._reach.items()}
        context |= reached | {f"{name}_behind": best - best.max() for name, best in reached.items()}
        inside, before, after, rest = zip(*self._span_stems, strict=True)
        inner = {
            "span_match": list(map(match, inside)),
            "span_echo": list(map(echo, inside)),
            "before_match": list(map(match, before)),
            "after_match": list(map(match, after)),
            "rest_match": list(map(match, rest)),
            "only_rest_match": [match(r) * (not i & asked) for i, r in zip(inside, rest, strict=True)],
        }
        shared = {
            "asked_found": len(rarity) / (len(asked) or 1),
            "asked_missing": min(len(asked) - len(rarity), 4),
            "best_match": matches[:, 0].max(),
            "best_echo": matches[:, 1].max(),
            "best_strength": strength.max(),
        }
        said = set(words(question))
        shared |= {f"word_{word}": word in said for word in vocabulary}
        return self._fixed | self._by_span(context) | inner, shared

    def _by_span(self, by_element: Columns) -> Columns:
        return {name: np.asarray(values)[self._owners] for name, values in by_element.items()}

    def _surroundings(self, span: Span) -> tuple[set[str], ...]:
        text = self.elements[span.owner].text
        before = text[max(span.start - 200, 0) : span.start].split()
        after = text[span.end : span.end + 200].split()
        pieces = [span.text], before[-_CONTEXT_WORDS:], after[:_CONTEXT_WORDS], before + after
        return tuple(stems(" ".join(piece)) for piece in pieces)

    def _looks(self) -> Columns:
        repeats = Counter(span.text.lower() for span in self.spans)
        rows = [self._look(span, repeats[span.text.lower()]) for span in interruptible(self.spans)]
        looks = np.array([list(row.values()) for row in rows], np.float32)
        shapes = looks[:, : len(_SHAPES)]
        return dict(zip(rows[0], looks.T, strict=True)) | {
            "same_shape_count": np.log(np.where(shapes > 0, shapes.sum(0), len(rows)).min(1)),
            "first_of_shape": (shapes * (shapes.cumsum(0) == 1)).max(1),
        }

    def _look(self, span: Span, repeats: int) -> dict[str, float]:
        text, full = span.text, self.elements[span.owner].text
        before, after = full[: span.start].rstrip(), full[span.end :].strip()
        return {
            **{name: bool(shape.fullmatch(text)) for name, shape in _SHAPES.items()},
            **{f"has_{n}": bool(_SHAPES[n].search(text)) for n in ("number", "date", "time", "money")},
            "toggle_state": span.end == 0,
            "starts_text": not before,
            "ends_text": not words(after),
            "after_colon": before.endswith(":"),
            "before_colon": after.startswith(":"),
            "after_to": before.lower().endswith((" to", " with")),
            "after_by": before.lower().endswith(("by", "from")),
            "after_of": before.endswith((" of", "/")),
            "before_of": after.startswith(("of ", "/")),
            "upper_case": text.isupper(),
            "lower_case": text.islower(),
            "words": math.log(len(words(text))),
            "other_words": math.log1p(len(words(f"{before[-200:]} {after[:200]}"))),
            "repeats": math.log(repeats),
        }

    def _places(self) -> Columns:
        layout, elements = self._layout, self.elements
        checked = np.array([0 if e.checked is None else 1 if e.checked else -1 for e in elements])
        texts = np.array([bool(e.text) for e in elements])
        size = np.log(layout.letter / np.median(layout.letter))
        ticked = layout.row * checked[layout.near]
        columns = {
            **{f"kind_{kind}": [coarse_kind(e) == kind for e in elements] for kind in KINDS},
            **{f"layer_{layer}": [e.layer == layer for e in elements] for layer in _LAYERS},
            **{f"ink_{ink}": [e.ink == ink for e in elements] for ink in ("gray", "black", "white")},
            "across": layout.across,
            "down": layout.down,
            "off_center": np.abs(layout.across - 0.5),
            "app_bar": layout.in_app_bar,
            "subtitle": layout.subtitle,
            "size": size,
            "size_behind": size - np.max(size, where=texts, initial=0),
            "stands_out": layout.stands_out,
            "row_checked": ticked.max(1),
            "row_unchecked": ticked.min(1),
            "selected": [bool(e.selected) for e in elements],
            "row_length": layout.row.sum(1).clip(0, 5),
        }
        for name in ("down_listed", "across_family"):
            columns[f"{name}_before"], columns[f"{name}_after"] = np.log1p(layout.series[name])
        return columns | {f"close_{way}": np.exp(-20 * layout.neighbors[way][1].clip(0)) for way in _WAYS}


def feature_names(vocabulary: Sequence[str]) -> list[str]:
    """The columns of `Spans.features`, in order, as this code computes them for a one-word screen."""
    box = Box(0, 0, 1, 1)
    own, shared = Spans([Element(box, box, "text", "word")], (1, 1)).columns("", vocabulary)
    return [*own, *shared, "is_other_answer"]
