"""The geometry in a screen's pixels: edges, flat surfaces and rules.

Everything here is at one working size, so that a length means the same on every device. A 24 dp icon is
about 34 pixels.
"""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from screens.geometry import Box, Size, is_tablet
from screens.image import Pixels
from screens.perception.color import Rgb, brightest, contrast, median, surround
from screens.perception.elements import Shape
from screens.perception.regions import Mask, border, components, crop, grown, kernel, resized, shifted

UNIT = 540
"""A phone's width at the working size."""
MAX_ICON = 104
MAX_CONTROL = 115
"""The height of the tallest button, field or row."""
_FLAT, _RULE, _EDGE = 7, 14, 24
_MIN_RULE = 90


@dataclass(frozen=True)
class Surface:
    """A connected stretch of one colour or a gentle gradient: a page, card, row, button or field."""

    box: Box
    color: Rgb
    shape: Shape
    """Empty when its outline is ragged."""


class Canvas:
    def __init__(self, pixels: Pixels) -> None:
        height, width = pixels.shape[:2]
        self._original = width, height
        self.scale = min((1.5 * UNIT if is_tablet((width, height)) else UNIT) / min(width, height), 1.5)
        self.size = max(round(width * self.scale), 1), max(round(height * self.scale), 1)
        self.pixels = pixels if self.size == (width, height) else resized(pixels, self.size)
        self.gradient = brightest(cv2.morphologyEx(self.pixels, cv2.MORPH_GRADIENT, kernel(3, 3)))
        self.edges: Mask = (self.gradient > _EDGE).view(np.uint8)
        self.flat: Mask = (self.gradient <= _FLAT).view(np.uint8)
        _, self._labels, self._stats, _ = cv2.connectedComponentsWithStats(self.flat, connectivity=4)
        self._surfaces: dict[int, Surface] = {}

    def place(self, box: Box) -> Box:
        """From the image onto the canvas."""
        return _covering(box, self.scale, self.size)

    def restore(self, box: Box) -> Box:
        return _covering(box, 1 / self.scale, self._original)

    def surface_around(self, box: Box) -> Surface | None:
        """The surface that `box` lies on."""
        if label := _commonest(border(crop(self._labels, grown(box, 4))), 0.3):
            surface = self._surface(label)
            if box.share_inside(surface.box) > 0.9 and (surface.shape or surface.box.height > MAX_CONTROL):
                if surface.box.height > MAX_CONTROL:
                    return surface
                return self._filled(box, surface.color, grown(surface.box, 12)) or surface
        # JPEG's ripples may leave nothing flat here, but a button's colour still runs to its outline.
        band = Box(0, box.y1 - MAX_CONTROL // 2, self.size[0], box.y2 + MAX_CONTROL // 2)
        return self._filled(box, surround(crop(self.pixels, grown(box, 4))), band)

    def surfaces(self, min_area: float) -> list[Surface]:
        return [self._surface(int(i) + 1) for i in np.flatnonzero(self._stats[1:, 4] >= min_area)]

    @cached_property
    def rules(self) -> list[Box]:
        """Long horizontal strokes: underlines, dividers and the borders of boxes."""
        return components(
            cv2.morphologyEx((self.gradient > _RULE).view(np.uint8), cv2.MORPH_OPEN, kernel(_MIN_RULE + 1, 1))
        )

    def _surface(self, label: int) -> Surface:
        if label not in self._surfaces:
            x, y, width, height, _ = self._stats[label].tolist()
            box = Box(x, y, x + width, y + height)
            step = 1 + min(width, height) // 100
            mask = crop(self._labels, box)[::step, ::step] == label
            samples = crop(self.pixels, box)[::step, ::step][mask]
            color = median(samples if len(samples) else self.pixels[y, x : x + 1])
            # The edge that bounds it took a pixel from each side.
            self._surfaces[label] = Surface(
                grown(box, 1).clipped(self.size), color, shape_of(mask.view(np.uint8))
            )
        return self._surfaces[label]

    def _filled(self, box: Box, color: Rgb, limit: Box) -> Surface | None:
        """The stretch of `color` around `box`, if it ends short of `limit`."""
        area = limit.clipped(self.size)
        alike = (contrast(crop(self.pixels, area), color) < 30).view(np.uint8)
        _, labels, stats, _ = cv2.connectedComponentsWithStats(alike, connectivity=4)
        local = shifted(box, -area.x1, -area.y1)
        if not (label := _commonest(border(crop(labels, grown(local, 4))), 0.5)):
            return None
        x, y, width, height, _ = stats[label].tolist()
        found = Box(area.x1 + x, area.y1 + y, area.x1 + x + width, area.y1 + y + height)
        if found.y1 <= limit.y1 or found.y2 >= limit.y2 or box.share_inside(found) < 0.9:
            return None
        shape = shape_of((labels[y : y + height, x : x + width] == label).view(np.uint8))
        return Surface(found, color, shape) if shape else None


def _commonest(labels: NDArray[np.int32], share: float) -> int:
    """0 unless some other label has that share."""
    found, counts = np.unique(labels[labels > 0], return_counts=True)
    return int(found[counts.argmax()]) if found.size and counts.max() > share * labels.size else 0


def _covering(box: Box, scale: float, size: Size) -> Box:
    """Scaled, inside `size`, and never empty."""
    x1, y1, x2, y2 = box.scaled(scale, scale).clipped(size)
    x1, y1 = min(x1, size[0] - 1), min(y1, size[1] - 1)
    return Box(x1, y1, max(x2, x1 + 1), max(y2, y1 + 1))


def shape_of(mask: Mask) -> Shape:
    """Of the outline of what is set in a mask that is tight around it."""
    height, width = mask.shape
    contours = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    if not contours or min(width, height) < 8:
        return ""
    outline = max(contours, key=cv2.contourArea)
    hull = cv2.contourArea(cv2.convexHull(outline))
    if cv2.contourArea(outline) < 0.7 * hull:
        return ""
    # A circle or a pill lacks 0.215 of its short side's square; a rectangle lacks nothing.
    corners = ((width - 1) * (height - 1) - hull) / (min(width, height) - 1) ** 2
    even = 0.87 < width / height < 1.15
    if even:
        if corners < 0.15:
            return "square"
        return (
            "round" if corners < 0.26 and cv2.minEnclosingCircle(outline)[1] < 0.54 * max(mask.shape) else ""
        )
    return "rectangular" if corners < 0.06 else "rounded" if corners < 0.45 else ""
