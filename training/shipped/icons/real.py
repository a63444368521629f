"""Crops from real screens: the detector's own glyphs, named by the labels that they match."""

import random
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from screens.geometry import Box, Size
from screens.image import Pixels
from screens.perception.icons import patch
from screens.perception.looks import inked
from screens.perception.networks.detector import look
from screens.perception.regions import crop, resized
from screens.perception.text.line import Line
from training.common.jsonfile import read_rows
from training.shipped.icons.fonts import read_classes

_COPIES = 14
_PHOTO = 80  # In working pixels. A smaller picture may well be a logo.
# RICO Semantics' shapes, for the labels whose function does not change the class.
_RICO_SEMANTICS = {
    "ICON_THREE_BARS:MENU": "menu",
    "ICON_X:CLOSE": "close",
    "ICON_X:DELETE_TEXT": "close",
    "ICON_MAGNIFYING_GLASS:SEARCH": "search",
    "ICON_PLUS:ADD_ITEM": "add",
    "ICON_PLAY:PLAY": "play",
    "ICON_PLAY:YOUTUBE": "youtube",
}


@dataclass(frozen=True)
class Label:
    name: str | None
    """A class, or None for an icon that was given some other name."""
    box: Box
    size: Size | None
    """What `box` was measured on, if not the image itself."""

    def placed(self, image_size: Size) -> Box:
        width, height = self.size or image_size
        return self.box.scaled(image_size[0] / width, image_size[1] / height)


def is_held_out(image: str) -> bool:
    return zlib.crc32(image.encode()) % 5 == 0


def read_labels(files: list[Path]) -> dict[str, list[Label]]:
    """By file name. A row is a screen with `icons`, or one RICO Semantics icon."""
    known: dict[str, str] = {}
    for entry in read_classes():
        known |= {glyph.replace("-", " "): entry.name for glyph in entry.glyphs if glyph not in known}
    for entry in read_classes():
        known |= dict.fromkeys((entry.name, *entry.aliases), entry.name)
    labels: dict[str, list[Label]] = {}
    for row in (row.fields for file in files for row in read_rows(file)):
        found = labels.setdefault(Path(row["image"]).name, [])
        if "label" in row:
            found.append(Label(_RICO_SEMANTICS.get(row["label"]), Box(*row["box"]), None))
        for icon in row.get("icons", ()):
            found.append(Label(known.get(icon["name"].lower()), Box(*icon["box"]), tuple(row["size"])))
    return labels


def match(label: Box, candidates: list[Box]) -> Box | None:
    """Labels are a few pixels off, which for a thin icon is all of its overlap, so squares are compared."""
    best = max(candidates, key=lambda box: _square(box).iou(_square(label)), default=None)
    return best if best and _square(best).iou(_square(label)) > 0.35 else None


def _square(box: Box) -> Box:
    (x, y), half = box.center, max(box.width, box.height) // 2 + 3
    return Box(x - half, y - half, x + half, y + half)


def real_patches(
    pixels: Pixels, lines: Sequence[Line], labels: list[Label], rand: random.Random
) -> Iterator[tuple[str, NDArray[np.uint8]]]:
    """Labelled icons, each cropped several ways, then parts of photos and a few words."""
    sight = look(pixels)
    glyphs = [found.box for found in sight.detections if found.family != "frame"]
    repeats = Counter(label.name for label in labels)
    for label in labels:
        if label.name and (found := match(label.placed((pixels.shape[1], pixels.shape[0])), glyphs)):
            box = inked(pixels, found, round(3 / sight.scale))  # As a screen's reader does.
            for _ in range(_COPIES // repeats[label.name]):
                x1, y1, x2, y2 = (round(rand.uniform(-0.7, 1.4) / sight.scale) for _ in box)
                jittered = Box(box.x1 - x1, box.y1 - y1, box.x2 + x2, box.y2 + y2)
                yield label.name, patch(pixels, jittered if jittered.area else box)
    for box in (found.box for found in sight.detections if found.family == "picture"):
        if (most := min(box.width, box.height)) * sight.scale > _PHOTO:
            for _ in range(12):
                side = rand.randint(most // 2, most)
                x, y = rand.randint(box.x1, box.x2 - side), rand.randint(box.y1, box.y2 - side)
                yield "photo", _thumbnail(crop(pixels, Box(x, y, x + side, y + side)), rand)
    for line in rand.sample(lines, min(len(lines), 4)):
        if len(line.text) > 1 and line.text.isalnum() and line.score > 0.95:
            yield "letter", patch(pixels, line.box)


def _thumbnail(photo: Pixels, rand: random.Random) -> NDArray[np.uint8]:
    """Square, or round like an avatar."""
    page = np.full((80, 80, 3), rand.choice((255, 245, 30)), np.uint8)
    disc = cv2.circle(np.zeros((64, 64), np.uint8), (32, 32), rand.choice((32, 64)), 1, cv2.FILLED) > 0
    page[8:72, 8:72][disc] = resized(photo, (64, 64))[disc]
    return patch(page, Box(8, 8, 72, 72))
