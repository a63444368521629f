"""The text on a screen: PP-OCRv6 from RapidOCR's wheel, driven directly.

Screen text is level and sharp, so there is no angle classifier, no polygon and no padded batch.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from screens.geometry import Box, is_tablet
from screens.image import Pixels
from screens.perception.color import contrast, surround
from screens.perception.regions import resized, runs
from screens.runtime import run, session
from vga_common.work import checkpoint

# The screen's short side as the detector sees it. On phones, 544 finds no more words and 320 loses some.
_PHONE_SIDE, _TABLET_SIDE = 416, 640
# Heights of a detected line at that scale: under the first, look again at the size that gives the second.
_SMALL_LINE, _USUAL_LINE = 11, 16
_MAX_ZOOM = 1.5
_TILE, _TILE_OVERLAP = 1280, 64
_LINE_HEIGHT = 48
_MIN_SCORE = 0.6
_SCREEN_SECONDS, _LINE_SECONDS = 0.5, 0.015  # Rough costs, by which a server orders its work.
_IDEOGRAPHS = "\u2e80-\u9fff\uac00-\ud7af"
# Arrows, circled digits, shapes, dingbats and emoji: what the recogniser calls an icon.
_SYMBOLS = "\u2190-\u21ff\u2261\u2295-\u22ff\u2300-\u2bff\U0001f000-\U0001faff"


@dataclass(frozen=True)
class Line:
    text: str
    box: Box
    """Tight around the ink."""
    score: float
    centers: tuple[int, ...] = ()
    """The x of each character; evenly spread when empty."""

    def span(self, start: int, end: int) -> Box:
        """The box of `text[start:end]`."""
        return Box(self._edge(start), self.box.y1, max(self._edge(end), self._edge(start) + 1), self.box.y2)

    def part(self, start: int, end: int) -> "Line":
        box = self.span(start, end)
        if self.centers:  # What was cut off may stand well apart.
            first, last, reach = self.centers[start], self.centers[end - 1], self.box.height * 2 // 3
            x1 = max(box.x1, first - reach) if start else box.x1
            x2 = min(box.x2, last + reach) if end < len(self.text) else box.x2
            box = box._replace(x1=x1, x2=max(x2, x1 + 1))
        return Line(self.text[start:end], box, self.score, self.centers[start:end])

    def find(self, phrase: str) -> Box | None:
        """The box of the first occurrence of `phrase`, in any case."""
        match = re.search(re.escape(phrase), self.text, re.IGNORECASE) if phrase else None
        return self.span(*match.span()) if match else None

    @property
    def words(self) -> tuple[tuple[str, Box], ...]:
        return tuple((word[0], self.span(*word.span())) for word in re.finditer(r"\S+", self.text))

    def _edge(self, index: int) -> int:
        if 0 < index < len(self.centers):
            return min(max((self.centers[index - 1] + self.centers[index]) // 2, self.box.x1), self.box.x2)
        return self.box.x1 + self.box.width * index // max(len(self.text), 1)


def read_lines(pixels: Pixels, within: Box | None = None) -> tuple[Line, ...]:
    """Every line of text, or those in one part of the screen, in reading order.

    Writing that was seen but could not be read is a line with no text.
    """
    height, width = pixels.shape[:2]
    area = within or Box(0, 0, width, height)
    scale = min((_TABLET_SIDE if is_tablet((width, height)) else _PHONE_SIDE) / min(width, height), _MAX_ZOOM)
    checkpoint(ahead=_SCREEN_SECONDS * area.area / (width * height))
    boxes = _detect(pixels, area, scale)
    usual = np.median([box.height for box in boxes]) * scale if len(boxes) > 2 else _USUAL_LINE
    if usual < _SMALL_LINE and scale < _MAX_ZOOM:
        boxes = _detect(pixels, area, min(scale * _USUAL_LINE / float(usual), 2.5 * scale, _MAX_ZOOM))
    checkpoint(ahead=_LINE_SECONDS * len(boxes))
    read = [(part[0], _recognize(pixels, *part)) for box in boxes for part in _labels(pixels, box)]
    lines = _without_symbols([line for _, line in read if line])
    lines += [Line("", box, 0) for box, line in read if line is None and box.width > 2 * box.height]
    return tuple(lines[i] for i in reading_order([line.box for line in lines]))


def can_spell(text: str) -> bool:
    """Whether OCR has the letters to read this."""
    letters = re.findall(r"[^\W\d_]", text)
    return 2 * sum(map(frozenset(_alphabet()).__contains__, letters)) >= len(letters)


def _without_symbols(lines: list[Line]) -> list[Line]:
    """Drops icons read as symbols, or as ideographs on a screen that is not written in them."""
    written = sum(map(len, re.findall(f"[{_IDEOGRAPHS}]{{2,}}", " ".join(line.text for line in lines))))
    junk = f"[\\s{_SYMBOLS}{'' if written >= 4 else _IDEOGRAPHS}]*+"
    kept = []
    for line in lines:
        start, end = (re.match(junk, text) for text in (line.text, line.text[::-1]))
        assert start and end
        if start.end() < len(line.text):
            kept.append(line.part(start.end(), len(line.text) - end.end()))
    return kept


def reading_order(boxes: list[Box]) -> list[int]:
    """Indices, row by row and left to right."""
    rows: list[list[int]] = []
    for i in sorted(range(len(boxes)), key=lambda i: boxes[i].center[1]):
        first = boxes[rows[-1][0]] if rows else None
        if first and boxes[i].center[1] - first.center[1] <= min(first.height, boxes[i].height) * 0.6:
            rows[-1].append(i)
        else:
            rows.append([i])
    return [i for row in rows for i in sorted(row, key=lambda i: boxes[i].x1)]


@cache
def _model(name: str) -> Path:
    # Importing rapidocr would load a dozen libraries that we do not use.
    spec = find_spec("rapidocr")
    assert spec and spec.origin
    return Path(spec.origin).parent / "models" / f"PP-OCRv6_{name}_small.onnx"


@cache
def _alphabet() -> tuple[str, ...]:
    listed = session(_model("rec")).get_modelmeta().custom_metadata_map["character"]
    return ("", *listed.splitlines(), " ")


def _run(name: str, image: Pixels) -> NDArray[np.float32]:
    blob = cv2.dnn.blobFromImage(image, 1 / 127.5, mean=(127.5,) * 3, swapRB=True)
    output: NDArray[np.float32] = run(session(_model(name)), x=blob)[0]
    return output


def _detect(pixels: Pixels, area: Box, scale: float) -> list[Box]:
    size = max(round(area.width * scale), 1), max(round(area.height * scale), 1)
    small = resized(pixels[area.y1 : area.y2, area.x1 : area.x2], size)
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
            area.x1 + round((x - grow) * sx),
            area.y1 + round((y - grow) * sy),
            area.x1 + round((x + w + grow) * sx),
            area.y1 + round((y + h + grow) * sy),
        ).intersect(area)
        if box.area:
            boxes.append(box)
    return boxes


def _text_map(image: Pixels) -> NDArray[np.float32]:
    """The chance of text at each pixel. Long captures go in overlapping tiles, so memory stays flat."""
    height, width = image.shape[:2]
    padded = cv2.copyMakeBorder(image, 0, -height % 32, 0, -width % 32, cv2.BORDER_REPLICATE)
    chance = np.empty(padded.shape[:2], np.float32)
    for y, dy in _tiles(padded.shape[0]):
        for x, dx in _tiles(padded.shape[1]):
            tile = _run("det", padded[y : y + _TILE, x : x + _TILE])[0]
            chance[y + dy : y + _TILE, x + dx : x + _TILE] = tile[dy:, dx:]
    return chance[:height, :width]


def _tiles(length: int) -> Iterable[tuple[int, int]]:
    """Where each tile starts, and how much of its start the tile before it saw better."""
    starts = range(0, max(length - _TILE_OVERLAP, 1), _TILE - _TILE_OVERLAP)
    return ((start, _TILE_OVERLAP // 2 if start else 0) for start in starts)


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
    parts = runs(ink[top:bottom].any(axis=0), round(tall * 1.1))
    pad = tall // 4
    for left, right in parts:
        rows = np.flatnonzero(ink[top:bottom, left:right].any(axis=1)).tolist()
        tight = Box(box.x1 + left, box.y1 + top + rows[0], box.x1 + right, box.y1 + top + rows[-1] + 1)
        x1 = box.x1 if left == parts[0][0] else tight.x1 - pad
        x2 = box.x2 if right == parts[-1][1] else tight.x2 + pad
        yield tight, Box(x1, box.y1, x2, box.y2).intersect(box)


def _recognize(pixels: Pixels, tight: Box, box: Box) -> Line | None:
    width = min(max(round(box.width / box.height * _LINE_HEIGHT / 8) * 8, 16), 3200)
    chances = _run("rec", resized(pixels[box.y1 : box.y2, box.x1 : box.x2], (width, _LINE_HEIGHT)))
    best = chances.argmax(axis=1)
    steps = np.flatnonzero((best != 0) & (np.diff(best, prepend=0) != 0))
    alphabet = _alphabet()
    text = "".join(alphabet[i] for i in best[steps])
    start, end = len(text) - len(text.lstrip()), len(text.rstrip())
    if start >= end:
        return None
    steps = steps[start:end]
    score = float(chances[steps, best[steps]].mean())
    centers = box.x1 + (steps + 0.5) * box.width / len(best)
    return (
        Line(text[start:end], tight, score, tuple(centers.astype(int).tolist()))
        if score >= _MIN_SCORE
        else None
    )
