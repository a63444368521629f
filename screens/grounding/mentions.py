"""The coordinates in a sentence, and the elements that a point or a phrase refers to."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

from rapidfuzz import fuzz

from screens.geometry import Box, Size
from screens.grounding.points import TUPLE, Mark, values_of
from screens.language.numbers import Number, numbers
from screens.language.values import compare
from screens.language.words import Word, words
from screens.perception.document import Element
from vga_common.work import interruptible

_MIN_LIKENESS = 86  # This allows one misread letter in eight.
_SNAP_REACH = 0.03  # How far a point may miss an element, as a share of the screen's short side.


class Place(NamedTuple):
    box: Box
    """For a point, it is one pixel."""
    start: int
    end: int


@dataclass(frozen=True)
class Hit:
    element: Element
    text: str
    """The matched text, as the screen spells it."""
    likeness: float
    whole: bool
    """Whether it is all of the element's text."""

    @property
    def box(self) -> Box:
        return (None if self.whole else self.element.find(self.text)) or self.element.box

    @property
    def tap(self) -> tuple[int, int]:
        return self.element.tap if self.box == self.element.box else self.box.center


def places(text: str, scale: int, size: Size) -> list[Place]:
    """Each `<x, y>` and `<x1, y1, x2, y2>` that is on the screen, where `scale` is its far edge."""
    written = (Mark(values_of(found[0]), *found.span()) for found in TUPLE.finditer(text))
    return [Place(box, mark.start, mark.end) for mark in written if (box := mark.box(scale, size))]


def find_text(phrase: str, elements: Iterable[Element]) -> list[Hit]:
    """The elements that say `phrase`, best first. Letters may be misread, but never a number."""
    wanted = [term.text for term in _terms(phrase)]
    found = (_search(wanted, element) for element in interruptible(elements) if wanted)
    # Equal digits may still be of another currency.
    hits = [hit for hit in found if hit and compare(hit.text, "=", phrase) is not False]
    return sorted(hits, key=lambda hit: (hit.element.layer != "app", -hit.likeness, not hit.whole))


def element_at(box: Box, elements: Sequence[Element], size: Size) -> Element | None:
    """The element that a point or a box aims at: the one it fits best, or one that it only just misses."""
    if box.area > 1 and (fitting := [element for element in elements if _fit(box, element) > 0.3]):
        return max(fitting, key=lambda element: _fit(box, element))
    x, y = box.center

    def distance(other: Box) -> int:
        return max(other.x1 - x, x - other.x2 + 1, other.y1 - y, y - other.y2 + 1, 0)

    near = [element for element in elements if distance(element.box) <= _SNAP_REACH * min(size)]
    return min(
        near,
        key=lambda e: (distance(e.box), distance(e.content) > 0, e.box.area, distance(e.content)),
        default=None,
    )


def _fit(box: Box, element: Element) -> float:
    return max(box.iou(element.box), box.iou(element.content))


def _terms(text: str) -> list[Word]:
    """Its words, with each number as one term that has its sign."""
    found = numbers(text)
    taken = {at for number in found for at in range(number.start, number.end)}
    terms = [word for word in words(text) if word.text and word.start not in taken]
    terms += [Word("-" * number.negative + _plain(number), number.start, number.end) for number in found]
    return sorted(terms, key=lambda term: term.start)


def _plain(number: Number) -> str:
    """Without commas that only mark thousands."""
    value, plain = number.value(), number.digits.replace(",", "")
    return (
        plain
        if value is not None and plain.count(".") < 2 and abs(value) == Decimal(plain)
        else number.digits
    )


def _search(wanted: list[str], element: Element) -> Hit | None:
    terms = _terms(element.text)
    shown, digits = [term.text for term in terms], [word for word in wanted if word[-1].isdigit()]
    # Compared without spaces, which both OCR and models put in the wrong places.
    target = "".join(wanted)
    if not fuzz.partial_ratio(target, "".join(shown), score_cutoff=_MIN_LIKENESS - 10):
        return None
    windows = (
        (fuzz.ratio(target, "".join(shown[start:end]), score_cutoff=_MIN_LIKENESS), -start, end)
        for start in interruptible(range(len(shown)))
        for end in range(start + max(len(wanted) - 2, 1), min(start + len(wanted) + 2, len(shown)) + 1)
        if [word for word in shown[start:end] if word[-1].isdigit()] == digits
        # The lengths must nearly agree, or "subscribe" would match "unsubscribe".
        and abs(sum(map(len, shown[start:end])) - len(target)) <= 1 + len(target) // 40
    )
    likeness, start, end = max(windows, default=(0, 0, 0))
    # A short word must match exactly, since changing one letter makes another word.
    if likeness < (_MIN_LIKENESS if len(target) >= 8 else 100):
        return None
    if end + start == len(shown):
        return Hit(element, element.text, likeness / 100, whole=True)
    first, last = terms[-start].start, terms[end - 1].end
    last += element.text[last : last + 1] == "\u00b0"
    return Hit(element, element.text[first:last], likeness / 100, whole=False)
