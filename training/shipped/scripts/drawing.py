"""Draws a line of text as the detector would cut it from a screen."""

import random
import re
import unicodedata
from collections import defaultdict
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from fontTools.ttLib import TTFont
from PIL import Image, ImageDraw, ImageFont, features

from screens.image import Pixels
from screens.perception.regions import resized
from screens.perception.text.scripts.spelling import RIGHT_TO_LEFT
from training.shipped.icons.fonts import find_glyphs
from training.shipped.scripts.texts import LANGUAGES
from vga_common.errors import InputError

_EM = 40
_BASELINE = 2 * _EM
_FILE = re.compile(rf"(.+?)-({'|'.join(LANGUAGES)})-([3-7]00)-(normal|italic)\.woff")
# Android's own fonts, and the nearest open one to iOS's, are drawn as often as all others together.
_SYSTEM = ("roboto", "inter", "noto-sans-kr", "noto-naskh-arabic", "noto-sans-devanagari")


class Painter:
    def __init__(self, fonts: Path) -> None:
        if not features.check("raqm"):
            raise InputError("Pillow cannot shape Arabic or Devanagari here. Install libfribidi.")
        # A Fontsource package has one file for each script, weight and style.
        self._files: dict[str, list[Path]] = defaultdict(list)
        for path in sorted(fonts.rglob("*.woff")):
            if match := _FILE.fullmatch(path.name):
                self._files[match[2]].append(path)
        if missing := [writing for writing in LANGUAGES if not self._files[writing]]:
            raise InputError(f"No Fontsource package under {fonts} has {', '.join(missing)}.")
        self._icons = [glyph for glyphs in find_glyphs(fonts).values() for glyph in glyphs]

    def line(self, shown: str, writing: str, rng: random.Random) -> Pixels | None:
        """`shown` runs from left to right. Gives None when the chosen fonts lack one of its characters."""
        own = rng.choices(self._files[writing], _chances(tuple(self._files[writing])))[0]
        weight = own.name.split("-")[-2]
        latin = own.with_name(re.sub(f"-{writing}-(?=\\d)", "-latin-", own.name))
        if writing not in ("latin", "cyrillic", "greek") and rng.random() < 0.7:
            alike = tuple(path for path in self._files["latin"] if f"-{weight}-normal" in path.name)
            latin = rng.choices(alike, _chances(alike))[0]
        spare = [
            latin.with_name(latin.name.replace("-latin-", f"-{part}-"))
            for part in ("latin-ext", "vietnamese")
        ]
        fonts = [latin, own, *spare, own.with_name(own.name.replace("-cyrillic-", "-cyrillic-ext-"))]
        pieces = _pieces(shown, [path for path in fonts if path.exists()], writing, rng)
        if pieces is None:
            return None
        ink = Image.new("L", (_EM * (len(shown) * 3 // 2 + 6), 4 * _EM))
        draw, x = ImageDraw.Draw(ink), 2.5 * _EM
        for text, path, advance in pieces:
            if path:
                backward = bool(re.match(f"[{RIGHT_TO_LEFT}]", text))
                text, direction = (text[::-1], "rtl") if backward else (text, "ltr")
                draw.text((x, _BASELINE), text, 255, _font(path), "ls", direction=direction)
                x += _font(path).getlength(text, direction=direction)
            x += advance
        return self._cut(ink, rng, alone=len(shown) < 3)

    def icons(self, rng: random.Random) -> Pixels | None:
        """One icon or a row of them, which the detector often takes for text."""
        ink = Image.new("L", (14 * _EM, 4 * _EM))
        step = rng.uniform(1, 1.8) * _EM
        for i in range(rng.choice((1, 1, 1, 2, 3, 4))):
            self._icon(ink, 2.5 * _EM + i * step, "l", rng)
        return self._cut(ink, rng, alone=True)

    def _icon(self, ink: Image.Image, x: float, side: str, rng: random.Random) -> None:
        glyph = rng.choice(self._icons)
        font = _font(glyph.font, rng.choice((32, 40, 48)))
        ImageDraw.Draw(ink).text((x, _BASELINE - 0.35 * _EM), glyph.char, 255, font, side + "m")

    def _cut(self, ink: Image.Image, rng: random.Random, *, alone: bool) -> Pixels | None:
        if not (found := ink.getbbox()):
            return None
        x1, y1, x2, y2 = found
        margin = rng.uniform(0.04, 0.35) if alone else rng.uniform(0.12, 0.45)
        left, top, right, bottom = (max(margin + rng.uniform(-0.13, 0.13), 0) * _EM for _ in range(4))
        slack = max(0.75 * _EM - (y2 - y1), 0) / 2
        left, top, right, bottom = left + 2, top + slack, right + 2, bottom + slack
        draw, clutter = ImageDraw.Draw(ink), rng.random()
        gap, reach = rng.uniform(0.12, 0.6) * _EM, rng.choice((rng.uniform(0.1, 0.4), 1.2)) * _EM
        if clutter < 0.06:
            self._icon(ink, x1 - gap, "r", rng)
            left = gap + reach
        elif clutter < 0.12:
            self._icon(ink, x2 + gap, "l", rng)
            right = gap + reach
        elif clutter < 0.22:  # The lines above and below reach into the box.
            line = ink.crop(found).transpose(Image.Transpose.FLIP_LEFT_RIGHT)
            ink.paste(line, (x1, round(rng.choice((y2 + gap / 2, y1 - gap / 2 - line.height)))))
        elif clutter < 0.25:
            y = rng.choice((_BASELINE + 5, y2 + gap / 2, y1 - gap / 2))
            draw.line((0, y, ink.width, y), rng.randint(60, 255), rng.randint(1, 3))
        elif clutter < 0.27:  # The label of an outlined field sits in a gap of its border.
            for ends in ((0, x1 - 0.25 * _EM), (x2 + 0.25 * _EM, ink.width)):
                draw.line([(x, _BASELINE - 0.35 * _EM) for x in ends], 200, 3)
            left, right = left + 6, right + 6
        elif clutter < 0.285:  # A text cursor.
            draw.line((x2 + 3, _BASELINE - _EM, x2 + 3, _BASELINE + 0.3 * _EM), 255, 3)
        cut = ink.crop((round(x1 - left), round(y1 - top), round(x2 + right), round(y2 + bottom)))
        return _photographed(np.asarray(cut), rng)


def _pieces(
    shown: str, fonts: list[Path], writing: str, rng: random.Random
) -> list[tuple[str, Path | None, float]] | None:
    """Runs of one font and direction, each with the room that follows it."""
    spaced = writing in ("latin", "cyrillic", "korean") and rng.random() < 0.35
    tracking = rng.uniform(-0.02, 0.09) * _EM if spaced else 0
    space = rng.uniform(0.2, 0.32) * _EM + tracking
    pieces: list[tuple[str, Path | None, float]] = []
    for run in re.findall(rf"[{RIGHT_TO_LEFT}]+|[!-~]+|[\u0900-\u0e7f]+|[^\W!-~]+|.", shown):
        for text in run if spaced else [run]:
            if text == " ":
                pieces.append((text, None, space * (2 if rng.random() < 0.03 else 1)))
                continue
            if text == "..." and rng.random() < 0.5:
                text = "…"
            path = next((path for path in fonts if _characters(path).issuperset(map(ord, text))), None)
            if path is None or (writing != "arabic" and unicodedata.category(text[0])[0] == "M"):
                return None
            pieces.append((text, path, tracking))
    return pieces


def _photographed(ink: Pixels, rng: random.Random) -> Pixels:
    """In colour, at a screen's resolution, and compressed."""
    scale = rng.choice((1, 1, rng.uniform(0.6, 1), rng.uniform(0.35, 0.8)))
    stretch = rng.uniform(0.9, 1.12) if rng.random() < 0.8 else rng.uniform(0.8, 1.35)
    size = max(round(ink.shape[1] * scale * stretch), 4), max(round(ink.shape[0] * scale), 4)
    cover = (resized(ink, size)[..., None] / np.float32(255)) ** rng.uniform(0.7, 1.4)
    while True:
        paper, color = _color(rng), _color(rng)
        if abs((paper - color) @ (0.3, 0.59, 0.11)) > rng.choice((30, 70, 110)):
            break
    pixels: Pixels = (paper + cover * (color - paper)).astype(np.uint8)
    if rng.random() < 0.5:
        packed = cv2.imencode(".jpg", pixels, (cv2.IMWRITE_JPEG_QUALITY, rng.randint(45, 95)))[1]
        pixels = cv2.imdecode(packed, cv2.IMREAD_COLOR)
    return pixels


def _color(rng: random.Random) -> np.ndarray:
    gray = rng.choice((rng.uniform(235, 255), rng.uniform(0, 45), rng.uniform(0, 255)))
    tint = rng.choice((0, 12, 12, 110))
    return np.clip(np.array([gray + rng.uniform(-tint, tint) for _ in range(3)], np.float32), 0, 255)


@cache
def _chances(files: tuple[Path, ...]) -> list[float]:
    parts = [match.groups() for path in files if (match := _FILE.fullmatch(path.name))]
    system = [family in _SYSTEM for family, *_ in parts]
    return [
        (3 if weight == "400" else 1) * (0.08 if style == "italic" else 1) / system.count(usual)
        for usual, (_, _, weight, style) in zip(system, parts, strict=True)
    ]


@cache
def _font(path: Path, size: int = _EM) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(path, size)


@cache
def _characters(path: Path) -> frozenset[int]:
    with TTFont(path, lazy=True) as font:
        return frozenset(font.getBestCmap())
