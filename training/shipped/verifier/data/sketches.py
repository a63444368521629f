"""Screens that were written as text, a line for each row, and are laid out here as documents."""

import re
from dataclasses import dataclass, field, replace
from random import Random
from typing import Any, get_args

from screens.geometry import Box, Size
from screens.language.query import COLORS
from screens.perception.document import TOGGLES, Document, Element, Group, Kind, Region
from training.shipped.verifier.data.notation import NotationError

SIZE: Size = 400, 860

_FLAGS = ("on", "off", "sel", "unsel", "dis", "title", "err", "hint", "big", "right", "center", *COLORS)
_ITEM = re.compile(r' *(\d+) +(?:([a-z]+)\b *)?(?:"(.*?)"(?=[ ;/]|$))? *(?:\((.*?)\))?([^;/"]*)([;/]|$)')
_INERT: tuple[Kind, ...] = ("text", "image", "badge", "spinner", "progress")
_BOTTOM: tuple[Region, ...] = ("sheet", "toast", "keyboard", "keypad", "navigation_bar")
_MARK_WIDTHS: dict[Kind, int] = {"switch": 44, "image": 52, "slider": 200, "progress": 200, "field": 300}


@dataclass
class _Row:
    groups: list[str]
    cells: list[list[tuple[Element, list[str]]]] = field(default_factory=lambda: [[]])
    """From left to right, each a stack of elements with their flags."""


def parse_sketch(lines: list[str], random: Random) -> Document:
    """The elements keep the numbers that they were written with, and each layout differs a little."""
    rows = [_row(line) for line in lines]
    elements: list[Element] = []
    groups: dict[tuple[str, int | None], Group] = {}
    y, gap, floating = random.randint(30, 60), random.randint(10, 28), ""
    for number, row in enumerate(rows):
        region = next((name for name in row.groups if name in get_args(Region)), "")
        if region != floating and region in ("dialog", "menu", "drawer", *_BOTTOM):
            y = {"dialog": 300, "menu": 80, "drawer": 50}.get(region, SIZE[1] - 60 * (len(rows) - number))
        elif region == "tab_bar" and number > 3 and all("cov" not in r.groups for r in rows[number + 1 :]):
            y = max(y, SIZE[1] - 60) if number >= len(rows) - 2 else y
        floating = region
        placed = _laid_out(row, y, spread=region == "tab_bar" or ("row" not in row.groups and not region))
        y = max(element.box.y2 for element in placed) + gap
        home = None
        for name in sorted(set(row.groups) - {"cov", "-"}, key=_depth):
            kind: Any = {"L": "list", "C": "card"}.get(name[0], name)
            key = f"{name} {number}" if name == "row" else name, home
            group = groups.setdefault(key, Group(len(groups) + 1, kind, home, placed[0].box))
            groups[key] = replace(group, box=Box.around([group.box, *(e.box for e in placed)]))
            home = group.id
        layer: Any = "dimmed" if "cov" in row.groups else region if region.endswith("n_bar") else "app"
        layer = {"status_bar": "status_bar", "keyboard": "keyboard", "keypad": "keyboard"}.get(region, layer)
        elements += [replace(element, group=home, layer=layer) for element in placed]
    numbers = {element.id for element in elements}
    if len(numbers) != len(elements) or not numbers >= {e.label_id for e in elements if e.label_id}:
        raise NotationError("each element needs a number of its own, and each `>N` an element")
    return Document(tuple(elements), tuple(groups.values()))


def _depth(name: str) -> int:
    return 3 if name == "row" else {"L": 1, "C": 2}.get(name[0], 0)


def _row(line: str) -> _Row:
    head, _, body = line.partition(":")
    row, at, body = _Row(head.split()), 0, body.strip()
    for name in row.groups:
        if name not in ("-", "cov", "row", *get_args(Region)) and not re.fullmatch(r"[LC]\d+", name):
            raise NotationError(f"unknown group `{name}`")
    while at < len(body) or not at:
        if not (found := _ITEM.match(body, at)):
            raise NotationError(f'an element is `N kind "text" (name) flags`, not `{body[at : at + 40]}`')
        row.cells[-1].append(_element(*found.groups()[:5]))
        at = found.end()
        if found[6] == ";" and at < len(body):
            row.cells.append([])
    return row


def _element(number: str, word: Any, text: Any, name: Any, rest: str) -> tuple[Element, list[str]]:
    kind: Any = word if word in get_args(Kind) else "text"
    flags = [*rest.split(), *([word] if word and word != kind else [])]
    label = next((int(flag[1:]) for flag in flags if re.fullmatch(r">\d+", flag)), None)
    if unknown := [flag for flag in flags if flag not in _FLAGS and flag != f">{label}"]:
        raise NotationError(f"unknown kind or flag `{unknown[0]}` in element {number}")
    if (kind in TOGGLES) != ("on" in flags or "off" in flags) or (kind == "text" and not text):
        raise NotationError(f"element {number}: toggles, and only they, are on or off, and text has words")
    role: Any = next(
        (r for f, r in (("title", "title"), ("err", "error"), ("hint", "placeholder")) if f in flags), ""
    )
    box = Box(0, 0, 0, 0)
    return Element(
        box,
        box,
        kind,
        text or "",
        names=((name, 0.9),) if name else (),
        checked="on" in flags if kind in TOGGLES else None,
        selected=True if "sel" in flags else False if "unsel" in flags or kind == "tab" else None,
        enabled=None if kind in _INERT and "dis" not in flags else "dis" not in flags,
        color=next((flag for flag in flags if flag in COLORS), ""),
        id=int(number),
        label_id=label,
        value=None if kind != "field" else "" if "hint" in flags else text or "",
        role=role,
    ), flags


def _laid_out(row: _Row, top: int, spread: bool) -> list[Element]:
    """A row's cells after its first text stand at the right. A line of like cells is spread evenly."""
    room = SIZE[0] - 32
    sizes = [[_size(element, flags) for element, flags in cell] for cell in row.cells]
    widths = [min(max(width for width, _ in cell), room) for cell in sizes]
    squeeze = min(room / (sum(widths) + 12 * len(widths)), 1)
    widths = [max(round(width * squeeze), 8) for width in widths]
    heights = [
        [tall * -(-wide // max(width, 90)) for wide, tall in cell]
        for cell, width in zip(sizes, widths, strict=True)
    ]
    main = next((i for i, cell in enumerate(row.cells) if cell[0][0].text), 0)
    spread = spread and len(widths) > 1 and len({cell[0][0].kind for cell in row.cells}) == 1
    placed, tallest = [], max(sum(cell) + 4 * len(cell) for cell in heights)
    for i, cell in enumerate(row.cells):
        flags = cell[0][1]
        if spread or "center" in flags:
            x = 16 + round(room * (i + 0.5) / len(widths)) - widths[i] // 2
        elif i > main or "right" in flags:
            x = 16 + room - sum(widths[i:]) - 12 * (len(widths) - i - 1)
        else:
            x = 16 + sum(widths[:i]) + 12 * i
        y = top + (tallest - sum(heights[i]) - 4 * len(cell)) // 2
        for (element, _), (wide, _), tall in zip(cell, sizes[i], heights[i], strict=True):
            box = Box(x, y, x + min(wide, widths[i]), y + tall)
            placed.append(replace(element, box=box, content=box))
            y += tall + 4
    return placed


def _size(element: Element, flags: list[str]) -> Size:
    if element.kind == "image" and "big" in flags:
        return 360, 160
    if not element.text or element.kind == "field":
        width = _MARK_WIDTHS.get(element.kind, 22)
        return width, {"image": 52, "field": 44}.get(element.kind, 22)
    tall = 30 if "big" in flags else 20 if element.role == "title" else 15
    letters = sum(1 if ord(char) < 0x2E80 else 2 for char in element.text)
    padding = 24 * (element.kind == "button")
    return letters * tall // 2 + padding, tall + padding
