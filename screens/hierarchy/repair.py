"""Mends what devices and shells do to a dump, without ever adding, closing or removing a tag."""

import re
import sys
from html.entities import html5

from screens.hierarchy.fields import MAX_VALUES, malformed

_OPENING = re.compile(r'[{"]|<[?!A-Za-z]')
# A bare "<" is not enough: a Java stack trace has `<init>`.
_START = re.compile(r'<(?:\?xml|!DOCTYPE|hierarchy|AppiumAUT|XCUIElementTypeApplication)\b|^\{\s*+"', re.M)
_NODES = re.compile(r"""/>|</\w|<(?:\?xml|hierarchy|node|XCUIElementType)|\bbounds=["']|"bounds":""")
_VALUE = re.compile(r"""(=\s*+)("[^"]*+"|'[^']*+')""")
_TAG = re.compile(r"<[\w.:-]++\s++[\w:-]++\s*+=")
_MARKUP = re.compile(r"&#(\d{1,10});|&#[xX]([0-9a-fA-F]{1,8});|&(\w{1,32};)?")
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]+")


def start_of_dump(text: str) -> int:
    """The index at which the dump starts, after any warnings that the device printed first."""
    first = len(text) - len(text.lstrip())
    found = None if _OPENING.match(text, first) else _START.search(text)
    return found.start() if found and not holds_nodes(text[: found.start()]) else first


def holds_nodes(text: str) -> bool:
    """Whether text before or after a dump is part of one, and so must not be passed over."""
    return bool(_NODES.search(text))


def with_legal_values(xml: str) -> str:
    """Android writes an app's text into attributes without regard to what XML allows there."""
    if sum(map(xml.count, "=&<")) > MAX_VALUES:
        raise malformed(f"has more than {MAX_VALUES:,} values")
    xml = _VALUE.sub(_legal_value, xml)
    # This joins the two halves of an emoji, and drops a half that is alone.
    return xml.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "ignore")


def _legal_value(match: re.Match[str]) -> str:
    value = match[2]
    if _TAG.search(value):
        return match[0]  # It has lost its closing quote, and escaping would turn nodes into its text.
    return match[1] + _MARKUP.sub(_legal_reference, _FORBIDDEN.sub("", value)).replace("<", "&lt;")


def _legal_reference(match: re.Match[str]) -> str:
    decimal, hexadecimal, name = match.groups()
    if name in html5:
        return "".join(f"&#{ord(char)};" for char in html5[name])
    if not (decimal or hexadecimal):
        return "&amp;" + (name or "")
    code = int(decimal) if decimal else int(hexadecimal, 16)
    if code > sys.maxunicode or _FORBIDDEN.match(chr(code)):
        return ""
    return chr(code) if 0xD800 <= code <= 0xDFFF else f"&#{code};"
