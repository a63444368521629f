"""The JSON of the Rico dataset."""

from typing import Any

from screens.hierarchy.fields import check_limits, clean, malformed, role_of, to_box
from screens.hierarchy.tree import RICO_CANVAS, Hierarchy, Node


def parse_rico(data: dict[str, Any]) -> Hierarchy:
    activity = data.get("activity")
    root, place = (activity.get("root"), "activity.root") if isinstance(activity, dict) else (data, "root")
    if not isinstance(root, dict) or "bounds" not in root:
        raise malformed("is JSON, but not Rico's: there is no activity.root with bounds")
    nodes: list[Node] = []
    pending = [(root, place, -1, 1)]
    count = 1
    while pending:
        raw, place, parent, depth = pending.pop()
        children = (raw.get("children") or []) if isinstance(raw, dict) else None
        if not isinstance(children, list):
            raise malformed(f"has a bad node at {place}: expected an object with a list of children")
        count += len(children)
        check_limits(count, depth)
        if raw.get("visibility", "visible") != "visible":
            continue
        node = _rico_node(raw, place, parent)
        if node.box.area and raw.get("visible-to-user", True):
            parent = len(nodes)
            nodes.append(node)
        for i in reversed(range(len(children))):
            if children[i] is not None:
                pending.append((children[i], f"{place}.children[{i}]", parent, depth + 1))
    return Hierarchy("rico", tuple(nodes), RICO_CANVAS, clean(data.get("activity_name")).partition("/")[0])


def _rico_node(raw: dict[str, Any], place: str, parent: int) -> Node:
    try:
        box = to_box(raw["bounds"] if isinstance(raw.get("bounds"), list) else ())
    except (TypeError, ValueError, OverflowError):
        raise malformed(f"has a bad node at {place}: bounds must be four numbers") from None
    class_name, resource_id = clean(raw.get("class")), clean(raw.get("resource-id"))
    role = role_of(class_name, *clean(raw.get("ancestors")).split())
    # Rico has no password flag and stores what was typed, so no field's text is trusted to be public.
    return Node(
        box,
        class_name,
        role,
        text="" if role == "field" else clean(raw.get("text")),
        description=clean(raw.get("content-desc")) or clean(raw.get("text-hint")),
        resource_id=resource_id,
        clickable=raw.get("clickable") is True,
        checked=raw["checked"] if isinstance(raw.get("checked"), bool) else None,
        selected=raw.get("selected") is True,
        enabled=raw.get("enabled") is not False,
        parent=parent,
    )
