"""Crops from real screens: the detector's own marks, named by the labels that they match."""

import json
import random
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from screens.perception.canvas import Canvas
from screens.perception.marks import find_marks

from screens.geometry import Box, Size
from screens.image import Pixels
from screens.perception.icons import patch
from screens.perception.regions import BoxIndex, crop, grown, resized
from screens.screen import Screen
from training.shipped.icons.fonts import read_classes

_COPIES = 14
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

    def placed(self, image_size: Size, target: Size) -> Box:
        width, height = self.size or image_size
        return self.box.scaled(target[0] / width, target[1] / height)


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
    for row in read_rows(files):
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


def read_rows(files: list[Path]) -> Iterator[dict[str, Any]]:
    for file in files:
        yield from (json.loads(line) for line in file.read_text("utf-8-sig").splitlines() if line.strip())


def real_patches(
    screen: Screen, labels: list[Label], complete: bool, rand: random.Random
) -> Iterator[tuple[str, NDArray[np.uint8]]]:
    """Labelled icons, each cropped several ways. Where the labels are `complete`, also scraps and photos."""
    canvas = Canvas(screen.shot.pixels)
    width, height = canvas.size
    text = [canvas.place(line.box) for line in screen.lines if len(line.text) > 2]
    marks = find_marks(canvas, text, Box(0, 0, width, height))
    placed = [(label.name, label.placed(screen.size, canvas.size)) for label in labels]
    repeats = Counter(name for name, _ in placed)
    for name, label in placed:
        box = match(label, marks.clear + marks.doubtful + marks.pictures)
        if name and box:
            for _ in range(_COPIES // repeats[name]):
                jittered = Box(
                    *(
                        side + way * rand.choice((-1, 0, 0, 1, 2))
                        for side, way in zip(box, (-1, -1, 1, 1), strict=True)
                    )
                )
                yield name, patch(canvas.pixels, jittered if jittered.area else box)
    if not complete:
        return
    icons = [grown(box, 6) for _, box in placed]
    # Labels list at most two icons of a kind, so a mark that stands free is no negative.
    free = [box for box in marks.clear if crop(canvas.flat, grown(box, 8)).mean() > 0.35 and box.height > 5]
    known = BoxIndex(icons + free)
    scraps = [
        box
        for box in marks.clear + marks.doubtful
        if not known.overlapping(box) and 40 < box.y1 < height - 70
    ]
    for box in rand.sample(scraps, min(len(scraps), 30)):
        yield "none", patch(canvas.pixels, box)
    for box in marks.pictures:
        if min(box.width, box.height) > 110 and crop(canvas.flat, box).mean() < 0.35:
            for _ in range(12):
                side = rand.randint(60, min(box.width, box.height))
                x, y = rand.randint(box.x1, box.x2 - side), rand.randint(box.y1, box.y2 - side)
                yield "photo", _thumbnail(crop(canvas.pixels, Box(x, y, x + side, y + side)), rand)
    for line in rand.sample(screen.lines, min(len(screen.lines), 4)):
        if len(line.text) > 1 and line.text.isalnum() and line.score > 0.95:
            yield "letter", patch(canvas.pixels, canvas.place(line.box))


def _thumbnail(photo: Pixels, rand: random.Random) -> NDArray[np.uint8]:
    """Square, or round like an avatar."""
    page = np.full((80, 80, 3), rand.choice((255, 245, 30)), np.uint8)
    disc = cv2.circle(np.zeros((64, 64), np.uint8), (32, 32), rand.choice((32, 64)), 1, cv2.FILLED) > 0
    page[8:72, 8:72][disc] = resized(photo, (64, 64))[disc]
    return patch(page, Box(8, 8, 72, 72))
