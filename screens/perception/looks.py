"""How an element looks, measured from its pixels: colours, outline, and an icon's exact box."""

from typing import NamedTuple

import cv2
import numpy as np

from screens.geometry import Box
from screens.image import Pixels
from screens.perception.color import color_name, contrast, distance, ink_and_background, median, surround
from screens.perception.document import Shape
from screens.perception.regions import Mask, crop, grown

_VISIBLE = 8  # The least difference in a channel that shows as an edge.
_INKED = 24
_SYSTEM_BAR = 0.135  # Of the short side.
_MAX_DISC = 72  # In working pixels: a large floating button.


class Looks(NamedTuple):
    box: Box
    color: str
    ink: str
    background: str
    shape: Shape = ""


def of_text(pixels: Pixels, line: Box, box: Box) -> Looks:
    ink, background = map(color_name, ink_and_background(pixels, line))
    return Looks(box, ink, ink, background)


def of_frame(pixels: Pixels, frame: Box, content: Box, scale: float) -> Looks:
    """A filled control is called by its fill, and an outlined or bare one by its ink."""
    ink, fill = ink_and_background(pixels, content if content != frame else grown(frame, -frame.height // 4))
    margin = round(4 / scale)
    filled = distance(fill, surround(crop(pixels, grown(frame, margin)))) > _VISIBLE
    shape = _outline(pixels, frame, margin, _VISIBLE)
    color = fill if filled or content == frame else ink
    return Looks(frame, color_name(color), color_name(ink), color_name(fill), shape)


def of_glyph(pixels: Pixels, glyph: Box, scale: float) -> Looks:
    """A glyph on a small disc or tile, such as a floating button, is tapped and named by the disc."""
    ink, background = ink_and_background(pixels, glyph)
    names = color_name(ink), color_name(background)
    area = grown(glyph, round(_MAX_DISC / 2 / scale)).clipped((pixels.shape[1], pixels.shape[0]))
    alike = (contrast(crop(pixels, area), background) < _INKED).view(np.uint8)
    seed = max(glyph.x1 - area.x1 - 2, 0), max(glyph.y1 - area.y1 - 2, 0)
    x, y, width, height = cv2.floodFill(alike, None, seed, (2,))[3]
    disc = Box(area.x1 + x, area.y1 + y, area.x1 + x + width, area.y1 + y + height)
    if glyph.share_inside(disc) == 1 and disc.share_inside(grown(area, -1)) == 1:
        shape = shape_of((alike[y : y + height, x : x + width] == 2).view(np.uint8))
        if shape in ("round", "square"):
            return Looks(disc, names[1], *names, shape)
    return Looks(glyph, names[0], *names, _outline(pixels, glyph, 2, _INKED))


def of_picture(pixels: Pixels, box: Box) -> Looks:
    """Only a picture that is mostly one colour can be called by it."""
    step = 1 + min(box.width, box.height) // 40
    patch = np.ascontiguousarray(crop(pixels, grown(box, -(min(box.width, box.height) // 6)))[::step, ::step])
    color, background = median(patch.reshape(-1, 3)), color_name(surround(crop(pixels, grown(box, 4))))
    name = color_name(color) if (contrast(patch, color) < 40).mean() > 0.6 else ""
    return Looks(box, name if name != background else "", "", background, _outline(pixels, box, 4, _INKED))


def is_blank(pixels: Pixels) -> bool:
    """Whether all is one colour between the system's bars, which a secure window leaves in place."""
    height, width = pixels.shape[:2]
    bar = round(_SYSTEM_BAR * min(width, height))
    side = bar * (width > height)
    inside = pixels[bar : height - bar, side : width - side]
    return bool(
        np.ptp(inside[::8, ::8], axis=(0, 1)).max() <= _VISIBLE
        and contrast(np.ascontiguousarray(inside), inside[0, 0].astype(np.float32)).max() <= _VISIBLE
    )


def inked(pixels: Pixels, box: Box, margin: int) -> Box:
    """The box drawn tight around the ink. A side at which the ink runs past the margin stays where it is."""
    area = grown(box, margin).clipped((pixels.shape[1], pixels.shape[0]))
    patch = crop(pixels, area)
    change = contrast(patch, surround(patch))
    x, y, width, height = cv2.boundingRect((change > min(_INKED, change.max() // 3)).view(np.uint8))
    tight = area.x1 + x, area.y1 + y, area.x1 + x + width, area.y1 + y + height
    found = Box(*(old if new == edge else new for old, new, edge in zip(box, tight, area, strict=True)))
    return found if width and found.area else box


def _outline(pixels: Pixels, box: Box, margin: int, threshold: int) -> Shape:
    step = 1 + min(box.width, box.height) // 120
    patch = np.ascontiguousarray(crop(pixels, grown(box, margin))[::step, ::step])
    mask = (contrast(patch, surround(patch)) > threshold).view(np.uint8)
    x, y, width, height = cv2.boundingRect(mask)
    drawn = width * height * step**2 > 0.75 * box.area
    return shape_of(mask[y : y + height, x : x + width]) if drawn else ""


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
