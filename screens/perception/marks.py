"""Where a screen shows something that is not text: candidate icons, sliders and pictures."""

from dataclasses import dataclass

import cv2
import numpy as np

from screens.geometry import Box
from screens.image import Pixels
from screens.perception.canvas import MAX_ICON, Canvas
from screens.perception.color import contrast, surround
from screens.perception.regions import BoxIndex, Mask, components, crop, grown, kernel, runs, shifted
from vga_common.work import checkpoint

_MIN_ICON = 9
_MIN_PICTURE = 45


@dataclass(frozen=True)
class Marks:
    clear: list[Box]
    """Icon-sized and standing free."""
    doubtful: list[Box]
    """Cut out of a picture, a border or a cluster: an icon only if the classifier is sure."""
    sliders: list[Box]
    pictures: list[Box]


def find_marks(canvas: Canvas, text: list[Box], area: Box) -> Marks:
    """Those in `area`. All boxes are the canvas's."""
    pixels, gradient = crop(canvas.pixels, area), crop(canvas.gradient, area)
    text = [shifted(box, -area.x1, -area.y1) for box in text]
    edges = _erased(crop(canvas.edges, area), text)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(edges)
    longest = stats[:, 2:4].max(axis=1)
    free = (longest <= MAX_ICON) & (stats[:, 4] > 5)
    free[0] = False
    small: Mask = free.view(np.uint8)[labels]
    large = edges - small
    # What touches a divider or a border comes free once the straight strokes are gone.
    straight = cv2.morphologyEx(large, cv2.MORPH_OPEN, kernel(61, 1))
    straight |= cv2.morphologyEx(large, cv2.MORPH_OPEN, kernel(1, 61))
    curved = large & (1 - cv2.dilate(straight, kernel(3, 3)))
    pictures = _pictures(pixels, crop(canvas.flat, area), text, curved)

    clusters = _clusters(small, 7)
    pieces = [Box(x + 1, y + 1, x + w - 1, y + h - 1) for x, y, w, h, _ in stats[free].tolist()]
    bright = cv2.inRange(pixels, (225,) * 3, (255,) * 3) // 255
    # Over a photo, an icon is nearly always white.
    on_pictures = _clusters(_erased(_no_larger(bright, 64), text), 9) if pictures else []
    clear = list(filter(_fits, clusters))
    # A switch's track, or a disabled icon, is fainter than an edge.
    faint = _clusters(_no_larger(_erased((gradient > 13).view(np.uint8), text), MAX_ICON), 3)
    known = BoxIndex(grown(box, 7) for box in clear)
    faint = [box for box in faint if min(box.width, box.height) > 14 and not known.covers(box, 0.95)]
    seen = set(clear)
    doubtful = []
    for box in _clusters(small, 13) + pieces + _clusters(curved, 3) + on_pictures + faint:
        if box not in seen and _fits(box) and max(box.width, box.height) >= 14:
            seen.add(box)
            doubtful.append(box)
    wide = np.flatnonzero((stats[:, 2] > 150) & (stats[:, 3] >= 14) & (stats[:, 3] <= 52))
    strips = {i: Box(x, y, x + w, y + h) for i in wide for x, y, w, h, _ in [stats[i].tolist()] if i}
    sliders = [box for i, box in strips.items() if _is_slider(crop(labels, box) == i)]
    found = (
        [shifted(box, area.x1, area.y1) for box in boxes] for boxes in (clear, doubtful, sliders, pictures)
    )
    return Marks(*found)


def _erased(mask: Mask, boxes: list[Box]) -> Mask:
    mask = mask.copy()
    for box in boxes:
        reach = max(box.height // 5, 3)  # Accents and descenders may stand outside a line's box.
        crop(mask, Box(box.x1 - 2, box.y1 - reach, box.x2 + 2, box.y2 + reach))[:] = 0
    return mask


def _fits(box: Box) -> bool:
    return _MIN_ICON <= max(box.width, box.height) <= MAX_ICON and min(box.width, box.height) >= 2


def _no_larger(mask: Mask, side: int) -> Mask:
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask)
    keep = (stats[:, 2:4].max(axis=1) <= side) & (stats[:, 4] >= 12)
    keep[0] = False
    out: Mask = keep.view(np.uint8)[labels]
    return out


def _clusters(mask: Mask, reach: int) -> list[Box]:
    """Boxes around strokes less than `reach` apart, less the pixel that an edge adds on each side."""
    checkpoint()
    pad = reach // 2
    padded = cv2.copyMakeBorder(mask, pad, pad, pad, pad, cv2.BORDER_CONSTANT)
    joined = components(cv2.dilate(padded, kernel(reach, reach)))
    return [grown(Box(box.x1, box.y1, box.x2 - 2 * pad, box.y2 - 2 * pad), -1) for box in joined]


def _is_slider(mask: np.ndarray) -> bool:
    """A thin track through the middle of one round thumb."""
    height = len(mask)
    top, bottom = mask.argmax(axis=0), height - mask[::-1].argmax(axis=0)
    thumb = np.flatnonzero(bottom - top > np.median(bottom - top) + 3)
    centred = abs(np.median(top + bottom) - height) < 0.3 * height
    return bool(centred and thumb.size > 0.4 * height and np.ptp(thumb) < 1.6 * height)


def _pictures(pixels: Pixels, flat: Mask, text: list[Box], curved: Mask) -> list[Box]:
    """Photos are textured all over; drawings are large and not made of straight lines."""
    textured = cv2.morphologyEx(
        _erased(1 - flat, [grown(box, 3) for box in text]), cv2.MORPH_CLOSE, kernel(5, 5)
    )
    mask = cv2.morphologyEx(textured, cv2.MORPH_OPEN, kernel(21, 21))
    drawings = [box for box in _clusters(curved, 3) if min(box.width, box.height) > 70]
    for box in drawings + [box for box in components(mask) if min(box.width, box.height) >= _MIN_PICTURE]:
        crop(mask, box)[:] = 2
    return [part for box in components((mask == 2).view(np.uint8)) for part in _tiles(pixels, box)]


def _tiles(pixels: Pixels, box: Box) -> list[Box]:
    """A gallery, cut along its gutters: rows or columns that are all the page's colour."""
    page = surround(crop(pixels, grown(box, 3)))
    drawn = contrast(crop(pixels, box), page) > 28
    tiles = []
    for top, bottom in runs(drawn.mean(axis=1) > 0.04, 1):
        for left, right in runs(drawn[top:bottom].mean(axis=0) > 0.04, 1):
            if min(bottom - top, right - left) >= _MIN_PICTURE:
                tiles.append(Box(box.x1 + left, box.y1 + top, box.x1 + right, box.y1 + bottom))
    return tiles
