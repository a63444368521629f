"""One self-contained HTML page: tables, then screens with boxes drawn on them."""

import base64
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any, Literal, NamedTuple

import jinja2
import rich.table
from PIL import Image

from screens.geometry import Box, Size
from screens.image import decode
from vga_common.errors import InputError

MAX_CARDS = 300
"""Beyond this a page is too heavy to open, and nobody reads on."""
_FIGURE = re.compile(r"(?:[\d\W]|\b(?:to|of)\b){1,40}")  # Such as "85.0 (71-92) of 40".


class Mark(NamedTuple):
    box: Box
    tone: Literal["right", "wrong", "neutral"] = "neutral"
    """Green, red or blue."""
    label: str = ""
    """Shown on hover."""
    point: tuple[int, int] | None = None


@dataclass(frozen=True)
class Card:
    image: Path
    title: str
    facts: Sequence[tuple[str, str]] = ()
    marks: Sequence[Mark] = ()


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]

    def for_terminal(self, **style: Any) -> rich.table.Table:
        drawn = rich.table.Table(*self.header, show_header=bool(self.header), **style)
        for row in self.rows:
            drawn.add_row(*row)
        return drawn


class _Thumbnail(NamedTuple):
    number: int
    size: Size
    """The size of the upright original, in whose pixels marks are measured."""
    jpeg: str


def write_page(
    path: Path, title: str, cards: Sequence[Card], *, heading: str, tables: Sequence[Table] = ()
) -> None:
    """`heading` stands above the cards. Every string is shown as text."""
    shown = cards[:MAX_CARDS]
    images = dict.fromkeys(card.image for card in shown)
    thumbnails = {image: _thumbnail(number, image) for number, image in enumerate(images)}
    source = files("training.common").joinpath("gallery.html").read_text(encoding="utf-8")
    template = jinja2.Template(source, autoescape=True, undefined=jinja2.StrictUndefined)
    template.globals["is_figure"] = lambda cell: _FIGURE.fullmatch(str(cell))
    page = template.render(
        title=title, tables=tables, heading=heading, cards=shown, total=len(cards), thumbnails=thumbnails
    )
    path.write_text(page, encoding="utf-8", errors="replace")


def _thumbnail(number: int, path: Path) -> _Thumbnail | None:
    try:
        shot = decode(path.read_bytes())
    except InputError:
        return None
    image = Image.fromarray(shot.pixels)
    image.thumbnail((540, 4000), reducing_gap=1.0)
    file = io.BytesIO()
    image.save(file, "JPEG", quality=70)
    return _Thumbnail(number, shot.size, base64.b64encode(file.getvalue()).decode())
