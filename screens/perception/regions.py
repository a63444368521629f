"""Boxes on arrays."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import product
from typing import TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

from screens.geometry import Box, Size
from screens.image import Pixels

Mask = NDArray[np.uint8]
_Value = TypeVar("_Value", bound=np.generic)


def grown(box: Box, margin: int) -> Box:
    return Box(box.x1 - margin, box.y1 - margin, box.x2 + margin, box.y2 + margin)


def crop(image: NDArray[_Value], box: Box) -> NDArray[_Value]:
    """A view; the part of `box` outside the image is left out."""
    return image[max(box.y1, 0) : max(box.y2, 0), max(box.x1, 0) : max(box.x2, 0)]


def border(image: NDArray[_Value]) -> NDArray[_Value]:
    return np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]])


def resized(image: Pixels, size: Size) -> Pixels:
    shrinking = size[1] < image.shape[0]
    out: Pixels = cv2.resize(image, size, interpolation=cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR)
    return out


def tiles(length: int, size: int, overlap: int) -> Iterable[tuple[int, int]]:
    """Where each tile starts, and how much of its start the tile before it saw better."""
    starts = range(0, max(length - overlap, 1), size - overlap)
    return ((start, overlap // 2 if start else 0) for start in starts)


def runs(mask: NDArray[np.bool_], gap: int) -> list[tuple[int, int]]:
    """The stretches of True that at least `gap` Falses separate."""
    at = np.flatnonzero(mask)
    if not at.size:
        return []
    breaks = np.flatnonzero(np.diff(at) > gap)
    return list(zip(at[np.r_[0, breaks + 1]].tolist(), (at[np.r_[breaks, -1]] + 1).tolist(), strict=True))


class BoxIndex:
    """Finds the boxes that overlap a box without comparing it with all of them, which on a long
    capture or a large hierarchy would take quadratic time."""

    _CELL = 128

    def __init__(self, boxes: Iterable[Box] = ()) -> None:
        self.boxes: list[Box] = []
        self._cells: defaultdict[tuple[int, int], list[int]] = defaultdict(list)
        for box in boxes:
            self.add(box)

    def add(self, box: Box) -> None:
        for cell in self._cells_of(box):
            self._cells[cell].append(len(self.boxes))
        self.boxes.append(box)

    def overlapping(self, box: Box) -> list[int]:
        """Their indices, in the order that they were added."""
        near = {i for cell in self._cells_of(box) for i in self._cells.get(cell, ())}
        return sorted(i for i in near if self.boxes[i].intersect(box).area)

    def inside(self, box: Box, share: float = 0.7) -> list[int]:
        return [i for i in self.overlapping(box) if self.boxes[i].share_inside(box) >= share]

    def covers(self, box: Box, share: float = 0.5) -> bool:
        return any(box.share_inside(self.boxes[i]) >= share for i in self.overlapping(box))

    def _cells_of(self, box: Box) -> Iterable[tuple[int, int]]:
        x1, y1, x2, y2 = (side // self._CELL for side in box)
        return product(range(x1, x2 + 1), range(y1, y2 + 1))
