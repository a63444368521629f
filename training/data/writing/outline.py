"""The paper's preprocessing: a screen as visible nodes, measured from 0 to 1, with where to click."""

from collections.abc import Iterator
from typing import Any

from screens.geometry import Box, Size
from screens.hierarchy import Node
from screens.screen import Screen

_MAX_TEXT = 200


def outline(screen: Screen) -> list[dict[str, Any]]:
    """From the hierarchy; where that is missing or stale, from the elements that the pixels show."""
    return list(_from_nodes(screen) if screen.hierarchy and not screen.stale else ()) or [
        _entry(
            element.box,
            screen.size,
            element.kind not in ("text", "image"),
            {
                "class": element.kind,
                "text": element.text,
                "content-desc": "" if element.text else element.name,
            },
            element.checked,
        )
        for element in screen.elements
        if element.layer == "app"
    ]


def visible_nodes(screen: Screen) -> tuple[Node, ...]:
    """In pixels. The parser has dropped the invisible ones; one that is off the screen has no area."""
    return screen.hierarchy.placed(screen.size) if screen.hierarchy and not screen.stale else ()


def _from_nodes(screen: Screen) -> Iterator[dict[str, Any]]:
    depths: list[int] = []
    for node in visible_nodes(screen):
        # A layout that says nothing and takes no tap would only cost a teacher's tokens.
        kept = bool(node.box.area and (node.role or node.clickable or node.text or node.description))
        depths.append((depths[node.parent] if node.parent >= 0 else -1) + kept)
        if kept:
            names = {
                "class": node.class_name.rpartition(".")[2],
                "text": node.text,
                "content-desc": node.description,
                "resource-id": node.resource_id.rpartition("/")[2],
            }
            yield {"depth": depths[-1]} | _entry(node.box, screen.size, node.clickable, names, node.checked)


def _entry(
    box: Box, size: Size, clickable: bool, names: dict[str, str], checked: bool | None
) -> dict[str, Any]:
    entry: dict[str, Any] = {key: value[:_MAX_TEXT] for key, value in names.items() if value}
    x1, y1, x2, y2 = box.normalized(size)
    entry["bounds"] = [round(value, 3) for value in (x1, y1, x2, y2)]
    if checked is not None:
        entry["checked"] = checked
    if clickable:
        entry["click_coordinate"] = [round((x1 + x2) / 2, 3), round((y1 + y2) / 2, 3)]
    return entry
