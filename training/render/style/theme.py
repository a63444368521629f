"""Everything about one screen's appearance that is not its content."""

from dataclasses import dataclass
from random import Random
from typing import Literal

from training.render.kits import Kit
from training.render.style import fonts
from training.render.style.icons import SETS
from training.render.style.palette import Palette, choose_palette
from training.render.style.shapes import choose_shapes, choose_variants

# Sizes in CSS pixels.
_PHONES = {
    "ios": ((375, 667), (375, 812), (390, 844), (393, 852), (402, 874), (414, 896), (430, 932)),
    "android": (
        (360, 640),
        (360, 740),
        (360, 800),
        (384, 832),
        (393, 852),
        (412, 732),
        (412, 892),
        (412, 916),
    ),
}
_TABLETS = ((768, 1024), (800, 1280), (600, 960), (1024, 768), (1280, 800))


@dataclass(frozen=True)
class Theme:
    kit: Kit
    look: str
    platform: Literal["android", "ios"]
    language: str
    dark: bool
    width: int
    height: int
    pixel_ratio: float
    quality: int
    """The screenshot's JPEG quality."""
    font: str
    font_size: float
    icons: str
    filled_icons: bool
    bar: str
    """The app bar's colour: plain, surface, deep or gradient."""
    wash: bool
    """The background is a gradient."""
    palette: Palette
    variants: dict[str, str]
    shapes: dict[str, str]

    @property
    def rtl(self) -> bool:
        return self.language == "ar"

    @property
    def ios(self) -> bool:
        return self.platform == "ios"


def choose_theme(rng: Random, kit: Kit, language: str) -> Theme:
    look = rng.choice(kit.looks)
    ios = look == "ios" or (look != "material" and rng.random() < 0.4)
    platform: Literal["android", "ios"] = "ios" if ios else "android"
    width, height = rng.choice(_PHONES[platform])
    ratio = rng.choice((1.25, 1.5, 1.5, 1.75, 2, 2, 2, 2.5))
    if (shape := rng.random()) < 0.03:
        width, height = height, width
    elif shape < 0.06:
        (width, height), ratio = rng.choice(_TABLETS), rng.choice((1, 1.25, 1.5))
    dark = rng.random() < 0.36
    manner = look if look in ("ios", "material") else "free"
    variants = choose_variants(rng, manner) | kit.variants
    native = ["framework7", "ionicons"] if ios else [name for name in SETS if name.startswith("material")]
    tonal = kit.tonal and look != "ios" and rng.random() < (0.85 if look == "material" else 0.2)
    coloured = kit.coloured_bars and rng.random() < (0.1 if ios or tonal else 0.45)
    return Theme(
        kit=kit,
        look=look,
        platform=platform,
        language=language,
        dark=dark,
        width=width,
        height=height,
        pixel_ratio=ratio,
        quality=rng.choice((70, 80, 88, 92, 95)),
        font=fonts.choose_stack(rng, language, ios=ios),
        font_size=round(rng.choice((14, 15, 15, 16, 16, 16, 17, 17, 19)) + rng.uniform(-0.4, 0.4), 1),
        icons=rng.choice(native if rng.random() < 0.6 else list(SETS)),
        filled_icons=rng.random() < 0.35,
        bar=rng.choice(("deep", "deep", "gradient") if coloured else ("plain", "plain", "surface")),
        wash=kit.name == "procedural" and rng.random() < 0.12,
        palette=choose_palette(rng, dark=dark, tonal=tonal, neutral=not kit.tonal),
        variants=variants,
        shapes=choose_shapes(rng, manner, variants) | kit.shapes,
    )
