"""Where a screen has writing. Its text is level and sharp, so there are no angles and no polygons."""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from screens.geometry import Box, is_tablet
from screens.image import Pixels
from screens.perception.color import contrast, surround
from screens.perception.regions import Mask, resized, runs, tiles
from screens.perception.text.ppocr import image_input, model_path
from screens.runtime import Floats, run, session
from vga_common.work import checkpoint

# The screen's short side as the detector sees it. On phones, 544 finds no more words and 320 loses some.
_PHONE_SIDE, _TABLET_SIDE = 416, 640
# Heights of a detected line at that scale: under the first, look again at the size that gives the second.
_SMALL_LINE, _USUAL_LINE = 11, 16
_MAX_ZOOM = 1.5
_TILE, _TILE_OVERLAP = 1280, 64
_SCREEN_SECONDS = 0.5  # A rough cost, by which a server orders its work.


def find_labels(pixels: Pixels) -> list[tuple[Box, Box]]:
    """What looks like writing, each as its ink's box and the box to read."""
    height, width = pixels.shape[:2]
    scale = min((_TABLET_SIDE if is_tablet((width, height)) else _PHONE_SIDE) / min(width, height), _MAX_ZOOM)
    checkpoint(ahead=_SCREEN_SECONDS)
    boxes = _detect(pixels, scale)
    usual = np.median([box.height for box in boxes]) * scale if len(boxes) > 2 else _USUAL_LINE
    if usual < _SMALL_LINE and scale < _MAX_ZOOM:
        boxes = _detect(pixels, min(scale * _USUAL_LINE / float(usual), 2.5 * scale, _MAX_ZOOM))
    return [label for box in boxes for label in _labels(pixels, box)]


def _detect(pixels: Pixels, scale: float) -> list[Box]:
    area = Box(0, 0, pixels.shape[1], pixels.shape[0])
    size = max(round(area.width * scale), 1), max(round(area.height * scale), 1)
    small = resized(pixels, size)
    chance = _text_map(small)
    stats = cv2.connectedComponentsWithStats((chance > 0.3).astype(np.uint8))[2]
    boxes = []
    for x, y, w, h, _ in stats[1:].tolist():
        if min(w, h) < 2 or chance[y : y + h, x : x + w].mean() < 0.4:
            continue
        # The detector marks each line's core, shrunk in proportion to area over perimeter.
        grow = 1.6 * (w + 1) * (h + 1) / (2 * (w + h + 2))
        sx, sy = area.width / size[0], area.height / size[1]
        box = Box(
            round((x - grow) * sx),
            round((y - grow) * sy),
            round((x + w + grow) * sx),
            round((y + h + grow) * sy),
        ).intersect(area)
        if box.area:
            boxes.append(box)
    return boxes


def _text_map(image: Pixels) -> Floats:
    """The chance of text at each pixel. Long captures go in overlapping tiles, so memory stays flat."""
    height, width = image.shape[:2]
    padded = cv2.copyMakeBorder(image, 0, -height % 32, 0, -width % 32, cv2.BORDER_REPLICATE)
    chance = np.empty(padded.shape[:2], np.float32)
    for y, dy in tiles(padded.shape[0], _TILE, _TILE_OVERLAP):
        for x, dx in tiles(padded.shape[1], _TILE, _TILE_OVERLAP):
            tile = run(session(model_path("det")), x=image_input(padded[y : y + _TILE, x : x + _TILE]))[0, 0]
            chance[y + dy : y + _TILE, x + dx : x + _TILE] = tile[dy:, dx:]
    return chance[:height, :width]


def _labels(pixels: Pixels, box: Box) -> Iterator[tuple[Box, Box]]:
    """The separate labels in a detection, each as its ink's box and the box to read."""
    crop = pixels[box.y1 : box.y2, box.x1 : box.x2]
    ink = cv2.threshold(contrast(crop, surround(crop)), 0, 1, cv2.THRESH_OTSU)[1]
    # Rows that hold the line itself: not an underline, a border or a neighbour's descenders.
    filled = ink.mean(axis=1)
    bands = runs((filled > 0) & ((filled < 0.9) | (box.width < 3 * box.height)), 1)
    top, bottom = max(bands, key=lambda band: band[1] - band[0], default=(0, 0))
    tall = bottom - top
    if tall < box.height * 0.3:
        yield box, box
        return
    if (carets := _carets(ink[top:bottom])).any():
        kept = np.flatnonzero(ink[top:bottom].any(axis=0) & ~carets)
        edge = np.flatnonzero(carets)
        x1, x2 = (box.x1 + edge[-1] + 2, box.x2) if edge[0] < kept[0] else (box.x1, box.x1 + edge[0] - 1)
        yield from _labels(pixels, box._replace(x1=int(x1), x2=int(x2))) if x2 - x1 > 2 else ()
        return
    parts = runs(ink[top:bottom].any(axis=0), round(tall * 0.95))
    pad = tall // 4
    for left, right in parts:
        rows = np.flatnonzero(ink[top:bottom, left:right].any(axis=1)).tolist()
        tight = Box(box.x1 + left, box.y1 + top + rows[0], box.x1 + right, box.y1 + top + rows[-1] + 1)
        x1 = box.x1 if left == parts[0][0] else tight.x1 - pad
        x2 = box.x2 if right == parts[-1][1] else tight.x2 + pad
        yield tight, Box(x1, box.y1, x2, box.y2).intersect(box)


def _carets(ink: Mask) -> NDArray[np.bool_]:
    """The columns of a text cursor at either end of a line. Unlike an l or an I, it passes the baseline."""
    tall, inked = len(ink), np.flatnonzero(ink.any(axis=0))
    solid: NDArray[np.bool_] = ink.mean(axis=0) > 0.95
    reach = max(tall // 7, 2)
    rest = inked[reach:-reach]
    if len(rest) < tall / 3 or solid[rest].any():
        return solid & False
    bottoms = tall - ink[::-1, rest].argmax(axis=0)
    above = ink[:, rest].any(axis=1).argmax()
    if np.quantile(bottoms, 0.7) > 0.9 * tall or above < 0.1 * tall:
        return solid & False
    # Of two, as in a pair of brackets or a frame, one is taken now and the other next time.
    solid[inked[reach] :] &= not solid[: inked[reach]].any()
    return solid
