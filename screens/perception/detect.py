"""A screen's elements, from its pixels and its text alone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from screens.geometry import Box, Size
from screens.image import Pixels
from screens.perception.canvas import Canvas
from screens.perception.color import color_name, ink_and_background
from screens.perception.controls import empty_fields, framed, sliders
from screens.perception.elements import Element, Layer
from screens.perception.layers import is_dark, keyboard_top, lit_panel, navigation_bar, status_bar_bottom
from screens.perception.marks import find_marks
from screens.perception.pictograms import pictograms
from screens.perception.text.lettering import paragraphs
from screens.perception.text.ocr import Line, reading_order
from vga_common.work import interruptible


@dataclass(frozen=True)
class Detection:
    elements: tuple[Element, ...]
    panel: Box | None
    """The dialog or drawer in front."""


def detect(pixels: Pixels, lines: Sequence[Line], within: Box | None = None) -> Detection:
    """`within` is the part of the screen that `lines` were read from."""
    size = pixels.shape[1], pixels.shape[0]
    canvas = Canvas(pixels)
    area = canvas.place(within or Box(0, 0, *size))
    labels = [_label(pixels, canvas, block) for block in interruptible(paragraphs(pixels, lines))]
    marks = find_marks(canvas, [canvas.place(line.box) for line in lines], area)
    elements = labels + pictograms(canvas, marks, labels) + sliders(canvas, marks.sliders)
    elements = framed(canvas, elements)
    elements += [field for field in empty_fields(canvas, elements) if field.box.share_inside(area) == 1]

    top = round(status_bar_bottom(lines, size) * canvas.scale)
    keyboard = round(keyboard_top(lines, size) * canvas.scale)
    navigation = navigation_bar(elements, canvas.size)
    # The bars are never dimmed, and may not have been read, so their usual places are left out.
    unit = min(canvas.size)
    panel = lit_panel(
        canvas, max(top, round(0.065 * unit)), min(keyboard, canvas.size[1] - round(0.12 * unit))
    )
    placed = []
    for element in interruptible(elements):
        x, y = element.content.center
        layer: Layer = "app"
        if y < top:
            layer = "status_bar"
        elif navigation and navigation.contains(x, y):
            layer = "navigation_bar"
            element = _navigation_button(element, canvas.size)
        elif y >= keyboard:
            layer = "keyboard"
        elif panel and not panel.contains(x, y) and is_dark(canvas, element.content):
            layer = "dimmed"
        content = (
            Box.around(line.box for line in element.lines)
            if element.lines
            else canvas.restore(element.content)
        )
        placed.append(
            replace(
                element,
                layer=layer,
                content=content,
                box=Box.around((canvas.restore(element.box), content))
                if element.box != element.content
                else content,
            )
        )
    return Detection(in_reading_order(placed), canvas.restore(panel) if panel else None)


def in_reading_order(elements: Sequence[Element]) -> tuple[Element, ...]:
    return tuple(
        elements[i] for i in reading_order([e.lines[0].box if e.lines else e.content for e in elements])
    )


def _label(pixels: Pixels, canvas: Canvas, lines: tuple[Line, ...]) -> Element:
    box = canvas.place(Box.around(line.box for line in lines))
    ink, background = map(color_name, ink_and_background(pixels, lines[0].box))
    text = " ".join(line.text for line in lines)
    return Element(
        box, box, "text", text, evidence="ocr", color=ink, ink=ink, background=background, lines=lines
    )


def _navigation_button(element: Element, size: Size) -> Element:
    """A ring and a square here are not a radio button and a checkbox."""
    axis = 1 if element.content.center[1] < size[1] - 0.135 * min(size) else 0
    if dict(element.names).get("system back", 0) > 0.3:
        name = "system back"
    elif abs(element.content.center[axis] - size[axis] / 2) < 0.03 * min(size):
        name = "system home"
    elif element.kind == "checkbox" or element.shape == "square":
        name = "recent apps"
    else:
        return element
    return replace(element, kind="icon", text="", lines=(), names=((name, 1.0),), checked=None)
