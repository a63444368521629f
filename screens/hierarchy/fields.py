"""What the readers of all formats share: limits, and a node's role, text and box."""

import math
import re
from typing import Any

from screens.geometry import Box
from vga_common.errors import InputError

MAX_CHARS = 20_000_000
MAX_NODES = 20_000
MAX_DEPTH = 256
MAX_VALUES = 100 * MAX_NODES
_MAX_TEXT = 2_000
# JSON can spell control characters, which no screen shows, and lone surrogates, which no encoder accepts.
_UNPRINTABLE = re.compile("[\x00-\x08\x0e-\x1b\ud800-\udfff]")

# The first pattern found in a class name gives the role, so the specific ones come first.
_ROLES = (
    ("field", re.compile("EditText|AutoComplete|TextField|SearchField|XCUIElementTypeTextView")),
    ("switch", re.compile("Switch(?!er)|Toggle")),
    ("checkbox", re.compile("CheckBox")),
    ("radio", re.compile("RadioButton")),
    ("slider", re.compile("SeekBar|Slider|RatingBar")),
    ("picker", re.compile("XCUIElementTypePickerWheel")),
    ("button", re.compile("Button|Spinner|Link$|Key$")),
    ("image", re.compile("Image|Icon")),
    ("text", re.compile("Text")),
)


def malformed(problem: str) -> InputError:
    return InputError(f"The hierarchy {problem}.", code="invalid_hierarchy", param="hierarchy")


def check_limits(count: int, depth: int) -> None:
    if count > MAX_NODES:
        raise malformed(f"has more than {MAX_NODES:,} nodes")
    if depth > MAX_DEPTH:
        raise malformed(f"is nested more than {MAX_DEPTH} deep")


def role_of(*class_names: str) -> str:
    short = [name.rpartition(".")[2] for name in class_names]
    return next((role for role, pattern in _ROLES if any(map(pattern.search, short))), "")


def clean(value: object) -> str:
    if isinstance(value, list):
        value = " ".join(item for item in value if isinstance(item, str))
    return " ".join(_UNPRINTABLE.sub("", value[:_MAX_TEXT]).split()) if isinstance(value, str) else ""


def to_box(numbers: Any) -> Box:
    x1, y1, x2, y2 = map(float, numbers)
    if not all(math.isfinite(n) and abs(n) < 2**40 for n in (x1, y1, x2, y2)):
        raise ValueError
    return Box(round(x1), round(y1), round(x2), round(y2))
