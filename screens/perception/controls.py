"""The button, field, tab or row around a label, where the pixels draw one. All boxes are the canvas's."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from screens.geometry import Box
from screens.perception.canvas import MAX_CONTROL, Canvas, Surface
from screens.perception.color import color_name, contrast, distance, ink_and_background, median, surround
from screens.perception.elements import Element
from screens.perception.regions import BoxIndex, crop, grown
from vga_common.work import interruptible

_FIELD_HEIGHT = 46
_NEUTRAL = ("white", "gray", "black")


def framed(canvas: Canvas, elements: Sequence[Element]) -> list[Element]:
    index = BoxIndex(element.content for element in elements)
    rules = BoxIndex(_underlines(canvas))
    result = []
    for element in interruptible(elements):
        if element.kind == "text":
            surface = canvas.surface_around(element.content)
            if surface and surface.shape and surface.box.height <= MAX_CONTROL:
                company = [elements[i] for i in index.inside(surface.box) if elements[i] is not element]
                element = _on_surface(canvas, element, surface, company)
            if element.kind == "text":
                element = _selected_tab(canvas, element) or _underlined(canvas, element, rules) or element
        result.append(element)
    # Fields stand apart from each other; boxes that touch are the rows of a list.
    fields = BoxIndex(element.box for element in result if element.kind == "field" and element.shape)
    listed = {
        i for box in fields.boxes if len(touching := fields.overlapping(grown(box, 4))) > 2 for i in touching
    }
    rows = {fields.boxes[i] for i in listed}
    return [replace(e, kind="text", shape="", color=e.ink) if e.box in rows and e.text else e for e in result]


def _on_surface(canvas: Canvas, label: Element, surface: Surface, company: list[Element]) -> Element:
    box, text = surface.box, label.content
    words = [other.content for other in company if len(other.text) > 1]
    if (
        any(other.intersect(text._replace(y1=box.y1, y2=box.y2)).area == 0 for other in words)
        or len(words) > 1
    ):
        return label  # A bar of tabs or buttons: nothing shows where one ends.
    if box.height < text.height + 6:
        return label
    fill = color_name(surface.color)
    centred = abs(text.center[0] - box.center[0]) < max(0.07 * box.width, 8) + (22 if company else 0)
    wide = box.width > canvas.size[0] - 8
    if wide and (words or company or not centred or box.y1 < 0.25 * min(canvas.size) or fill in _NEUTRAL):
        return replace(label, box=box) if box.y1 > 0.15 * min(canvas.size) else label
    if words:
        return replace(label, box=box)
    if not centred and box.width > 150 and box.height < 85 and text.x1 - box.x1 < 80 and fill in _NEUTRAL:
        return replace(label, box=box, kind="field", shape=surface.shape, color=fill)
    filled = (
        fill not in _NEUTRAL or distance(surface.color, surround(crop(canvas.pixels, grown(box, 7)))) > 12
    )
    return replace(label, box=box, kind="button", shape=surface.shape, color=fill if filled else label.ink)


def _underlined(canvas: Canvas, label: Element, rules: BoxIndex) -> Element | None:
    text = label.content
    for i in rules.overlapping(Box(text.x1, text.y2 + 2, text.x2, text.y2 + 21)):
        rule = rules.boxes[i]
        # A link's underline hugs its text and ends with it.
        roomy = rule.x2 > text.x2 + 20 or (rule.x2 > text.x2 and rule.y1 - text.y2 > 7)
        under = -3 <= text.x1 - rule.x1 < 60 and rule.y1 >= text.y2 and roomy
        # A list's divider is faint and spans the screen; its text is packed more tightly than a field's.
        divider = rule.width > 0.9 * canvas.size[0] and (
            _strength(canvas, rule) < 50 or rule.y1 - text.y2 < 8
        )
        if under and not divider and len(label.lines) == 1:
            return replace(label, box=Box(rule.x1, max(text.y1 - 10, 0), rule.x2, rule.y2), kind="field")
    return None


def _selected_tab(canvas: Canvas, label: Element) -> Element | None:
    """Its indicator is a bar a few pixels thick, centred under the label."""
    text, (x, y) = label.content, label.content.center
    strip = crop(canvas.pixels, Box(0, text.y2 + 6, canvas.size[0], text.y2 + 40))
    if len(strip) < 12:
        return None
    marked = contrast(strip[:, x : x + 1], strip[0, x].astype("float32"))[:, 0] > 50
    start = int(marked.argmax())
    if start < 2 or not marked[start : start + 3].all() or start + 3 > len(strip):
        return None
    color = strip[start + 1, x].astype("float32")
    breaks = np.flatnonzero(np.r_[True, contrast(strip[start + 1 : start + 2], color)[0] > 45, True]) - 1
    x1, x2 = int(breaks[breaks < x].max()) + 1, int(breaks[breaks > x].min())
    below = strip[min(start + 9, len(strip) - 1), x].astype("float32")
    # The page under the tab bar may have the indicator's colour, but then it has it on both sides too.
    thin = distance(below, color) > 30 or (contrast(strip[-1:], color) < 30).mean() > 0.9
    if thin and abs((x1 + x2) / 2 - x) < 10 and text.width - 8 < x2 - x1 < 0.55 * canvas.size[0]:
        bottom = text.y2 + start + 10
        return replace(
            label,
            box=Box.around((text, Box(x1, 2 * y - bottom, x2, bottom))).clipped(canvas.size),
            selected=True,
        )
    return None


def _underlines(canvas: Canvas) -> Iterator[Box]:
    """Free-standing strokes with the same colour above and below: not the side of a box."""
    for rule in canvas.rules:
        if (
            rule.height > 8
            or not 90 < rule.width < canvas.size[0] - 12
            or not 20 < rule.y1 < canvas.size[1] - 12
        ):
            continue
        ends = [Box(x - 8, y, x + 8, y + 6) for x in (rule.x1, rule.x2) for y in (rule.y1 - 12, rule.y2 + 6)]
        sides = [crop(canvas.gradient, end).max(initial=0) > 14 for end in ends]
        above, below = (median(canvas.pixels[y, rule.x1 : rule.x2]) for y in (rule.y1 - 2, rule.y2 + 1))
        if not (all(sides[::2]) or all(sides[1::2])) and distance(above, below) < 16:
            yield rule


def _strength(canvas: Canvas, rule: Box) -> float:
    return float(crop(canvas.gradient, rule).max(axis=0).mean())


def empty_fields(canvas: Canvas, elements: Sequence[Element]) -> list[Element]:
    taken = BoxIndex(
        e.box if e.kind in ("field", "button") else e.content for e in elements if e.kind != "icon"
    )
    found = []
    for surface in interruptible(canvas.surfaces(3000)):
        box, fill = surface.box, color_name(surface.color)
        sized = (
            120 < box.width < canvas.size[0] - 12
            and 32 < box.height < 85
            and box.x1 > 2
            and box.x2 < canvas.size[0] - 2
        )
        if sized and surface.shape and fill in _NEUTRAL and not taken.overlapping(grown(box, -2)):
            taken.add(box)
            found.append(Element(box, box, "field", color=fill, background=fill, shape=surface.shape))
    for rule in _underlines(canvas):
        box = Box(rule.x1, max(rule.y2 - _FIELD_HEIGHT, 0), rule.x2, rule.y2)
        # A divider is fainter, or runs to the screen's edge.
        strong = _strength(canvas, rule) > 60 and rule.height <= 6
        inset = rule.x1 > 4 and rule.x2 < canvas.size[0] - 4 and rule.width > 110
        blank = crop(canvas.edges, Box(box.x1, box.y1 + 8, box.x2, rule.y1 - 2)).mean() < 0.04
        if (
            strong
            and inset
            and blank
            and not taken.overlapping(Box(box.x1 - 30, box.y1 + 10, box.x2 + 30, box.y2 + 8))
        ):
            taken.add(box)
            found.append(Element(box, box, "field"))
    return found


def sliders(canvas: Canvas, boxes: Sequence[Box]) -> list[Element]:
    inks = (color_name(ink_and_background(canvas.pixels, box)[0]) for box in boxes)
    return [Element(box, box, "slider", color=ink, ink=ink) for box, ink in zip(boxes, inks, strict=True)]
