"""Finds what is not text: glyphs such as icons and toggles, the frames of buttons and fields, and pictures.

Each 8x8 cell says which kind of thing it lies in, and how far away that thing's edges are. The cells of one
thing then vote on its box.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from screens.geometry import Box, Size, is_tablet
from screens.image import Pixels
from screens.perception.document import TOGGLES, Kind
from screens.perception.regions import resized, tiles
from screens.runtime import WEIGHTS, Floats, run, session

Family = Literal["glyph", "frame", "picture"]
FAMILIES: dict[Family, tuple[Kind, ...]] = {
    "glyph": ("icon", "switch", "checkbox", "radio", "slider", "spinner", "progress"),
    "frame": ("button", "field", "tab", "link", "key", "badge"),
    "picture": ("image",),
}
"""A family's members never overlap each other, but a glyph may lie in a frame and a frame on a picture."""
CHANNELS = [
    f"{family}.{name}"
    for family, kinds in FAMILIES.items()
    for name in ("nothing", *kinds, "left", "top", "right", "bottom")
]
CELL = 8
FEATURES = 80
PHONE_WIDTH = 384
"""At the working size, a pixel is about one dp."""

_NETWORK = WEIGHTS / "detector.onnx"
_TILE, _TILE_OVERLAP = 1280, 256
_MAX_ZOOM = 2
_LIKELY, _SURE = 0.3, 0.6


class Detection(NamedTuple):
    family: Family
    kind: Kind
    box: Box
    score: float


@dataclass(frozen=True)
class Sight:
    features: Floats
    """Channels by rows by columns of cells."""
    scale: float
    """From the image's pixels to the working size."""
    detections: list[Detection]
    """In the image's pixels."""

    @property
    def icons(self) -> list[Box]:
        """The glyphs that are sure enough to overrule what OCR read in their place."""
        small = ("icon", "spinner", *TOGGLES)
        return [found.box for found in self.detections if found.kind in small and found.score > _SURE]

    @property
    def controls(self) -> list[Box]:
        """The frames that are sure enough to part one label from the next."""
        framed = ("button", "tab", "key", "field", "badge")
        return [found.box for found in self.detections if found.kind in framed and found.score > _SURE]


def working_scale(size: Size) -> float:
    return min(PHONE_WIDTH * (1.5 if is_tablet(size) else 1) / min(size), _MAX_ZOOM)


def look(pixels: Pixels) -> Sight:
    size = pixels.shape[1], pixels.shape[0]
    scale = working_scale(size)
    small = resized(pixels, (max(round(size[0] * scale), 1), max(round(size[1] * scale), 1)))
    features, outputs = _run_tiled(small)
    found = (
        found._replace(box=Box(*(round(side / scale) for side in found.box)).clipped(size))
        for found in decode(outputs)
    )
    return Sight(features, scale, [detection for detection in found if detection.box.area])


def _run_tiled(image: Pixels) -> tuple[Floats, Floats]:
    """Long captures go in overlapping tiles, so that memory stays flat."""
    network = session(_NETWORK, tuple(CHANNELS))
    height, width = image.shape[:2]
    padded = cv2.copyMakeBorder(image, 0, -height % 32, 0, -width % 32, cv2.BORDER_REPLICATE)
    cells = np.empty((FEATURES + len(CHANNELS), *(side // CELL for side in padded.shape[:2])), np.float32)
    for y, dy in tiles(padded.shape[0], _TILE, _TILE_OVERLAP):
        for x, dx in tiles(padded.shape[1], _TILE, _TILE_OVERLAP):
            tile = run(network, pixels=cv2.dnn.blobFromImage(padded[y : y + _TILE, x : x + _TILE]))[0]
            rows, columns = (
                slice((at + skip) // CELL, (at + _TILE) // CELL) for at, skip in ((y, dy), (x, dx))
            )
            cells[:, rows, columns] = tile[:, dy // CELL :, dx // CELL :]
    return cells[: -len(CHANNELS)], cells[-len(CHANNELS) :]


def channels(family: Family) -> tuple[slice, slice]:
    """Where a family's kinds and its distances stand among the outputs."""
    start, middle = CHANNELS.index(f"{family}.nothing"), CHANNELS.index(f"{family}.left")
    return slice(start, middle), slice(middle, middle + 4)


def decode(outputs: Floats) -> list[Detection]:
    """At the working size, with fractions of a pixel. A distance is given as the inverse sinh of cells."""
    found = []
    for family in FAMILIES:
        kinds, distances = (outputs[part] for part in channels(family))
        chances = np.exp(kinds - kinds.max(0))
        chances /= chances.sum(0)
        rows, columns = np.nonzero(chances[0] < 1 - _LIKELY)
        reach = np.sinh(distances[:, rows, columns].T.clip(-2, 7)) * CELL
        found += _vote(family, rows, columns, chances[1:, rows, columns].T, reach)
    return found


def _vote(
    family: Family, rows: NDArray[np.intp], columns: NDArray[np.intp], chances: Floats, reach: Floats
) -> list[Detection]:
    """The surest cell that is left proposes a box, and the cells that agree with it refine it."""
    centers = (np.stack([columns, rows], 1) + 0.5) * CELL
    boxes = np.hstack([centers - reach[:, :2], centers + reach[:, 2:]])
    scores = chances.sum(1)
    # A cell judges a near edge better than a far one.
    weights = scores[:, None] / (np.abs(reach) + CELL) ** 2
    free, found = np.ones(len(rows), bool), []
    for seed in np.argsort(-scores, kind="stable"):
        if not free[seed]:
            continue
        box = boxes[seed]
        first, last = np.searchsorted(centers[:, 1], (box[1] - 2 * CELL, box[3] + 2 * CELL))
        near = np.union1d(first + np.flatnonzero(free[first:last]), seed)
        for _ in range(2):
            voters = np.union1d(near[_overlap(boxes[near], box) > 0.45], seed)
            box = (boxes[voters] * weights[voters]).sum(0) / weights[voters].sum(0)
        inside = near[((centers[near] > box[:2] - 2) & (centers[near] < box[2:] + 2)).all(1)]
        free[voters] = free[inside] = False
        # A few stray cells must not pass for a large thing.
        expected = np.prod(np.maximum((box[2:] - box[:2] - 6) // CELL, 1))
        score = float(
            scores[np.union1d(voters, inside)].sum() / max(expected, len(np.union1d(voters, inside)))
        )
        if score > _LIKELY and (box[2:] - box[:2]).min() > 0.5:
            kind = FAMILIES[family][chances[voters].sum(0).argmax()]
            found.append(Detection(family, kind, Box(*box.tolist()), score))
    return found


def _overlap(boxes: Floats, box: Floats) -> Floats:
    """Intersection over union, with a margin that lets thin things agree."""
    margin = 4
    shared = (np.minimum(boxes[:, 2:], box[2:]) - np.maximum(boxes[:, :2], box[:2]) + margin).clip(0).prod(1)
    areas = (boxes[:, 2:] - boxes[:, :2] + margin).clip(1).prod(1) + (box[2:] - box[:2] + margin).clip(
        1
    ).prod()
    ratio: Floats = shared / (areas - shared)
    return ratio
