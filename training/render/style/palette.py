"""Random colour schemes in which text always stands out from what it lies on."""

import math
from random import Random

Palette = dict[str, str]
"""Hex colours by the name of their CSS variable."""

_OKLAB_TO_CONES = ((0.3963378, 0.2158038), (-0.1055613, -0.0638542), (-0.0894842, -1.2914855))
_CONES_TO_RGB = (
    (4.0767417, -3.3077116, 0.2309699),
    (-1.2684380, 2.6097574, -0.3413194),
    (-0.0041961, -0.7034186, 1.7076147),
)


def oklch(lightness: float, chroma: float, hue: float) -> str:
    """In this colour space, equal lightness looks equally light at every hue."""
    a, b = chroma * math.cos(math.radians(hue)), chroma * math.sin(math.radians(hue))
    cones = [(lightness + p * a + q * b) ** 3 for p, q in _OKLAB_TO_CONES]
    linear = (min(max(sum(w * c for w, c in zip(row, cones, strict=True)), 0), 1) for row in _CONES_TO_RGB)
    encoded = (12.92 * v if v < 0.0031308 else 1.055 * v ** (1 / 2.4) - 0.055 for v in linear)
    return "#" + "".join(f"{round(255 * v):02x}" for v in encoded)


def channels(colour: str) -> str:
    return ",".join(str(int(colour[i : i + 2], 16)) for i in (1, 3, 5))


def choose_palette(rng: Random, *, dark: bool, tonal: bool, neutral: bool) -> Palette:
    """`tonal` is Material 3's scheme, and `neutral` suits a kit that keeps its own greys."""
    between = rng.uniform
    hue = between(240, 300) if rng.random() < 0.35 else between(0, 360)
    chroma = between(0.07, 0.15) if tonal else between(0.12, 0.22)
    tint = 0.0 if neutral else between(0.006, 0.025) if tonal else rng.choice((0, 0, 0.004, 0.012, 0.03))
    ground = hue if tonal or rng.random() < 0.6 else between(0, 360)

    def grey(lightness: float) -> str:
        return oklch(lightness, tint if lightness > 0.05 else 0, ground)

    if dark:
        back = rng.choice((0, 0.16, 0.19, 0.22)) if neutral or tonal else rng.choice((0, 0.17, 0.22, 0.29))
        level = max(back, 0.17)
        if not neutral and rng.random() < 0.15:
            tint = between(0.04, 0.09)
        pale = tonal or (not neutral and rng.random() < 0.4)
        accent = oklch(between(0.76, 0.86) if pale else between(0.62, 0.68), chroma, hue)
        colours = {
            "bg": grey(back), "surface": grey(level + between(0.04, 0.07)), "fill": grey(level + 0.13),
            "line": grey(level + between(0.13, 0.2)), "outline": grey(between(0.56, 0.66)),
            "text": oklch(between(0.9, 1), tint / 3, ground), "text2": grey(between(0.68, 0.8)),
            "on-accent": oklch(0.24, 0.05, hue) if pale else "#ffffff",
            "tonal": oklch(level + 0.21, chroma / 2, hue), "on-tonal": oklch(0.92, 0.04, hue),
            "error": oklch(between(0.67, 0.78), 0.17, 25), "error-bg": oklch(0.33, 0.1, 25),
            "success": oklch(0.76, 0.17, 150), "success-bg": oklch(0.33, 0.07, 150),
            "info": oklch(0.78, 0.11, 245), "info-bg": oklch(0.33, 0.07, 250),
        }  # fmt: skip
    else:
        white = not tonal and rng.random() < 0.45
        back = between(0.975, 0.99) if tonal else between(0.95, 0.975)
        accent = oklch(between(0.42, 0.52) if tonal else between(0.48, 0.66), chroma, hue)
        if not neutral and not tonal and rng.random() < 0.06:
            accent = grey(0.22)
        colours = {
            "bg": "#ffffff" if white else grey(back),
            "surface": grey(between(0.94, 0.965)) if tonal or (white and not neutral) else "#ffffff",
            "fill": grey(between(0.9, 0.93)), "line": grey(between(0.85, 0.92)),
            "outline": grey(between(0.55, 0.75)), "text": grey(between(0.1, 0.32)),
            "text2": grey(between(0.42, 0.62)), "on-accent": "#ffffff",
            "tonal": oklch(between(0.86, 0.9), chroma / 2.6, hue), "on-tonal": oklch(0.3, 0.08, hue),
            "error": oklch(between(0.5, 0.62), 0.21, 27), "error-bg": oklch(0.93, 0.04, 22),
            "success": oklch(0.55, 0.15, 150), "success-bg": oklch(0.94, 0.05, 150),
            "info": oklch(0.48, 0.14, 250), "info-bg": oklch(0.94, 0.03, 245),
        }  # fmt: skip
    deep = between(0.4, 0.58)
    return colours | {
        "accent": accent,
        "deep": oklch(deep, chroma, hue),
        "deep2": oklch(deep - 0.05, chroma, hue + between(-60, 60)),
    }
