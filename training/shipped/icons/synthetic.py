"""Icons drawn as apps draw them, and cropped as the detector crops them."""

import random
import string
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from screens.geometry import Box
from screens.image import Pixels
from screens.perception.icons import patch
from screens.perception.regions import Mask, resized
from training.shipped.icons.fonts import Glyph

Color = tuple[int, int, int]

_CONTROLS = ("switch", "checkbox", "radio")
# Most Android apps use Google's set; Phosphor has five weights of everything.
_FAMILY_WEIGHTS = {"mat": 5.0, "mdi": 1.2, "ion": 2.0, "ph": 0.5}


class Painter:
    def __init__(
        self, glyphs: dict[str, list[Glyph]], text_fonts: list[Path], backdrops: list[Pixels], seed: int
    ) -> None:
        self._glyphs = glyphs
        self._weights = {
            name: np.cumsum([_FAMILY_WEIGHTS.get(g.family, 1.0) for g in found]).tolist()
            for name, found in glyphs.items()
        }
        self._text_fonts = text_fonts
        self._backdrops = backdrops
        self._random = random.Random(seed)

    def sample(self, name: str) -> NDArray[np.uint8]:
        """One training patch of the class."""
        rand = self._random
        paper, ink = self._colors()
        if name.startswith("switch") and rand.random() < 0.85:
            image = self._switch(name == "switch on", paper)
        else:
            mask = self._mask(name)
            plain = name.startswith(_CONTROLS) or name in ("none", "letter", "system back", "stop")
            if not plain and rand.random() < 0.2:
                mask = self._framed(mask, round_only=name == "check mark")
            image = _blend(np.full((*mask.shape, 3), paper, np.uint8), ink, mask)
        height, width = image.shape[:2]
        scale = rand.uniform(14, 56) / max(height, width)
        size = max(round(width * scale * rand.uniform(0.92, 1.08)), 2), max(round(height * scale), 2)
        image = resized(
            cv2.copyMakeBorder(image, 12, 12, 12, 12, cv2.BORDER_CONSTANT, value=paper),
            _with_margin(size, (width, height)),
        )
        x, y = (image.shape[1] - size[0]) // 2, (image.shape[0] - size[1]) // 2
        if rand.random() < 0.15:
            image = cv2.addWeighted(
                image, 0.8, self._backdrop(image.shape[1], image.shape[0]), rand.uniform(0.05, 0.3), 0
            )
        if rand.random() < 0.6:
            image = cv2.imdecode(
                cv2.imencode(".jpg", image, (cv2.IMWRITE_JPEG_QUALITY, rand.randint(55, 95)))[1], 1
            )
        left, top, right, bottom = (rand.choice((0, 0, 0, 1, 1, 2)) for _ in range(4))
        return patch(image, Box(x - left, y - top, x + size[0] + right, y + size[1] + bottom))

    def _colors(self) -> tuple[Color, Color]:
        while True:
            paper, ink = self._color(0.7), self._color(0.6)
            if abs(sum(paper) - sum(ink)) > 150:
                return paper, ink

    def _color(self, gray_share: float) -> Color:
        rand = self._random
        if rand.random() < gray_share:
            return (rand.choice((255, 250, rand.randrange(256), rand.randrange(60))),) * 3
        red, green, blue = rand.sample((rand.randrange(90), rand.randrange(256), rand.randrange(150, 256)), 3)
        return red, green, blue

    def _backdrop(self, width: int, height: int) -> Pixels:
        source = self._random.choice(self._backdrops)
        x, y = (self._random.randrange(max(side - 64, 1)) for side in source.shape[1::-1])
        return resized(source[y : y + 64, x : x + 64], (width, height))

    def _mask(self, name: str) -> Mask:
        rand = self._random
        if name == "letter":
            chars = rand.choices(string.ascii_letters + string.digits * 3, k=rand.choice((1, 1, 1, 2, 3)))
            return _render(rand.choice(self._text_fonts), "".join(chars))
        if name == "none":
            return self._scrap()
        if name == "system back":
            mask = np.zeros((64, 64), np.uint8)
            corners = np.array([(6, 32), (rand.randint(50, 56), 4), (54, 60)])
            corners[2, 0] = corners[1, 0]
            cv2.polylines(mask, [corners], True, 255, rand.randint(4, 8), cv2.LINE_AA)
            return _tight(cv2.fillPoly(mask, [corners], 255) if rand.random() < 0.4 else mask)
        glyph = rand.choices(self._glyphs[name], cum_weights=self._weights[name])[0]
        mask = _render(glyph.font, glyph.char)
        change = rand.random()
        if change < 0.15:
            mask = cv2.dilate(np.pad(mask, 2), np.ones((3, 3), np.uint8))
        elif (
            change < 0.35
            and (thin := cv2.erode(np.pad(mask, 2), np.ones((3, 3), np.uint8))).sum() > 0.4 * mask.sum()
        ):
            mask = thin
        elif change < 0.42 and mask.mean() > 130 and not name.startswith(_CONTROLS):
            mask = cv2.morphologyEx(np.pad(mask, 3), cv2.MORPH_GRADIENT, np.ones((4, 4), np.uint8))
        if (
            name in ("search", "phone", "chat", "tag", "key", "wrench", "refresh", "cart", "attachment")
            and rand.random() < 0.25
        ):
            mask = mask[:, ::-1]
        return _tight(mask)

    def _framed(self, mask: Mask, round_only: bool) -> Mask:
        """On a disc or a tile, or in a ring or a frame."""
        rand = self._random
        side = round(max(mask.shape) * rand.uniform(1.45, 2.3))
        frame = Image.new("L", (side, side))
        radius = side // 2 if round_only or rand.random() < 0.7 else rand.randint(0, side // 4)
        filled = rand.random() < 0.65
        ImageDraw.Draw(frame).rounded_rectangle(
            (0, 0, side - 1, side - 1), radius, 255 if filled else 0, 255, rand.randint(3, 8)
        )
        out = np.array(frame)
        y, x = (side - mask.shape[0]) // 2, (side - mask.shape[1]) // 2
        inner = out[y : y + mask.shape[0], x : x + mask.shape[1]]
        inner[:] = cv2.absdiff(inner, np.ascontiguousarray(mask))
        return out

    def _scrap(self) -> Mask:
        """A dot, a dash, or the corner or end of a border."""
        rand = self._random
        image = Image.new("L", (200, 200))
        if rand.random() < 0.2:
            ImageDraw.Draw(image).ellipse((0, 0, 60, 60), 255)
            return _tight(np.array(image))
        ImageDraw.Draw(image).rounded_rectangle(
            (0, 0, 190, rand.randint(60, 190)), rand.randint(0, 50), None, 255, rand.randint(2, 6)
        )
        return _tight(
            np.rot90(np.array(image)[: rand.randint(20, 200), : rand.randint(4, 60)], rand.randrange(4))
        )

    def _switch(self, on: bool, paper: Color) -> Pixels:
        """Material's thumb on a thinner track, or a thumb inside a pill as on iOS and Material 3."""
        rand = self._random
        gray = (rand.randint(110, 235),) * 3
        accent = self._color(0.08) if on else gray
        width, inset = rand.randint(78, 100), rand.random() < 0.4
        image = Image.new("RGB", (width, 48), paper)
        draw = ImageDraw.Draw(image)
        x = width - 48 if on else 0
        if inset:
            draw.rounded_rectangle(
                (0, 0, width - 1, 47), 24, accent, None if on else (rand.randint(100, 220),) * 3, 3
            )
            gap = rand.randint(2, 7 if on else 12)
            draw.ellipse(
                (x + gap, gap, x + 47 - gap, 47 - gap),
                (255,) * 3 if gap < 8 else (rand.randint(60, 130),) * 3,
            )
        else:
            share, gap = rand.uniform(0.3, 0.6), rand.randint(6, 11)
            track = tuple(
                round(a * share + p * (1 - share))
                for a, p in zip(accent if on else (128,) * 3, paper, strict=True)
            )
            draw.rounded_rectangle((6, gap, width - 7, 47 - gap), 18, track)
            thumb = accent if on else (rand.randint(185, 250),) * 3
            draw.ellipse((x, 0, x + 47, 47), thumb, None if on else (rand.randint(170, 225),) * 3, 2)
        return np.array(image)


def _with_margin(size: tuple[int, int], original: tuple[int, int]) -> tuple[int, int]:
    return round(size[0] * (original[0] + 24) / original[0]), round(
        size[1] * (original[1] + 24) / original[1]
    )


def _blend(image: Pixels, ink: Color, mask: Mask) -> Pixels:
    share = mask[..., None] / np.float32(255)
    return (image * (1 - share) + np.array(ink, np.float32) * share).astype(np.uint8)


def _tight(mask: Mask) -> Mask:
    x, y, width, height = cv2.boundingRect((mask > 40).astype(np.uint8))
    return np.ascontiguousarray(mask[y : y + height, x : x + width]) if width else mask


@cache
def _font(path: Path) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(path, 64, layout_engine=ImageFont.Layout.BASIC)


@cache
def _render(font: Path, text: str) -> Mask:
    image = Image.new("L", (220, 110))
    ImageDraw.Draw(image).text((10, 10), text, 255, _font(font))
    return _tight(np.array(image))
