"""Which colour names fit an element. One near the border between two names may be called by either."""

import colorsys
from dataclasses import dataclass
from itertools import product

import numpy as np

from screens.image import Pixels
from screens.perception.color import Rgb, color_name, ink_and_background
from screens.perception.document import Element

# How far people's borders between names lie from ours, in hue, saturation and value.
_DOUBT = (7 / 360, 0.05, 0.07)
# People call teal and indigo by either neighbour's name. The ranges are hues in degrees.
_BETWEEN = ((165, 192, {"green", "blue"}), (233, 265, {"blue", "purple"}))
_PALE, _DARK = 130, 100

Names = frozenset[str]


@dataclass(frozen=True)
class ColorNames:
    ink: Names
    background: Names
    whole: Names
    """What the element as a whole is called by: a filled control's fill, otherwise its ink."""


def color_names(pixels: Pixels, element: Element) -> ColorNames:
    box = element.lines[0].box if element.lines else element.content
    ink_rgb, background_rgb = ink_and_background(pixels, box)
    ink, background = _names(ink_rgb), _names(background_rgb)
    if "gray" in ink and ink_rgb.min() > max(_PALE, background_rgb.mean()):
        ink |= {"white"}  # Pale grey on a dark ground looks white.
    if ink_rgb.max() < _DARK and "gray" not in ink:
        ink |= {"black"}
    if element.text and box.width > 2 * box.height:  # Part of a label may be a link, or an icon.
        third = max(box.width // 3, 1)
        for end in (box._replace(x2=box.x1 + third), box._replace(x1=box.x2 - third)):
            ink |= {color_name(ink_and_background(pixels, end)[0])}
    elif not element.text and element.color == element.ink:  # A badge may outshine the icon that it is on.
        ink |= {color_name(ink_and_background(pixels, box._replace(y1=box.center[1]))[0])}
    measured = ink if element.color in ("", element.ink) else background
    return ColorNames(ink, background, measured | ({element.color} - {""}))


def certain(names: Names) -> str:
    """The one name that nobody would dispute, or ""."""
    return next(iter(names)) if len(names) == 1 else ""


def _names(rgb: Rgb) -> Names:
    hue, saturation, value = colorsys.rgb_to_hsv(*(rgb / 255).tolist())
    nearby = (
        colorsys.hsv_to_rgb((hue + h) % 1, min(max(saturation + s, 0), 1), min(max(value + v, 0), 1))
        for h, s, v in product(*((-step, step) for step in _DOUBT))
    )
    names = frozenset([color_name(rgb), *(color_name(np.array(shade, np.float32) * 255) for shade in nearby)])
    return names.union(*(pair for low, high, pair in _BETWEEN if low < hue * 360 < high and names & pair))
