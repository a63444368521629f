"""uiautomator's XML, and Appium's page source for Android and iOS."""

import re
from collections.abc import Mapping
from xml.etree.ElementTree import ParseError
from xml.parsers.expat import errors

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from screens.geometry import Box, Size
from screens.hierarchy.fields import check_limits, clean, malformed, role_of, to_box
from screens.hierarchy.repair import holds_nodes, with_legal_values
from screens.hierarchy.tree import Hierarchy, Node
from vga_common.errors import InputError

_NUMBER = r"\s*(-?\d{1,10}(?:\.\d+)?)\s*"
_BOUNDS = re.compile(rf"\s*\[{_NUMBER},{_NUMBER}\]\s*\[{_NUMBER},{_NUMBER}\]\s*")
_IOS_TAPPABLE = re.compile("Button|Link|Cell|Key$|Switch|Field|TextView|Slider|Icon|Tab$|MenuItem")
_WHEEL_ROW = 32  # The height of one row of a picker wheel, in iOS points.
_ENDS_EARLY = (errors.XML_ERROR_NO_ELEMENTS, errors.XML_ERROR_UNCLOSED_TOKEN)


def parse_xml(text: str, lines_before: int) -> Hierarchy:
    """The repair only escapes, and the same strict parser reads its result, so a cut-off dump still fails."""
    try:
        return _parse(text, lines_before)
    except (ParseError, UnicodeEncodeError):
        repaired = with_legal_values(text)
    try:
        return _parse(repaired, lines_before)
    except ParseError as error:
        line, column = error.position
        # A repair keeps each line's number, but not its length.
        place = f"line {line + lines_before}" + (f", column {column + 1}" if repaired == text else "")
        cause = errors.messages[error.code]
        if cause in _ENDS_EARLY:
            cause = "it is cut off, and would hide what is missing; dump the screen again"
        raise malformed(f"is not valid XML at {place}: {cause}") from None


def _parse(text: str, lines_before: int) -> Hierarchy:
    reader = _XmlReader()
    parser = DefusedXMLParser(target=reader, forbid_dtd=True)
    expat = parser.parser
    try:
        parser.feed(text)
        parser.close()
    except (InputError, UnicodeEncodeError):
        raise
    except DefusedXmlException:
        raise malformed("has a DOCTYPE or entities, which are not allowed") from None
    except ParseError:
        if not reader.finished:
            raise
        # adb prints a line of its own after the XML, but nodes there would be lost.
        if holds_nodes(text.encode()[expat.ErrorByteIndex :].decode(errors="ignore")):
            line = expat.ErrorLineNumber + lines_before
            raise malformed(f"has more nodes after its end, at line {line}; send one whole dump") from None
    except ValueError as error:
        raise malformed(f"has a bad node at line {expat.CurrentLineNumber + lines_before}: {error}") from None
    if not reader.known:
        raise malformed("is XML, but not from uiautomator or Appium: no node has bounds")
    return Hierarchy("ios" if reader.ios else "android", tuple(reader.nodes), reader.canvas, reader.package)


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
        check_limits(self._count, len(self._parents))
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

    def data(self, text: str) -> None:
        if holds_nodes(text):
            raise ValueError("its tag has lost its start")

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
        role = role_of(class_name)
        return Node(
            to_box(bounds.groups()),
            class_name,
            role,
            text="" if get("password") == "true" else clean(get("text")),
            description=clean(get("content-desc") or get("hint")),
            hint=clean(get("hint")),
            resource_id=clean(get("resource-id")),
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
            box = to_box((x, y, x + width, y + height))
        except ValueError:
            raise ValueError("x, y, width and height must be finite numbers") from None
        if tag == "XCUIElementTypeApplication" and box.area:
            self.canvas = self.canvas or (box.width, box.height)
            self.package = self.package or get("bundleId", "")
        if get("visible") == "false":
            return None
        role, label, name = role_of(tag), clean(get("label")), clean(get("name"))
        text = (clean(get("value")) or label) if role == "text" else ""
        if role == "field" and "Secure" not in tag:
            text = clean(get("value"))
        elif role == "picker":
            # A wheel shows several rows, and its value is only the middle one.
            text, margin = clean(get("value")), max(box.height - _WHEEL_ROW, 0) // 2
            box = Box(box.x1, box.y1 + margin, box.x2, box.y2 - margin)
        return Node(
            box,
            tag,
            role,
            text=text,
            description=(label if label != text else "") or clean(get("placeholderValue")),
            hint=clean(get("placeholderValue")),
            resource_id=name if name not in (label, text) else "",
            clickable=bool(_IOS_TAPPABLE.search(tag)),
            checked=get("value") in ("1", "true") if role in ("switch", "checkbox", "radio") else None,
            selected=role == "picker" or _is_selected(tag, attributes),
            enabled=get("enabled") != "false",
            parent=self._parents[-1],
        )

    def close(self) -> None:
        """The XML parser requires this method of its target."""


def _is_selected(tag: str, attributes: Mapping[str, str]) -> bool:
    """A button's value of 1 may mean selected or be a count, so `traits` decides where the dump has it."""
    if attributes.get("selected") == "true":
        return True
    if "traits" in attributes:
        return "Selected" in attributes["traits"].replace(",", " ").split()
    return tag == "XCUIElementTypeButton" and attributes.get("value") in ("1", "true")
