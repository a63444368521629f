"""Contact sheets with the truth drawn on the screens, for checking it by eye."""

from collections.abc import Sequence
from pathlib import Path
from typing import get_args

from PIL import Image, ImageDraw

from training.render.style.palette import oklch
from training.render.truth import Element, Kind, Truth

_CELL = 400, 860
_COLOURS = {kind: oklch(0.62, 0.25, 137 * index + 25) for index, kind in enumerate(get_args(Kind))}


def contact_sheet(folder: Path, truths: Sequence[Truth], columns: int = 4) -> Image.Image:
    width, height = _CELL
    sheet = Image.new("RGB", (columns * width, -(-len(truths) // columns) * height), "grey")
    for index, truth in enumerate(truths):
        sheet.paste(_marked(folder, truth), (index % columns * width, index // columns * height))
    return sheet


def _marked(folder: Path, truth: Truth) -> Image.Image:
    with Image.open(folder / truth.image) as file:
        image = file.convert("RGB")
    image.thumbnail((_CELL[0] - 6, _CELL[1] - 6))
    scale = image.width / truth.size[0]
    pen = ImageDraw.Draw(image, "RGBA")
    for element in truth.elements:
        colour = _COLOURS[element.kind] + ("60" if element.covered else "ff")
        box = element.bounds.scaled(scale, scale)
        for shape in (box, *(line.bounds.scaled(scale, scale) for line in element.lines)):
            pen.rectangle(shape, outline=colour)
        pen.text((box.x1, box.y1 - 10), _states(element), fill=colour)
    return image


def _states(element: Element) -> str:
    states = {
        "on": element.checked,
        "off": element.checked is False,
        "selected": element.selected,
        "disabled": element.enabled is False,
        "hint": element.placeholder,
        "error": element.role == "error",
        "cut": element.cut,
    }
    return " ".join(name for name, holds in states.items() if holds)
