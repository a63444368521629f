"""From a file as it was saved to the reader for its format."""

import json
from typing import Any

from screens.hierarchy.fields import MAX_CHARS, MAX_DEPTH, MAX_VALUES, clean, malformed
from screens.hierarchy.repair import start_of_dump
from screens.hierarchy.rico import parse_rico
from screens.hierarchy.tree import Hierarchy
from screens.hierarchy.xml_dump import parse_xml

_MAX_BLANK = 200


def parse_hierarchy(source: str | bytes) -> Hierarchy | None:
    """Parses a dump in any format. It gives None for a blank file, which a failed dump leaves behind."""
    if not isinstance(source, str):
        try:
            # The bytes decide, not the XML's declaration: PowerShell saves UTF-16 that says it is UTF-8.
            source = source.decode(json.detect_encoding(source), "surrogatepass")
        except UnicodeDecodeError as error:
            raise malformed(
                f"is cut off, or is not UTF-8 or UTF-16 text (byte {error.start}); save all of it as UTF-8"
            ) from None
    if len(source) > MAX_CHARS:
        raise malformed(f"has {len(source):,} characters; the limit is {MAX_CHARS:,}")
    return _parse(source, may_be_json=True)


def is_blank(source: str | bytes) -> bool:
    """Whether `parse_hierarchy` gives None, found out without parsing a real dump."""
    return len(source) < _MAX_BLANK and parse_hierarchy(source) is None


def _parse(text: str, *, may_be_json: bool) -> Hierarchy | None:
    text = text.lstrip("\ufeff")
    start = start_of_dump(text)
    body, lines_before = text[start:], text.count("\n", 0, start)
    if not body:
        return None
    if body[0] == "<":
        return parse_xml(body, lines_before)
    if not (may_be_json and body[0] in '{"'):
        raise malformed(f"is neither XML nor a JSON object: it starts {body[:40]!r}")
    data = _load_json(body, lines_before)
    if isinstance(data, dict) and (data.keys() & {"activity", "bounds"} or "value" not in data):
        return parse_rico(data)
    # Appium and WebDriverAgent reply with {"value": "<xml>"}, and `jq .value` leaves the quoted string.
    value = data["value"] if isinstance(data, dict) else data
    if isinstance(value, str):
        return _parse(value, may_be_json=False)
    if isinstance(value, dict) and "error" in value:
        raise malformed(f"is WebDriver's error {clean(value['error'])[:60]!r}; get the page source again")
    raise malformed("is a WebDriver reply whose value is not XML; ask for /source?format=xml")


def _load_json(text: str, lines_before: int) -> Any:
    # This is checked first, since a parsed value takes some fifty times the memory of its text.
    if sum(map(text.count, ",[{")) > MAX_VALUES:
        raise malformed(f"has more than {MAX_VALUES:,} values")
    try:
        return json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        raise malformed(
            f"is not valid JSON at line {error.lineno + lines_before}, column {error.colno}: {error.msg}"
        ) from None
    except RecursionError:
        raise malformed(f"is nested more than {MAX_DEPTH} deep") from None
    except ValueError:
        raise malformed("holds a number that is too long") from None
