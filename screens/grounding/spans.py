"""The pieces of a screen's text that could be an answer, and how well each fits a question.

A small model reads a screen well but often pairs a label with the wrong value. This goes by the layout.
"""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, get_args

import numpy as np

from screens.geometry import Size
from screens.grounding.locate.layout import Layout
from screens.grounding.mentions import Hit, words
from screens.grounding.phrases import stems
from screens.perception.elements import Element, Kind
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
        starts, ends = (
            [clause.start(), *(end for _, end in breaks)],
            [*(start for start, _ in breaks), clause.end()],
        )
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
    """Of one screen, which must have an element."""

    def __init__(self, elements: Sequence[Element], size: Size) -> None:
        self.elements = elements
        self.spans = [span for index, element in enumerate(elements) for span in _spans(index, element)]
        self._layout = layout = Layout(elements, size)
        self._owners = np.array([span.owner for span in self.spans], np.intp)
        self._element_stems = [stems(f"{element.text} {element.name}") for element in elements]
        self._span_stems = [self._surroundings(span) for span in interruptible(self.spans)]
        self._spread = Counter(stem for found in self._element_stems for stem in found)
        x_gap = np.maximum(
            layout.x1[layout.near] - layout.x2[:, None], layout.x1[:, None] - layout.x2[layout.near]
        )
        y_gap = np.maximum(
            layout.y1[layout.near] - layout.y2[:, None], layout.y1[:, None] - layout.y2[layout.near]
        )
        other = layout.near != np.arange(len(elements))[:, None]
        higher = layout.y[layout.near] < layout.y[:, None]
        close = other * np.exp(-10 * y_gap.clip(0) - 2 * x_gap.clip(0))
        self._reach = [
            layout.row,
            close * higher,
            close * ~higher,
            other * higher * np.exp(-3 * y_gap.clip(0)),
        ]
        if self.spans:
            self._fixed = np.hstack([self._looks(), self._places()[self._owners]])

    def hit(self, span: Span) -> Hit:
        element = self.elements[span.owner]
        return Hit(element, span.text, 1, whole=span.text == element.text or span.end == 0)

    def features(self, question: str, vocabulary: Mapping[str, int]) -> Floats:
        """A row for each span, and a last one for "an answer that is none of these"."""
        asked = stems(question)
        rarity = {stem: 1 / math.sqrt(self._spread[stem]) for stem in asked if stem in self._spread}
        total = sum(rarity.values()) or 1

        def match(found: set[str]) -> float:
            return sum(rarity.get(stem, 0) for stem in found & asked) / total

        def echo(found: set[str]) -> float:
            return len(found & asked) / len(found) if found else 0

        matches = np.array([(match(found), echo(found)) for found in self._element_stems], np.float32)
        context = [matches]
        for way in _WAYS:
            index, gap = self._layout.neighbors[way]
            context += [
                matches[index] * np.isfinite(gap)[:, None],
                matches[index, :1] * np.exp(-20 * gap.clip(0))[:, None],
            ]
        strength = matches[:, 0] * (0.5 + matches[:, 1] / 2)
        context += [(strength[self._layout.near] * reach).max(1, keepdims=True) for reach in self._reach]
        around = np.hstack(context)
        around = np.hstack([around, around[:, -4:] - around[:, -4:].max(0)])
        inner = [
            [
                match(inside),
                echo(inside),
                match(before),
                match(after),
                match(rest),
                match(rest) * (not inside & asked),
            ]
            for inside, before, after, rest in self._span_stems
        ]
        said = words(question)
        bag = np.zeros(len(vocabulary), np.float32)
        bag[[vocabulary[word] for word in said if word in vocabulary]] = 1
        overall = [len(rarity) / (len(asked) or 1), len(asked) - len(rarity), *matches.max(0), strength.max()]
        rows = np.hstack([self._fixed, around[self._owners], inner])
        rows = np.vstack([rows, np.zeros_like(rows[:1])])
        shared = np.broadcast_to(np.r_[np.minimum(overall, 4), bag], (len(rows), len(overall) + len(bag)))
        is_last = np.arange(len(rows))[:, None] == len(self.spans)
        return np.hstack([rows, shared, is_last]).astype(np.float32)

    def _surroundings(self, span: Span) -> tuple[set[str], ...]:
        text = self.elements[span.owner].text
        before, after = (
            text[max(span.start - 200, 0) : span.start].split(),
            text[span.end : span.end + 200].split(),
        )
        parts = [span.text], before[-_CONTEXT_WORDS:], after[:_CONTEXT_WORDS], before + after
        return tuple(stems(" ".join(part)) for part in parts)

    def _looks(self) -> Floats:
        rows = []
        repeats = Counter(span.text.lower() for span in self.spans)
        for span in interruptible(self.spans):
            text, full = span.text, self.elements[span.owner].text
            before, after = full[: span.start].rstrip(), full[span.end :].strip()
            rows.append(
                [
                    *(bool(shape.fullmatch(text)) for shape in _SHAPES.values()),
                    *(bool(_SHAPES[name].search(text)) for name in ("number", "date", "time", "money")),
                    *(
                        span.end == 0,
                        not before,
                        not words(after),
                        before.endswith(":"),
                        after.startswith(":"),
                    ),
                    *(before.lower().endswith((" to", " with")), before.lower().endswith(("by", "from"))),
                    *(
                        before.endswith((" of", "/")),
                        after.startswith(("of ", "/")),
                        text.isupper(),
                        text.islower(),
                    ),
                    math.log(len(words(text))),
                    math.log1p(len(words(f"{before[-200:]} {after[:200]}"))),
                    math.log(repeats[text.lower()]),
                ]
            )
        looks = np.array(rows, np.float32)
        # How many spans of its own shape there are, and whether it is the first.
        shapes = looks[:, : len(_SHAPES)]
        peers = np.where(shapes > 0, shapes.sum(0), len(rows)).min(1)
        return np.column_stack([looks, np.log(peers), (shapes * (shapes.cumsum(0) == 1)).max(1)])

    def _places(self) -> Floats:
        layout, elements = self._layout, self.elements
        checked = np.array([0 if e.checked is None else 1 if e.checked else -1 for e in elements])
        texts = np.array([bool(e.text) for e in elements])
        size = np.log(layout.letter / np.median(layout.letter))
        ticked = layout.row * checked[layout.near]
        columns = [
            *([e.kind == kind for e in elements] for kind in get_args(Kind)),
            *([e.layer == layer for e in elements] for layer in _LAYERS),
            *([e.ink in inks for e in elements] for inks in (("gray",), ("black",), ("white",))),
            *(layout.across, layout.down, np.abs(layout.across - 0.5), layout.in_app_bar, layout.subtitle),
            *(size, size - np.max(size, where=texts, initial=0), layout.stands_out),
            *(
                ticked.max(1),
                ticked.min(1),
                [bool(e.selected) for e in elements],
                layout.row.sum(1).clip(0, 5),
            ),
            *(np.log1p(count) for name in ("down_listed", "across_family") for count in layout.series[name]),
            *(np.exp(-20 * layout.neighbors[way][1].clip(0)) for way in _WAYS),
        ]
        return np.array(columns, np.float32).T
