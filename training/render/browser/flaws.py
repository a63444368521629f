"""Finds screens that do not show what their truth says. Such a screen is drawn again."""

import itertools

import cv2
import numpy as np
from numpy.typing import NDArray

from screens.geometry import Box
from training.render.browser.readout import Readout
from training.render.truth import Element

# The least range of brightness, out of 255, inside a line of text or an icon, and around a control.
_INK, _SHAPE, _DIMMED = 30, 10, 5


def layout_flaw(readout: Readout) -> str | None:
    """Text may not run into other text or into a control."""
    pieces = [
        (key, element, box)
        for key, element in readout.elements.items()
        if element.kind not in ("link", "badge")
        for box in (
            [line.bounds for line in element.lines] or ([] if element.kind == "field" else [element.bounds])
        )
    ]
    for (key, first, a), (other, second, b) in itertools.combinations(pieces, 2):
        touching = (
            a.y1 < b.y2 and b.y1 < a.y2 and key != other and readout.layers[key] == readout.layers[other]
        )
        if touching and min(a.intersect(b).width, a.intersect(b).height) > 3:
            return f"{_name(first)} overlaps {_name(second)}"
    for element in readout.elements.values():
        if any(line.bounds.share_inside(element.bounds) < 0.8 for line in element.lines):
            return f"the text of {_name(element)} spills out of it"
    return None


def pixel_flaw(readout: Readout, grey: NDArray[np.uint8]) -> str | None:
    for element in readout.elements.values():
        inks = [line.bounds for line in element.lines] + (
            [element.icon_bounds] if element.icon_bounds else []
        )
        for box, least in [(box, _INK) for box in inks] or [(element.bounds, _SHAPE)]:
            if _contrast(grey, box) < (_DIMMED if element.covered else least):
                return f"{_name(element)} cannot be seen"
    return None


def brightness(jpeg: bytes) -> NDArray[np.uint8]:
    return np.asarray(cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_GRAYSCALE), np.uint8)


def _contrast(grey: NDArray[np.uint8], box: Box) -> int:
    patch = grey[max(box.y1 - 1, 0) : box.y2 + 1, max(box.x1 - 1, 0) : box.x2 + 1]
    return int(np.ptp(patch)) if box.area and patch.size else 0


def _name(element: Element) -> str:
    return f"{element.kind} {element.text or element.icon or element.id!r}"
