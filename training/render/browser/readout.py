"""Joins what Chromium measured with what the components are, which gives the truth."""

import math
import re
from dataclasses import dataclass

from pydantic import BaseModel

from screens.geometry import Box
from training.render.compose.node import Node
from training.render.style.theme import Theme
from training.render.truth import Cell, Element, Group, Line, Record

_Rect = tuple[float, float, float, float]
_DIRECTION_MARKS = re.compile("[\u061c\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069]")


class _Line(BaseModel):
    text: str
    box: _Rect


class _Element(BaseModel):
    key: int
    box: _Rect
    group: int | None
    layer: int
    words: str
    """All of its text, hidden parts too."""
    lines: list[_Line]
    icon: _Rect | None
    cut: bool
    covered: bool
    filled: bool = False
    caret: bool = False


class _Group(BaseModel):
    key: int
    parent: int | None
    box: _Rect


class Measured(BaseModel):
    """What measure.js returns."""

    elements: list[_Element]
    groups: list[_Group]
    strays: list[str]
    """Visible text and icons that belong to no element."""


@dataclass(frozen=True)
class Readout:
    elements: dict[int, Element]
    """By their nodes' keys, in the order of their ids."""
    groups: dict[int, Group]
    records: list[Record]
    layers: dict[int, int]


def read_out(page: Node, measured: Measured, theme: Theme) -> Readout:
    if measured.strays:
        raise RuntimeError(f"The {theme.kit.name} kit drew what no element owns: {measured.strays}")
    nodes = {node.key: node for node in page.walk()}
    elements = {m.key: _element(n, nodes[m.key], m, theme) for n, m in enumerate(measured.elements)}
    for key, element in elements.items():
        element.label, element.label_id = _label(nodes[key], element, elements)
    groups = _groups(nodes, measured, elements, theme)
    for seen in measured.elements:
        elements[seen.key].group = None if seen.group is None else groups[seen.group].id
    records = [
        Record(collection=nodes[key].collection, group=group.id, fields=cells)
        for key, group in groups.items()
        if (cells := _cells(nodes[key], elements))
    ]
    return Readout(elements, groups, records, {seen.key: seen.layer for seen in measured.elements})


def _pixels(rect: _Rect, theme: Theme) -> Box:
    x1, y1, x2, y2 = (side * theme.pixel_ratio for side in rect)
    box = Box(math.floor(x1 + 0.2), math.floor(y1 + 0.2), math.ceil(x2 - 0.2), math.ceil(y2 - 0.2))
    return box.clipped((int(theme.width * theme.pixel_ratio), int(theme.height * theme.pixel_ratio)))


def _clean(text: str) -> str:
    return " ".join(_DIRECTION_MARKS.sub("", text).split())


def _element(index: int, node: Node, seen: _Element, theme: Theme) -> Element:
    assert node.kind
    lines = [
        Line(text=text, bounds=_pixels(line.box, theme)) for line in seen.lines if (text := _clean(line.text))
    ]
    text = " ".join(line.text for line in lines) if seen.cut else _clean(seen.words)
    whole = text.casefold() == _clean(node.text).casefold()
    number = node.number if whole else None
    is_field = node.kind == "field"
    # A kit may draw a control's icon with CSS, which leaves no rectangle to measure.
    icon = node.icon if seen.icon or not seen.cut else ""
    return Element(
        id=index,
        kind=node.kind,
        bounds=_pixels(seen.box, theme),
        text=text,
        lines=lines,
        english=node.english if whole and node.english and theme.language != "en" else None,
        role=node.role,
        value=(text or None) if is_field and seen.filled else None,
        placeholder=(text or None) if is_field and not seen.filled else None,
        number=float(number.value) if number else node.fraction,
        unit=(number.unit or None) if number else None,
        icon=icon or None,
        icon_bounds=_pixels(seen.icon, theme) if icon and seen.icon else None,
        checked=node.checked,
        selected=node.selected,
        enabled=node.enabled,
        focused=seen.caret if is_field else None,
        password=node.password and seen.filled,
        clickable=node.enabled is not None or bool(node.style.get("clickable")),
        covered=seen.covered,
        cut=seen.cut,
    )


def _label(node: Node, element: Element, elements: dict[int, Element]) -> tuple[str | None, int | None]:
    """The label's text and element id. A label that is not visible does not count."""
    if node.label and (source := elements.get(node.label.key)) and (source.text or source.icon):
        return source.text or _spoken(source.icon), source.id
    if element.kind == "field":
        return element.placeholder, None
    return (element.text or _spoken(element.icon) if element.clickable else None), None


def _spoken(icon: str | None) -> str | None:
    return icon.replace("_", " ") if icon else None


def _groups(
    nodes: dict[int, Node], measured: Measured, elements: dict[int, Element], theme: Theme
) -> dict[int, Group]:
    groups: dict[int, Group] = {}
    for seen in measured.groups:
        node = nodes[seen.key]
        assert node.group
        # A field's own parts may be absent by design: not every kit draws a label or an icon in it.
        optional = {part.key for field in node.walk() if field.kind == "field" for part in field.children}
        members = [elements.get(n.key) for n in node.walk() if n.kind and n.key not in optional]
        shown = [elements[n.key].bounds for n in node.walk() if n.key in elements]
        if shown or node.group == "navigation_bar":
            groups[seen.key] = Group(
                id=len(groups),
                kind=node.group,
                parent=None if seen.parent is None else groups[seen.parent].id,
                bounds=Box.around([_pixels(seen.box, theme), *shown]),
                cut=any(not member or (member.cut and not member.text.endswith("…")) for member in members),
            )
    return groups


def _cells(node: Node, elements: dict[int, Element]) -> dict[str, Cell]:
    cells = {}
    for name, part in node.record.items():
        if (element := elements.get(part.key)) and not element.cut:
            value = next(v for v in (element.checked, element.number, element.text) if v is not None)
            cells[name] = Cell(value=value, unit=element.unit, element=element.id)
    return cells
