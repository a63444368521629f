"""What differs between two screens: elements that came, went or changed."""

from bisect import bisect, bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import cv2

from screens.geometry import Box
from screens.image import Pixels
from screens.perception.document import Element
from screens.perception.regions import BoxIndex, crop, grown
from screens.screen import Screen
from vga_common.work import interruptible

_NOISE = 20  # The most that compression changes a channel, after a blur.
_ANCHORS_TRIED = 3  # on each side of an element


class Changes(NamedTuple):
    added: list[Element]
    removed: list[Element]
    changed: list[tuple[Element, Element]]
    """Before and after: another text, value, state or place in the order. Sliding along is no change."""


def changes(before: Screen, after: Screen) -> Changes:
    """The status bar is left out, since its clock never stops."""
    old, new = ([e for e in screen.elements if e.layer != "status_bar"] for screen in (before, after))
    scale = after.size[0] / before.size[0]
    boxes = [element.content.scaled(scale, scale) for element in old], [element.content for element in new]
    anchors = _anchors(old, new)
    forward, backward = _Motion(anchors, *boxes), _Motion({j: i for i, j in anchors.items()}, *boxes[::-1])
    pairs = _pairs(old, new, boxes, anchors, forward)
    pixels = before.shot.pixels, after.shot.pixels

    def redrawn(box: Box, shifts: Iterable[int], images: Sequence[Pixels]) -> bool:
        """The networks' answers can waver on the very same pixels, and that is no change."""
        return scale != 1 or not any(_alike(images, box, shift) for shift in shifts)

    def alone(box: Box, motion: _Motion, images: Sequence[Pixels], taken: BoxIndex) -> bool:
        shifts = (shift for _, shift in motion.around(box) if not taken.covers(_moved(box, shift)))
        return redrawn(box, shifts, images)

    in_order, matched = _in_order(anchors), set(pairs.values())

    def differs(i: int, j: int) -> bool:
        here, there = boxes[0][i], boxes[1][j]
        if _meaning(old[i]) == _meaning(new[j]):
            return i in anchors and i not in in_order and not _level(forward, here, there, in_order)
        # Only where it went counts: the switch in the next row may look just as this one did.
        shifts = [shift for _, shift in forward.around(here) if _moved(here, shift).intersect(there).area]
        return redrawn(Box.around((old[i].box, _moved(new[j].box, -min(shifts, default=0)))), shifts, pixels)

    changed = {i: j for i, j in interruptible(sorted(pairs.items())) if differs(i, j)}
    # The spot of an element that is accounted for cannot also excuse an unmatched one.
    known = [(i, j) for i, j in pairs.items() if i in changed or _meaning(old[i]) == _meaning(new[j])]
    taken = BoxIndex(boxes[0][i] for i, _ in known), BoxIndex(boxes[1][j] for _, j in known)
    return Changes(
        [
            e
            for j, e in enumerate(new)
            if j not in matched and alone(e.content, backward, pixels[::-1], taken[0])
        ],
        [e for i, e in enumerate(old) if i not in pairs and alone(e.content, forward, pixels, taken[1])],
        [(old[i], new[j]) for i, j in changed.items()],
    )


class _Motion:
    """How far each part of a screen has slid up or down, judged by texts that each screen has once."""

    def __init__(self, anchors: dict[int, int], here: Sequence[Box], there: Sequence[Box]) -> None:
        self.anchors = sorted((here[i].center[1], i, there[j].y1 - here[i].y1) for i, j in anchors.items())

    def around(self, box: Box) -> Iterator[tuple[float, int]]:
        """The shifts that `box` may have made, each with how far away its evidence stands."""
        y = box.center[1]
        at = bisect(self.anchors, (y,))
        nearest: dict[int, float] = {0: float("inf")}
        for other, _, shift in self.anchors[max(at - _ANCHORS_TRIED, 0) : at + _ANCHORS_TRIED]:
            nearest[shift] = min(abs(other - y), nearest.get(shift, float("inf")))
        return ((distance, shift) for shift, distance in nearest.items())


def _meaning(element: Element) -> tuple[object, ...]:
    states = element.checked, element.selected, element.enabled, element.covered
    return element.kind, element.text or element.name, element.value, *states


def _anchors(old: Sequence[Element], new: Sequence[Element]) -> dict[int, int]:
    """A value goes with its label, since another row may just have come to say the same."""
    here, there = ([(e.text, e.label if e.label_id else "") for e in elements] for elements in (old, new))
    before, after, places = Counter(here), Counter(there), {key: j for j, key in enumerate(there)}
    return {i: places[key] for i, key in enumerate(here) if old[i].text and before[key] == after[key] == 1}


def _pairs(
    old: Sequence[Element],
    new: Sequence[Element],
    boxes: Sequence[Sequence[Box]],
    anchors: dict[int, int],
    motion: _Motion,
) -> dict[int, int]:
    """Each element is looked for where the text around it went. The nearest equal one pairs first."""
    index, candidates = BoxIndex(boxes[1]), []
    for i, box in interruptible(enumerate(boxes[0])):
        for distance, shift in motion.around(box) if i not in anchors else ():
            moved = _moved(box, shift)
            for j in index.overlapping(moved):
                if (
                    old[i].kind == new[j].kind
                    or (old[i].text and new[j].text)
                    or moved.iou(boxes[1][j]) > 0.7
                ):
                    unequal = _meaning(old[i]) != _meaning(new[j])
                    candidates.append(
                        (unequal and distance > box.height, distance, unequal, -moved.iou(boxes[1][j]), i, j)
                    )
    pairs, matched = dict(anchors), set(anchors.values())
    for *_, i, j in sorted(candidates):
        if i not in pairs and j not in matched:
            pairs[i] = j
            matched.add(j)
    return pairs


def _in_order(anchors: dict[int, int]) -> set[int]:
    """The longest run of anchors that kept their order. The others were moved."""
    ends: list[int] = []
    previous: dict[int, int | None] = {}
    for i, j in sorted(anchors.items()):
        at = bisect_left(ends, j, key=anchors.__getitem__)
        previous[i] = ends[at - 1] if at else None
        ends[at : at + 1] = [i]
    kept, last = set(), ends[-1] if ends else None
    while last is not None:
        kept.add(last)
        last = previous[last]
    return kept


def _level(motion: _Motion, before: Box, after: Box, in_order: set[int]) -> bool:
    """Whether it stayed with its neighbours, so that only the reading order of one row wavered."""
    at = bisect(motion.anchors, (before.center[1],))
    near = motion.anchors[max(at - _ANCHORS_TRIED, 0) : at + _ANCHORS_TRIED]
    slides = [0, *(shift for _, i, shift in near if i in in_order)]
    return abs(after.x1 - before.x1) < before.height and any(
        abs(after.y1 - before.y1 - dy) < 3 for dy in slides
    )


def _moved(box: Box, shift: int) -> Box:
    return box._replace(y1=box.y1 + shift, y2=box.y2 + shift)


def _alike(images: Sequence[Pixels], box: Box, shift: int) -> bool:
    """Whether the second image shows at `box`, shifted give or take a pixel, what the first shows there."""
    area = grown(box, 2)
    first = crop(images[0], area)
    for slip in (0, -1, 1) if shift else (0,):
        second = crop(images[1], _moved(area, shift + slip))
        if first.shape == second.shape and cv2.blur(cv2.absdiff(first, second), (3, 3)).max() <= _NOISE:
            return True
    return False
