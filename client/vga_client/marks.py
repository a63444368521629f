"""Draws on a reduced copy of a screenshot. All places are in the pixels of the full screenshot."""

import io
from collections.abc import Iterable, Sequence

from PIL import Image, ImageDraw, ImageFont, ImageOps

from .drivers.base import Point
from .redaction import Bounds
from .replies import Element

_TARGET, _OTHER, _COVERED = "#f0186e", "#2563eb", "#828282"
# A glyph may reach past its box, and JPEG leaves a trace of it up to a block away.
_COVER_MARGIN = 8


def reduced(image: bytes, side: int) -> bytes:
    """An upright JPEG whose shorter side is at most `side`."""
    # Some devices print a warning before the PNG.
    start = max(image.find(b"\x89PNG\r\n", 0, 1000), 0)
    opened = ImageOps.exif_transpose(Image.open(io.BytesIO(image[start:]))).convert("RGBA")
    picture = Image.alpha_composite(Image.new("RGBA", opened.size, "white"), opened).convert("RGB")
    scale = min(side / min(picture.size), 1)
    return _jpeg(picture.resize((round(picture.width * scale), round(picture.height * scale))))


def marked(
    image: bytes,
    width: int,
    *,
    hidden: Iterable[Bounds] = (),
    boxes: Sequence[Bounds] = (),
    path: Sequence[Point] = (),
    numbered: Sequence[Element] = (),
) -> bytes:
    """`image` is from `reduced`, and `width` is the full screenshot's. What is hidden is painted black."""
    picture = Image.open(io.BytesIO(image))
    pen, scale = ImageDraw.Draw(picture), picture.width / width

    def frame(box: Bounds, margin: int) -> tuple[float, float, float, float]:
        x1, y1, x2, y2 = (value * scale for value in box)
        return x1 - margin, y1 - margin, x2 + margin, y2 + margin

    for box in hidden:
        pen.rectangle(frame(box, _COVER_MARGIN), "black")
    for index, box in reversed(list(enumerate(boxes))):
        pen.rectangle(frame(box, 6), outline="white", width=5)
        pen.rectangle(frame(box, 5), outline=_OTHER if index else _TARGET, width=3)
    if points := [(x * scale, y * scale) for x, y in path]:
        pen.line(points, _TARGET, 4)
        # A ring, since a dot would hide a small target.
        pen.circle(points[0], 12, outline=_TARGET, width=4)
    font = ImageFont.load_default(15)
    for element in numbered:
        color = _COVERED if element.covered else _OTHER if element.kind == "text" else _TARGET
        left, top, _, _ = outline = frame(element.bounds, 1)
        corner = max(left, 0) + 1, max(top - 16, 0)
        pen.rectangle(outline, outline=color, width=2)
        pen.rectangle(pen.textbbox(corner, str(element.id), font, stroke_width=2), color)
        pen.text(corner, str(element.id), "white", font)
    return _jpeg(picture)


def _jpeg(picture: Image.Image) -> bytes:
    buffer = io.BytesIO()
    picture.save(buffer, "JPEG", quality=85)
    return buffer.getvalue()
