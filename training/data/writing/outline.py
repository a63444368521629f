"""The paper's preprocessing: a screen as visible nodes, measured from 0 to 1, with where to click."""

from collections.abc import Iterator
from typing import Any

from screens.geometry import Box, Size
from screens.hierarchy import Node
from screens.screen import Screen

_MAX_TEXT = 200
_INERT = ("text", "image", "badge", "spinner", "progress")


def outline(screen: Screen) -> list[dict[str, Any]]:
    """Lists the hierarchy's nodes or, if it is missing or stale, the elements found in the pixels."""
    return list(_from_nodes(screen)) or list(_from_elements(screen))


def visible_nodes(screen: Screen) -> tuple[Node, ...]:
    """The hierarchy's visible nodes, in screenshot pixels. A node that is off the screen has no area."""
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


def _from_elements(screen: Screen) -> Iterator[dict[str, Any]]:
    for e in screen.elements:
        if e.layer == "app":
            names = {"class": e.kind, "text": e.text, "content-desc": "" if e.text else e.name}
            clickable = e.kind not in _INERT and e.enabled is not False
            selected = {"selected": True} if e.selected else {}
            yield _entry(e.box, screen.size, clickable, names, e.checked) | selected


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
