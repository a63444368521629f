"""What is not the app's live content: the system's bars, the keyboard, and what a dialog or drawer dims."""

import re
from collections.abc import Sequence

import cv2
import numpy as np

from screens.geometry import Box, Size
from screens.perception.canvas import Canvas
from screens.perception.color import brightest, distance
from screens.perception.elements import Element
from screens.perception.regions import crop, grown, kernel
from screens.perception.text.ocr import Line

_CLOCK = re.compile(r"\d:\d\d(?!\d)")
_DIMMED = 180
"""White under the lightest scrim in common use, 32% black, is 173."""
_DEEPLY_DIMMED = 120
"""Under 60% it is 102. Between the two lies a dark theme's secondary text."""


def status_bar_bottom(lines: Sequence[Line], size: Size) -> int:
    """The bar is known by its clock, which is centred in it. 0 when there is none."""
    unit = min(size)
    for line in lines:
        if line.box.center[1] < 0.085 * unit and line.box.height < 0.055 * unit and _CLOCK.search(line.text):
            return min(2 * line.box.center[1], line.box.y2 + line.box.height)
    return 0


def keyboard_top(lines: Sequence[Line], size: Size) -> int:
    """Most of the alphabet, a letter at a time, low on the screen. The height if there is none."""
    low = [line for line in lines if line.box.y1 > size[1] - 0.95 * min(size)]
    keys = [
        line
        for line in low
        if re.fullmatch(r"(?i)[a-z](?: ?\d)?(?: [a-z\d])*|qwert\w*|asdf\w*|zxcv\w*", line.text)
    ]
    if len(set(re.findall("[a-z]", "".join(key.text for key in keys).lower()))) < 13:
        return size[1]
    if Box.around(key.box for key in keys).width < 0.6 * size[0]:  # A list's A to Z index.
        return size[1]
    return sorted(key.box.center[1] for key in keys)[2] - round(0.085 * min(size))


def lit_panel(canvas: Canvas, top: int, bottom: int) -> Box | None:
    """The dialog, sheet or drawer that dims the rest of the screen, on the canvas."""
    width = canvas.size[0]
    app = Box(0, top, width, bottom)
    surfaces = [s for s in canvas.surfaces(0.006 * app.area) if s.box.share_inside(app) > 0.7]
    if not surfaces:
        return None
    large = [s for s in surfaces if s.box.area > 0.025 * app.area and s.box.width > 0.25 * width]
    if not large:
        return None
    lit = max(large, key=lambda s: (float(s.color.max()) // 16, s.box.area))
    panel = Box.around(
        s.box
        for s in surfaces
        if distance(s.color, lit.color) < 14
        or (s.color.max() > _DIMMED + 20 and s.box.y1 < lit.box.y2 and s.box.y2 > lit.box.y1 - 200)
    )
    if (panel.x1 < 3) != (panel.x2 > width - 3):  # A drawer: only what is beside it tells.
        app = app._replace(y1=max(panel.y1, top), y2=min(panel.y2, bottom))
        panel = panel._replace(y1=top, y2=bottom)
    elif panel.width > width - 6 and panel.y1 < top + 0.2 * min(canvas.size):
        return None  # The page itself, above something dark.
    outside = np.zeros(canvas.edges.shape, bool)
    crop(outside, app)[:] = True
    crop(outside, grown(panel, 4))[:] = False
    if outside.sum() < 0.1 * app.area:
        return None
    value = brightest(canvas.pixels)
    if np.percentile(value[outside][::7], 85) > min(_DIMMED, lit.color.max() - 15):
        return None
    # A dark theme has bright text on it; under a scrim nothing is bright.
    peaks = cv2.dilate(value, kernel(5, 5))[outside & (canvas.gradient > 12)]
    return (
        panel
        if not peaks.size or (peaks > (_DIMMED if lit.color.max() > 200 else _DEEPLY_DIMMED)).mean() < 0.25
        else None
    )


def navigation_bar(elements: Sequence[Element], size: Size) -> Box | None:
    """Android's three buttons: a triangle at one end, and the middle one centred on the screen."""
    width, height = size
    reach = round(0.135 * min(size))
    bars = [(Box(0, height - reach, width, height), 0)]
    if width > height:
        bars.append((Box(width - reach, 0, width, height), 1))
    for bar, axis in bars:
        inside = [
            e
            for e in elements
            if e.content.share_inside(bar) == 1 and len(e.text) < 2 and e.ink in ("white", "gray", "black")
        ]
        offsets = [(e.content.center[axis] - size[axis] / 2) / min(size) for e in inside]
        middle = [e for e, offset in zip(inside, offsets, strict=True) if abs(offset) < 0.03]
        sides = [e for e, offset in zip(inside, offsets, strict=True) if 0.17 < abs(offset) < 0.31]
        back = any(dict(e.names).get("system back", 0) > 0.3 for e in sides)
        ring = any(e.kind == "radio" or e.shape == "round" for e in middle) and any(
            e.kind == "checkbox" or e.shape == "square" for e in sides
        )
        if middle and len(sides) >= 2 and (back or ring):
            start = 2 * middle[0].content.center[1 - axis] - size[1 - axis]
            return bar._replace(x1=start) if axis else bar._replace(y1=start)
    return None


def is_dark(canvas: Canvas, box: Box) -> bool:
    return bool((crop(canvas.pixels, box) > _DIMMED + 10).mean() < 0.08)
