"""Names for text-free marks, from a small CNN that training/shipped/icons trains."""

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from screens import runtime
from screens.geometry import Box
from screens.image import Pixels
from screens.perception.color import surround
from screens.perception.regions import grown, resized
from screens.runtime import run, session

WEIGHTS = runtime.WEIGHTS / "icons.onnx"
SIDE = 32
NOT_ICONS = ("none", "letter", "photo", "other")
"""A scrap of something larger, a character, a picture, and an icon that has no class."""

Guesses = tuple[tuple[str, float], ...]
"""Classes with their probabilities, the likeliest first."""


def classify(pixels: Pixels, boxes: Sequence[Box]) -> list[Guesses]:
    """For each box, which is tight around a mark."""
    guesses: list[Guesses] = []
    for start in range(0, len(boxes), 64):
        batch = np.stack([patch(pixels, box) for box in boxes[start : start + 64]])
        for chances in run(session(WEIGHTS), patches=batch.astype(np.float32) / 255):
            best = np.argsort(-chances)[:5]
            guesses.append(
                tuple(
                    (classes()[i], round(float(chances[i]), 3))
                    for i in best
                    if chances[i] >= chances[best[0]] / 50
                )
            )
    return guesses


@cache
def classes() -> tuple[str, ...]:
    return tuple(session(WEIGHTS).get_modelmeta().custom_metadata_map["classes"].split("\n"))


def patch(pixels: Pixels, box: Box) -> NDArray[np.uint8]:
    """What the network sees, 2 x SIDE x SIDE: contrast with the background, so that a dark theme looks
    like a light one, and colourfulness, which tells a switch that is on and a photo."""
    margin = max(max(box.width, box.height) // 14, 1)
    area = grown(box, margin).clipped((pixels.shape[1], pixels.shape[0]))
    scale = SIDE / max(area.width, area.height)
    width, height = max(round(area.width * scale), 1), max(round(area.height * scale), 1)
    crop = resized(pixels[area.y1 : area.y2, area.x1 : area.x2], (width, height))
    change = crop.astype(np.float32) - surround(crop)
    contrast = np.sqrt((change * change).sum(axis=2))
    out = np.zeros((2, SIDE, SIDE), np.uint8)
    x, y = (SIDE - width) // 2, (SIDE - height) // 2
    out[0, y : y + height, x : x + width] = contrast * (255 / max(contrast.max(), 20))
    out[1, y : y + height, x : x + width] = cv2.convertScaleAbs(np.ptp(change, axis=2))
    return out
