"""View hierarchies: uiautomator XML, Appium page source for Android and iOS, and Rico JSON."""

import json
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal
from xml.etree.ElementTree import ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from screens.errors import InputError
from screens.geometry import Box, Size

MAX_CHARS = 20_000_000
MAX_NODES = 20_000
MAX_DEPTH = 256
_MAX_TEXT = 2_000
_MAX_VALUES = 100 * MAX_NODES
_RICO_CANVAS = 1440, 2560
_NUMBER = r"\s*(-?\d{1,10}(?:\.\d+)?)\s*"
_BOUNDS = re.compile(rf"\s*\[{_NUMBER},{_NUMBER}\]\s*\[{_NUMBER},{_NUMBER}\]\s*")

# The first pattern found in a class name gives the role, so the specific ones come first.
_ROLES = (
    ("field", re.compile("EditText|AutoComplete|TextField|SearchField|XCUIElementTypeTextView")),
    ("switch", re.compile("Switch(?!er)|Toggle")),
    ("checkbox", re.compile("CheckBox")),
    ("radio", re.compile("RadioButton")),
    ("slider", re.compile("SeekBar|Slider|RatingBar")),
    ("button", re.compile("Button|Spinner|Link$|Key$")),
    ("image", re.compile("Image|Icon")),
    ("text", re.compile("Text")),
)
_IOS_TAPPABLE = re.compile("Button|Link|Cell|Key$|Switch|Field|TextView|Slider|Icon|Tab$|MenuItem")


@dataclass(frozen=True)
class Node:
    box: Box
    class_name: str = ""
    role: str = ""
    """field, switch, checkbox, radio, slider, button, image, text, or "" for a container."""
    text: str = ""
    """Always empty for a password field."""
    description: str = ""
    resource_id: str = ""
    clickable: bool = False
    checked: bool | None = None
    selected: bool = False
    enabled: bool = True
    parent: int = -1
    """The index of the nearest visible ancestor, or -1."""


@dataclass(frozen=True)
class Hierarchy:
    format: Literal["android", "ios", "rico"]
    nodes: tuple[Node, ...]
    """The visible nodes in drawing order, in the hierarchy's own units."""
    canvas: Size | None = None
    """The screen's size in those units, where the file states it."""
    package: str = ""

    def placed(self, image_size: Size, screen_size: Size | None = None) -> tuple[Node, ...]:
        """The same nodes in image pixels, clipped to the image: one that is off it has no area."""
        if screen_size and min(screen_size) <= 0:
            raise InputError("screen_size must be a positive width and height.", param="screen_size")
        width, height = screen_size or self._screen(image_size)
        sx, sy = image_size[0] / width, image_size[1] / height
        return tuple(replace(node, box=node.box.scaled(sx, sy).clipped(image_size)) for node in self.nodes)

    def _screen(self, image_size: Size) -> tuple[float, float]:
        width, height = image_size
        if self.format == "rico":
            return _RICO_CANVAS if height >= width else _RICO_CANVAS[::-1]
        # Only a width is trusted: heights often leave out the system bars.
        across: float = width
        roots = [node.box for node in self.nodes if node.parent < 0]
        if self.canvas:
            across = self.canvas[0]
        elif whole := [box for box in roots if box.x1 == box.y1 == 0]:
            root = Box.around(whole)
            # A root with the image's shape is the whole screen, so the upload was rescaled.
            if root.x2 > width or (height > width and 0.85 < root.y2 / root.x2 * width / height < 1.02):
                across = root.x2
        if width > height and self.format == "android" and 0.85 < across / width < 1:
            across = width  # In landscape the navigation bar takes from the width.
        return across, across * height / width


def parse_hierarchy(source: str | bytes) -> Hierarchy | None:
    """None for an empty or blank file, which is what a dump that failed leaves behind."""
    try:
        text = source if isinstance(source, str) else source.decode(json.detect_encoding(source))
    except UnicodeDecodeError as error:
        raise _malformed(f"is not UTF-8 or UTF-16 text (byte {error.start}); save it as UTF-8") from None
    if len(text) > MAX_CHARS:
        raise _malformed(f"has {len(text):,} characters; the limit is {MAX_CHARS:,}")
    text = text.removeprefix("\ufeff")
    first = text.lstrip()[:1]
    if not first:
        return None
    if first == "<":
        return _parse_xml(text)
    if first == "{":
        return _parse_rico(text)
    raise _malformed(f"is neither XML nor a JSON object: it starts {text.lstrip()[:40]!r}")


def _malformed(problem: str) -> InputError:
    return InputError(f"The hierarchy {problem}.", code="invalid_hierarchy", param="hierarchy")


def _check_limits(count: int, depth: int) -> None:
    if count > MAX_NODES:
        raise _malformed(f"has more than {MAX_NODES:,} nodes")
    if depth > MAX_DEPTH:
        raise _malformed(f"is nested more than {MAX_DEPTH} deep")


def _role(*class_names: str) -> str:
    short = [name.rpartition(".")[2] for name in class_names]
    return next((role for role, pattern in _ROLES if any(map(pattern.search, short))), "")


def _clean(value: object) -> str:
    if isinstance(value, list):
        value = " ".join(item for item in value if isinstance(item, str))
    # JSON can spell a lone surrogate, which no later encoder would accept.
    return (
        " ".join(value[:_MAX_TEXT].encode(errors="ignore").decode().split()) if isinstance(value, str) else ""
    )


def _box(numbers: Any) -> Box:
    x1, y1, x2, y2 = map(float, numbers)
    if not all(math.isfinite(n) and abs(n) < 2**40 for n in (x1, y1, x2, y2)):
        raise ValueError
    return Box(round(x1), round(y1), round(x2), round(y2))


class _XmlReader:
    """A parser target: nodes are taken as they stream by, so a limit stops the parse at once."""

    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self.canvas: Size | None = None
        self.package = ""
        self.ios = self.known = self.finished = False
        self._parents = [-1]
        self._count = 0

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self._count += 1
        _check_limits(self._count, len(self._parents))
        node = None
        if tag.startswith("XCUIElementType"):
            self.ios = self.known = True
            node = self._ios_node(tag, attributes)
        elif "bounds" in attributes:
            self.known = True
            node = self._android_node(tag, attributes)
        elif tag == "hierarchy":
            self.known = True
            size = attributes.get("width", ""), attributes.get("height", "")
            if all(re.fullmatch("[1-9][0-9]{0,5}", side) for side in size):
                self.canvas = int(size[0]), int(size[1])
        if node and node.box.area:
            self.nodes.append(node)
            self._parents.append(len(self.nodes) - 1)
        else:
            self._parents.append(self._parents[-1])

    def end(self, tag: str) -> None:
        self._parents.pop()
        self.finished = len(self._parents) == 1

    def _android_node(self, tag: str, attributes: Mapping[str, str]) -> Node | None:
        get = attributes.get
        bounds = _BOUNDS.fullmatch(attributes["bounds"])
        if not bounds:
            raise ValueError(f"bounds {attributes['bounds'][:60]!r} are not [x1,y1][x2,y2]")
        if "false" in (get("displayed"), get("visible-to-user")):
            return None
        self.package = self.package or get("package", "")
        class_name = get("class") or tag
        role = _role(class_name)
        return Node(
            _box(bounds.groups()),
            class_name,
            role,
            text="" if get("password") == "true" else _clean(get("text")),
            description=_clean(get("content-desc") or get("hint")),
            resource_id=_clean(get("resource-id")),
            clickable=get("clickable") == "true",
            checked=get("checked") == "true" if get("checkable") == "true" else None,
            selected=get("selected") == "true",
            enabled=get("enabled") != "false",
            parent=self._parents[-1],
        )

    def _ios_node(self, tag: str, attributes: Mapping[str, str]) -> Node | None:
        get = attributes.get
        try:
            x, y, width, height = (float(get(key, "0")) for key in ("x", "y", "width", "height"))
            box = _box((x, y, x + width, y + height))
        except ValueError:
            raise ValueError("x, y, width and height must be finite numbers") from None
        if tag == "XCUIElementTypeApplication" and box.area:
            self.canvas = self.canvas or (box.width, box.height)
            self.package = self.package or get("bundleId", "")
        if get("visible") == "false":
            return None
        role, label, name = _role(tag), _clean(get("label")), _clean(get("name"))
        text = (_clean(get("value")) or label) if role == "text" else ""
        if role == "field" and "Secure" not in tag:
            text = _clean(get("value"))
        return Node(
            box,
            tag,
            role,
            text=text,
            description=(label if label != text else "") or _clean(get("placeholderValue")),
            resource_id=name if name not in (label, text) else "",
            clickable=bool(_IOS_TAPPABLE.search(tag)),
            checked=get("value") in ("1", "true") if role in ("switch", "checkbox", "radio") else None,
            selected=get("selected") == "true",
            enabled=get("enabled") != "false",
            parent=self._parents[-1],
        )

    def close(self) -> None:
        """Part of the target protocol."""


def _parse_xml(text: str) -> Hierarchy:
    reader = _XmlReader()
    parser = DefusedXMLParser(target=reader, forbid_dtd=True)
    expat = parser.parser
    body = text.lstrip()  # XML allows nothing before its declaration.
    skipped = text.count("\n", 0, len(text) - len(body))
    try:
        parser.feed(body)
        parser.close()
    except InputError:
        raise
    except DefusedXmlException:
        raise _malformed("has a DOCTYPE or entities, which are not allowed") from None
    except ParseError as error:
        if not reader.finished:  # adb prints a line of its own after the XML.
            line, column = error.position
            cause = str(error).rpartition(": line")[0]
            raise _malformed(
                f"is not valid XML at line {line + skipped}, column {column + 1}: {cause}"
            ) from None
    except ValueError as error:
        raise _malformed(f"has a bad node at line {expat.CurrentLineNumber + skipped}: {error}") from None
    if not reader.known:
        raise _malformed("is XML, but not from uiautomator or Appium: no node has bounds")
    return Hierarchy("ios" if reader.ios else "android", tuple(reader.nodes), reader.canvas, reader.package)


def _parse_rico(text: str) -> Hierarchy:
    # Before parsing, since each value costs some fifty times its text.
    if sum(map(text.count, ",[{")) > _MAX_VALUES:
        raise _malformed(f"has more than {_MAX_VALUES:,} values")
    try:
        data = json.loads(text)
    except json.JSONDecodeError as error:
        raise _malformed(
            f"is not valid JSON at line {error.lineno}, column {error.colno}: {error.msg}"
        ) from None
    except RecursionError:
        raise _malformed(f"is nested more than {MAX_DEPTH} deep") from None
    except ValueError:
        raise _malformed("holds a number that is too long") from None
    activity = data.get("activity")
    root, place = (activity.get("root"), "activity.root") if isinstance(activity, dict) else (data, "root")
    if not isinstance(root, dict) or "bounds" not in root:
        raise _malformed("is JSON, but not Rico's: there is no activity.root with bounds")
    nodes: list[Node] = []
    pending = [(root, place, -1, 1)]
    count = 1
    while pending:
        raw, place, parent, depth = pending.pop()
        children = (raw.get("children") or []) if isinstance(raw, dict) else None
        if not isinstance(children, list):
            raise _malformed(f"has a bad node at {place}: expected an object with a list of children")
        count += len(children)
        _check_limits(count, depth)
        if raw.get("visibility", "visible") != "visible":
            continue
        node = _rico_node(raw, place, parent)
        if node.box.area and raw.get("visible-to-user", True):
            parent = len(nodes)
            nodes.append(node)
        for i in reversed(range(len(children))):
            if children[i] is not None:
                pending.append((children[i], f"{place}.children[{i}]", parent, depth + 1))
    return Hierarchy("rico", tuple(nodes), _RICO_CANVAS, _clean(data.get("activity_name")).partition("/")[0])


def _rico_node(raw: dict[str, Any], place: str, parent: int) -> Node:
    try:
        box = _box(raw["bounds"] if isinstance(raw.get("bounds"), list) else ())
    except (TypeError, ValueError, OverflowError):
        raise _malformed(f"has a bad node at {place}: bounds must be four numbers") from None
    class_name, resource_id = _clean(raw.get("class")), _clean(raw.get("resource-id"))
    role = _role(class_name, *_clean(raw.get("ancestors")).split())
    # Rico has no password flag and stores what was typed, so no field's text is trusted to be public.
    return Node(
        box,
        class_name,
        role,
        text="" if role == "field" else _clean(raw.get("text")),
        description=_clean(raw.get("content-desc")) or _clean(raw.get("text-hint")),
        resource_id=resource_id,
        clickable=raw.get("clickable") is True,
        checked=raw["checked"] if isinstance(raw.get("checked"), bool) else None,
        selected=raw.get("selected") is True,
        enabled=raw.get("enabled") is not False,
        parent=parent,
    )
