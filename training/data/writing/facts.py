"""What can be said of a screen without doubt. Samples written with no teacher say nothing else."""

from collections import Counter
from dataclasses import dataclass, replace

from screens.geometry import Box, Size, is_tablet
from screens.image import Pixels
from screens.language.words import spelling, words
from screens.perception.color import contrast, ink_and_background
from screens.perception.document import Element
from screens.perception.regions import crop
from screens.referents import describe, extent, gap, label, neighbors
from screens.screen import Screen
from training.data.verification.color_names import certain
from training.data.verification.screen_index import ScreenIndex, is_well_read
from training.data.writing import wording
from training.data.writing.goals import ACTIONS, GOALS, ICONS

_MAX_LABEL = 40
_MAX_FACTS = 60
_MIN_HEIGHT = 0.02  # of a phone's width; smaller print is mostly part of a picture
_SURE_ICON = 0.97
_DIMMED = 165
_NAMED_KINDS = ("tab", "link", "key", "badge")
_NEUTRAL = ("white", "gray", "black", "")


@dataclass(frozen=True)
class Fact:
    element: Element
    """The element, without any colour, shape or kind that is in doubt."""
    icon_class: str
    name: str
    """Its shortest name, such as `"SIGN IN" button`."""
    phrase: str
    """The name with its colour, position and neighbour."""
    brief: str
    """The name with its colour and position."""
    region: str
    point: str
    bounds: str

    @property
    def box(self) -> Box:
        return extent(self.element)

    @property
    def tappable(self) -> bool:
        return self.element.kind in ("button", "field", "tab", "link", "key") or bool(self.element.clickable)


def facts(index: ScreenIndex) -> list[Fact]:
    """The elements that are in front, surely read and named without ambiguity, in reading order."""
    screen = index.screen
    icons = Counter(name for e in screen.elements if not e.text for name, chance in e.names if chance > 0.1)
    front = [e for e in screen.elements if _is_in_front(e, screen.shot.pixels)]
    sure: list[tuple[Element, str]] = []
    for element in front[:: len(front) // (4 * _MAX_FACTS) + 1]:
        icon = _icon_class(element, screen)
        if (icons[icon] == 1 if icon else _is_label(element, index)) and len(sure) < _MAX_FACTS:
            sure.append((_without_doubts(element, icon, index), icon))
    texts = [element for element in screen.elements if element.text]
    trusted = {element.content for element, _ in sure}

    def landmarks(element: Element) -> list[Element]:
        """The element's nearest labels, leaving out those that were not surely read."""
        others = (other for other in texts if other.content != element.content)
        return [other for other in neighbors(element, others).values() if other.content in trusted]

    return [
        Fact(
            element,
            icon,
            label(element),
            describe(element, screen, landmarks(element)),
            describe(element, screen, ()),
            wording.region(extent(element), screen.size),
            wording.point(element.tap, screen.size),
            wording.bounds(extent(element), screen.size),
        )
        for element, icon in sure
    ]


def _is_in_front(element: Element, pixels: Pixels) -> bool:
    """Brightness is checked too, since an undetected dialog or drawer still dims what is behind it."""
    lit = max(color.max() for color in ink_and_background(pixels, element.content)) > _DIMMED
    return element.layer == "app" and element.enabled is not False and bool(lit)


def _icon_class(element: Element, screen: Screen) -> str:
    """A mark that is neither placed as controls are nor captioned may be part of an illustration."""
    name = next((name for name, chance in element.names if name in ICONS and chance >= _SURE_ICON), "")
    if not name or element.kind != "icon" or element.text:
        return ""
    gaps = (gap(element.content, other.content, "right") for other in screen.elements if other.text)
    captioned = any(space is not None and space < 2 * element.content.height for space in gaps)
    return name if captioned or _is_control(element, screen.size) else ""


def _is_control(icon: Element, size: Size) -> bool:
    """Whether it is in the top or bottom bar, on a floating button, or clickable in the hierarchy."""
    y = icon.content.center[1]
    floating = icon.box != icon.content and icon.shape == "round" and y > 0.6 * size[1]
    return y < 0.2 * min(size) or y > size[1] - 0.28 * min(size) or floating or bool(icon.clickable)


def _is_label(element: Element, index: ScreenIndex) -> bool:
    text, box = element.text, element.content
    width, height = index.screen.size
    return (
        len(element.lines) == 1
        and len(text) <= _MAX_LABEL
        and sum(map(str.isalnum, text)) >= 3
        # Stray marks at either end are usually an icon or a bullet that was read as a character.
        and (text[0].isalnum() or text[0] in "$€£")
        and (text[-1].isalnum() or text[-1] in "?!.:%)")
        and not (text[0].islower() and text[-1] == ".")  # the end of a paragraph
        and not any(mark in text for mark in '"“”<>')
        and not any(len(word.text) == 1 and word.text.isalpha() for word in (words(text)[0], words(text)[-1]))
        and is_well_read(element)
        and box.height >= _MIN_HEIGHT * min(width, height) * (0.5 if is_tablet((width, height)) else 1)
        and min(box.x1, box.y1, width - box.x2, height - box.y2) > 0.004 * width  # not cut off
        and _stands_clear(box, index.screen.shot.pixels)
        and len(index.saying(text)) == 1
    )


def _stands_clear(box: Box, pixels: Pixels) -> bool:
    """Ink right beside a label is a letter that was not read, or a picture that it was read from."""
    near, far = box.height // 8 + 1, box.height // 2 + 2
    background = ink_and_background(pixels, box)[1]
    sides = (box._replace(x1=box.x1 - far, x2=box.x1 - near), box._replace(x1=box.x2 + near, x2=box.x2 + far))
    strips = [strip for side in sides if (strip := crop(pixels, side)).size]
    return all((contrast(strip, background) > 50).mean() < 0.04 for strip in strips)


def _is_button(element: Element, size: Size) -> bool:
    """The box around a label may as well be a card, a logo or a bar."""
    if element.kind != "button" or not element.shape:
        return False
    box = element.box
    filled = element.color == element.background and element.color not in _NEUTRAL
    known = any(spelling(element.text) == spelling(text) for goal in GOALS for text in goal.labels)
    centred = abs(element.content.center[0] - box.center[0]) < 0.1 * box.width
    bar = box.width > 0.5 * size[0] and box.y1 < 0.2 * size[0]
    banner = box.width > 0.97 * size[0] and box.y2 < 0.8 * size[1]
    tile = box.width < 1.3 * box.height
    # A dialog's title bar differs from a wide button only in what it says.
    title = box.width > 0.6 * size[0] and (
        words(element.text)[0].text not in ACTIONS or element.text[-1] == "?"
    )
    return bool(element.clickable) or ((filled or known) and centred and not (bar or banner or tile or title))


def _without_doubts(element: Element, icon: str, index: ScreenIndex) -> Element:
    colors = index.colors(element)
    ink, background = certain(colors.ink), certain(colors.background)
    if ink == background:
        ink = background = ""
    plain = replace(element, ink=ink, background=background, color=ink, shape="")
    if icon:
        return replace(plain, names=((ICONS[icon], 1.0),), clickable=_is_control(element, index.screen.size))
    if _is_button(element, index.screen.size):
        color = certain(colors.whole) if element.color == element.background else ""
        return replace(plain, color=color, shape=element.shape)
    if element.kind == "field" and element.evidence == "hierarchy" and element.clickable:
        return replace(plain, color="")
    return plain if element.kind in _NAMED_KINDS else replace(plain, kind="text")
