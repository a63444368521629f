"""The points and boxes that models write, in a sentence or in code.

Replies are scanned and not parsed, since their JSON is often cut off or malformed. To keep that linear, a
pattern starts only at a bracket or at the start of a word, and never gives back the spaces that it has read.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from screens.geometry import Box, Size

Scale = float | Literal["pixels"]
"""What a model calls the far edge of the image."""

GESTURE = r"(?:[a-z]{1,9}_?)?(?:click|tap|press|swipe|drag|move|hover)(?:_?(?:at|to|on))?"

_NUMBER = r"-?(?:\d{1,6}(?:\.\d{1,20})?|\.\d{1,20})(?!\d)"
_VALUE = rf"""\s*+["']?{_NUMBER}["']?\s*+"""
_PAIR = rf"{_VALUE},{_VALUE}"
_SPACED = rf"\s*+{_NUMBER}[\s,]++{_NUMBER}"
_TUPLE = r"[<(\[]{0},{0}(?:,{0},{0})?[>)\]]"
TUPLE = re.compile(_TUPLE.format(rf"\s*+{_NUMBER}\s*+"))
_AXIS = r"(?:(?:start|from|center)_?)?[xy](?:_?(?:\d{1,2}|min|max))?|left|top|right|bottom|width|height"
_TOKEN = re.compile(
    rf"""(?P<axis>(?P<name>{_AXIS})["']?\s*+[:=]\s*+["']?(?P<value>{_NUMBER}))"""
    rf"|(?P<call>{GESTURE}\({_PAIR}(?:,{_PAIR})?(?=[,)]))"
    r"""|(?P<indexed>coords=["'][\d\s;:]++)"""
    rf"|(?P<tagged><(?:point|b?box|click)>{_SPACED}(?:,?{_SPACED})?\s*+(?=<))"
    rf"|(?P<corners>\({_PAIR}\),\s*+\({_PAIR}\)|\[{_PAIR}\](?:,\s*+)?\[{_PAIR}\])"
    rf"|(?P<tuple>{_TUPLE.format(_VALUE)})"
    r"|(?P<word>\w++)|[{}]",
    re.IGNORECASE,
)
# In code, a list under any other key is data, such as a size.
_PLACE_KEY = re.compile(
    r"coord|point|box|bound|position|location|cent(?:er|re)|click|tap|press|swipe|drag|start"
    r"|^(?:|json|x|xy|pos|loc|element|target|from|path|answer|args|arguments)$"
)
_CUE = re.compile(
    r"coord|\u5750\u6807|^(?:|at|from|to|click|tap|point|b?box|box_start|position|location|cent(?:er|re))$"
)
_FILLERS = frozenset({"is", "are", "and", "on", "about", "around", "approximately", "roughly"})
_GROUPED_DIGITS = re.compile(r"\(\d++(?:,\d++)++(?:\.\d++)?\)")
_DRAG = re.compile(r"swipe|drag|(?<![a-z])(?:scroll|slide)(?![a-z])", re.IGNORECASE)
_START = re.compile(r"(?<!box_)start|^from")
_END = re.compile(r"^(?:end|dest|to(?:$|_))|coordinate2")
# Gemini writes y first: always in `box_2d`, and under `point` in this list of labelled objects.
_LABELLED_POINTS = re.compile(r'\[\s*+\{(?=[^{}]*?"label")(?=[^{}]*?"point")')


class Mark(NamedTuple):
    """A point or a box, as it was written."""

    values: tuple[float, ...]
    """x and y, or those of two corners."""
    start: int
    end: int
    key: str = ""
    """The word before it, in lower case."""

    @property
    def declines(self) -> bool:
        """Models are trained to write -1 for something that is not there."""
        return all(value == -1 for value in self.values)

    def box(self, scale: Scale, size: Size) -> Box | None:
        """In pixels, where a point is one pixel. None if it is off the screen."""
        axes = []
        for axis, side in enumerate(size):
            edge, values = side if scale == "pixels" else scale, self.values[axis::2]
            if not all(0 <= value <= edge for value in values):
                return None
            axes.append(sorted(min(int(value * side / edge), side - 1) for value in values))
        xs, ys = axes
        return Box(xs[0], ys[0], xs[-1] + 1, ys[-1] + 1)


def values_of(text: str) -> tuple[float, ...]:
    return tuple(map(float, re.findall(_NUMBER, text)))


def marks(text: str, *, code: bool) -> list[Mark]:
    """Every point and box in a sentence, or in one piece of JSON or one call."""
    found: list[Mark] = []
    axes: dict[str, re.Match[str]] = {}
    key, y_first = "", ("box_2d", "point") if _LABELLED_POINTS.match(text) else ("box_2d",)
    # In these, x1, y1, x2 and y2 are two points and no box.
    separate = text.startswith("<points") or bool(_DRAG.search(text))
    for token in _TOKEN.finditer(text):
        kind, written = token.lastgroup, token[0].lower()
        name = (token["name"] or "").lower().replace("_", "")
        if kind == "word" and not code and written in _FILLERS:
            continue
        # In code, other fields may stand between an x and its y.
        if axes and (name in axes or not (name or (code and kind == "word"))):
            found += _of_axes(axes, key, separate)
            axes = {}
        if name:
            axes[name] = token
        elif kind == "word":
            key = key if axes else written
        elif kind and _is_place(kind, written, key, code):
            for values in _of_token(kind, written, key, separate and (code or kind != "tuple")):
                swapped = tuple(values[i ^ 1] for i in range(len(values)))
                found.append(Mark(swapped if key in y_first else values, *token.span(), key))
    return found + list(_of_axes(axes, key, separate))


def aimed_at(found: Sequence[Mark], text: str) -> Sequence[Mark]:
    """Those of the text's marks where a finger goes down: of a swipe or a drag, only the start."""
    if not _DRAG.search(text):
        return found
    starts = [mark for mark in found if _START.search(mark.key)]
    return (starts or [mark for mark in found if not _END.search(mark.key)])[:1]


def _is_place(kind: str, written: str, key: str, code: bool) -> bool:
    if kind not in ("tuple", "corners"):
        return True
    if code:
        return bool(_PLACE_KEY.search(key))
    # "(52,864)" is a count, unless it stands alone or follows a word such as "at".
    return not _GROUPED_DIGITS.fullmatch(written) or bool(_CUE.search(key))


def _of_token(kind: str, written: str, key: str, separate: bool) -> list[tuple[float, ...]]:
    if kind == "indexed":
        # Molmo 2 writes the image's number, and then each point's number, x and y.
        parts = [values_of(part) for part in re.split("[;:]", written)]
        return [part[i + 1 : i + 3] for part in parts for i in range(len(part) % 3, len(part), 3)]
    values = values_of(written)
    if len(values) == 4 and kind != "tagged" and "box" not in key:
        upright = values[0] <= values[2] and values[1] <= values[3]
        listed = kind == "corners" and "bound" not in key and not (upright and "),(" in written)
        if separate or listed or (kind == "call" and not upright):
            return [values[:2], values[2:]]
    return [values]


def _of_axes(axes: dict[str, re.Match[str]], key: str, separate: bool) -> Iterator[Mark]:
    """The marks that named numbers make, such as `x=1, y=2`."""
    given = {name: float(token["value"]) for name, token in axes.items()}

    def mark(names: Sequence[str]) -> Mark:
        start, end = min(axes[name].start() for name in names), max(axes[name].end() for name in names)
        return Mark(tuple(given[name] for name in names), start, end, key)

    boxes = [("xmin", "ymin", "xmax", "ymax"), ("left", "top", "right", "bottom")]
    for names in boxes if separate else [*boxes, ("x1", "y1", "x2", "y2")]:
        if given.keys() >= set(names):
            yield mark(names)
            return
    for names in (("x", "y", "width", "height"), ("left", "top", "width", "height")):
        if given.keys() >= set(names):
            x, y, width, height = (whole := mark(names)).values
            yield whole._replace(values=(x, y, x + width, y + height))
            return
    for name in given:
        if "x" in name and (partner := name.replace("x", "y", 1)) in given:
            yield mark((name, partner))
