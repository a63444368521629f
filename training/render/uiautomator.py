"""A screen's truth as the hierarchy that Android's uiautomator would dump."""

from xml.etree import ElementTree

from screens.geometry import Box
from training.render.truth import Element, Truth

_CLASSES = {
    "text": "TextView", "button": "Button", "field": "EditText", "icon": "ImageView", "switch": "Switch",
    "checkbox": "CheckBox", "radio": "RadioButton", "slider": "SeekBar", "image": "ImageView",
    "tab": "Button", "link": "TextView", "key": "Button", "badge": "TextView", "spinner": "ProgressBar",
    "progress": "ProgressBar",
}  # fmt: skip


def dump(truth: Truth) -> bytes:
    """As on a phone, it leaves out the system's bars and whatever is under an overlay."""
    width, height = truth.size
    root = ElementTree.Element("hierarchy", rotation="0", width=str(width), height=str(height))
    window = _add(
        root,
        "android.widget.FrameLayout",
        Box(0, 0, width, height),
        {"package": truth.name.partition("__")[0]},
    )
    containers: dict[int, ElementTree.Element] = {}
    for element in truth.elements:
        groups = list(truth.groups_around(element))
        if element.covered or any(group.kind in ("status_bar", "navigation_bar") for group in groups):
            continue
        parent = window
        for group in reversed(groups):
            if group.id not in containers:
                containers[group.id] = _add(parent, "android.view.ViewGroup", group.bounds, {})
            parent = containers[group.id]
        _add(parent, f"android.widget.{_CLASSES[element.kind]}", element.bounds, _attributes(element))
    return bytes(ElementTree.tostring(root, encoding="utf-8", xml_declaration=True))


def _attributes(element: Element) -> dict[str, str]:
    flags = {
        "checkable": element.checked is not None,
        "checked": element.checked,
        "clickable": element.clickable,
        "enabled": element.enabled is not False,
        "focused": element.focused,
        "password": element.password,
        "selected": element.selected,
    }
    described = element.icon.replace("_", " ") if element.icon else element.label
    return {
        "text": "" if element.placeholder else element.text,
        "hint": element.placeholder or "",
        "content-desc": (described or "") if not element.text or element.kind == "field" else "",
    } | {name: "true" if flag else "false" for name, flag in flags.items()}


def _add(parent: ElementTree.Element, name: str, box: Box, attributes: dict[str, str]) -> ElementTree.Element:
    bounds = f"[{box.x1},{box.y1}][{box.x2},{box.y2}]"
    return ElementTree.SubElement(
        parent, "node", {"index": str(len(parent)), "class": name, **attributes, "bounds": bounds}
    )
