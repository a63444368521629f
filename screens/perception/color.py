"""Colours, measured from pixels and named as a person would."""

import colorsys

import cv2
import numpy as np
from numpy.typing import NDArray

from screens.geometry import Box
from screens.image import Pixels
from screens.perception.regions import border, grown

Rgb = NDArray[np.float32]

# Each name holds up to that hue, in degrees.
_HUES = (
    (14, "red"),
    (43, "orange"),
    (66, "yellow"),
    (178, "green"),
    (252, "blue"),
    (305, "purple"),
    (345, "pink"),
)


def color_name(rgb: Rgb) -> str:
    hue, saturation, value = colorsys.rgb_to_hsv(*(rgb / 255).tolist())
    if saturation * value < 0.11 or saturation < 0.16 or (value < 0.6 and saturation < 0.33):
        return "black" if value < 0.27 else "white" if value > 0.89 else "gray"
    name = next((name for limit, name in _HUES if hue * 360 < limit), "red")
    if (name == "orange" and value < 0.66) or (name == "red" and value < 0.6 and saturation < 0.5):
        return "brown"
    if name == "yellow" and value < 0.62:
        return "green"
    if name == "pink" and value < 0.55:
        return "purple" if hue * 360 < 330 else "red"
    return "pink" if name == "red" and saturation < 0.42 and value > 0.8 else name


def distance(first: Rgb, second: Rgb) -> float:
    return float(np.abs(first - second).max())


def median(samples: NDArray[np.uint8]) -> Rgb:
    """Of rows of RGB."""
    ordered = np.sort(samples[:: len(samples) // 400 + 1], axis=0)
    return np.asarray(ordered[len(ordered) // 2], np.float32)


def surround(crop: Pixels) -> Rgb:
    """The colour along a crop's border."""
    return median(border(crop))


def contrast(crop: Pixels, color: Rgb) -> NDArray[np.uint8]:
    """How far each pixel is from `color`, in the channel where it is farthest."""
    return brightest(cv2.absdiff(crop, (*color.tolist(), 0)))


def brightest(image: Pixels) -> NDArray[np.uint8]:
    red, green, blue = cv2.split(image)
    out: NDArray[np.uint8] = cv2.max(cv2.max(red, green), blue)
    return out


def ink_and_background(pixels: Pixels, box: Box) -> tuple[Rgb, Rgb]:
    """Of the text or glyph that `box` is tight around."""
    area = grown(box, max(min(box.width, box.height) // 8, 2)).clipped((pixels.shape[1], pixels.shape[0]))
    crop = pixels[area.y1 : area.y2, area.x1 : area.x2]
    background = surround(crop)
    change = contrast(crop, background)
    # Only the core of a stroke has the ink's own colour; its rim is blended with the background.
    strong = np.sort(change[change >= change.max() // 3])
    return median(crop[change >= strong[len(strong) * 3 // 5]]), background
