"""The Referent Method's words for an element: colour, shape, position and neighbours."""

from collections.abc import Iterable
from typing import Literal

from screens.geometry import Box, Size
from screens.perception.document import Element
from screens.screen import Screen

Direction = Literal["left", "right", "above", "below"]

_NOUNS = {"radio": "radio button"}
_RELATIONS: dict[Direction, str] = {"left": "next to", "right": "next to", "above": "below", "below": "above"}
_QUOTE_CHARS = 60


def position(box: Box, size: Size) -> str:
    """One of nine: "top left", "top", "top right", "left", "center", ... "bottom right"."""
    x, y = box.center
    row = ("top", "", "bottom")[min(max(3 * y // size[1], 0), 2)]
    column = ("left", "", "right")[min(max(3 * x // size[0], 0), 2)]
    return f"{row} {column}".strip() or "center"


def gap(box: Box, other: Box, direction: Direction) -> int | None:
    """The distance to `other` if it lies that way from `box` and in line with it."""
    shared = box.intersect(other)
    if direction in ("left", "right"):
        in_line = shared.height > 0.3 * min(box.height, other.height)
        distance = box.x1 - other.x2 if direction == "left" else other.x1 - box.x2
    else:
        in_line = shared.width > 0.3 * min(box.width, other.width)
        distance = box.y1 - other.y2 if direction == "above" else other.y1 - box.y2
    return max(distance, 0) if in_line and distance > -0.3 * min(box.height, other.height) else None


def neighbors(element: Element, elements: Iterable[Element]) -> dict[Direction, Element]:
    """The nearest element of the same layer in each direction that has one, the closest first."""
    nearest: dict[Direction, tuple[int, Element]] = {}
    for other in elements:
        if other is element or other.layer != element.layer:
            continue
        for direction in _RELATIONS:
            distance = gap(extent(element), extent(other), direction)
            if distance is not None and (direction not in nearest or distance < nearest[direction][0]):
                nearest[direction] = distance, other
    return {way: other for way, (_, other) in sorted(nearest.items(), key=lambda item: item[1][0])}


def extent(element: Element) -> Box:
    """The element's visible box: all of a drawn control, but only the text of a label in an unseen row."""
    return element.box if element.shape or element.kind == "field" else element.content


def label(element: Element) -> str:
    """A bare name: `"SIGN IN" button`, `search icon`, `switch`."""
    noun = _NOUNS.get(element.kind, element.kind)
    if element.text:
        return f"{_quoted(element.text)} {noun}"
    return f"{element.name} {noun}" if element.name and element.kind == "icon" else noun


def describe(element: Element, screen: Screen, among: Iterable[Element] | None = None) -> str:
    """Such as: the blue "SIGN IN" text at the bottom right, next to "Already have an account?".

    The neighbour comes from `among`, or else from all the elements.
    """
    shape = "round" if element.shape == "round" and element.kind in ("icon", "button", "image") else ""
    where = position(extent(element), screen.size)
    place = {"center": "in the center", "left": "on the left", "right": "on the right"}.get(
        where, f"at the {where}"
    )
    phrase = " ".join(filter(None, ("the", shape, element.color, label(element), place)))
    others = screen.elements if among is None else among
    landmarks = [other for other in others if other.text and other.text != element.text]
    near = neighbors(element, landmarks)
    reach = min(screen.size) // 4
    # What shares its row usually labels it, however far away.
    for direction in sorted(near, key=lambda way: way in ("above", "below")):
        other = near[direction]
        far = (gap(extent(element), extent(other), direction) or 0) > reach
        if not far:
            return f"{phrase}, {_RELATIONS[direction]} {_quoted(other.text)}"
        if direction in ("left", "right") and not element.text:
            return f"{phrase}, {'right' if direction == 'left' else 'left'} of {_quoted(other.text)}"
    return phrase


def _quoted(text: str) -> str:
    """A long text is cut at a word, with the dots outside, so that the quotation is really on the screen."""
    text = max(text.split('"'), key=len).strip()
    if len(text) <= _QUOTE_CHARS:
        return f'"{text}"'
    return f'"{text[: _QUOTE_CHARS + 1].rpartition(" ")[0] or text[:_QUOTE_CHARS]}"...'
