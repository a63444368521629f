"""The screen as a person would list it: elements with their label, value and state, in groups."""

from dataclasses import dataclass
from typing import Literal

from screens.geometry import Box
from screens.perception.text.line import Line

Kind = Literal[
    "text", "button", "field", "icon", "switch", "checkbox", "radio", "slider", "image",
    "tab", "link", "key", "badge", "spinner", "progress",
]  # fmt: skip
Region = Literal[
    "app_bar", "tab_bar", "dialog", "sheet", "menu", "drawer", "toast", "error", "banner",
    "keyboard", "keypad", "status_bar", "navigation_bar",
]  # fmt: skip
GroupKind = Literal["row", "list", "card"] | Region
Role = Literal["", "title", "error", "placeholder"]
Evidence = Literal["ocr", "hierarchy", "pixels"]
Shape = Literal["", "round", "rounded", "square", "rectangular"]
Layer = Literal["app", "dimmed", "status_bar", "navigation_bar", "keyboard"]

TOGGLES: tuple[Kind, ...] = ("switch", "checkbox", "radio")
MODAL: tuple[Region, ...] = ("dialog", "sheet", "menu", "drawer")


@dataclass(frozen=True)
class Element:
    box: Box
    """The tappable extent: the button or field around the content, where one is known."""
    content: Box
    """The label or glyph itself, inside `box`."""
    kind: Kind
    text: str = ""
    """What it visibly says."""
    names: tuple[tuple[str, float], ...] = ()
    """What else it may be called, with probabilities: icon classes, its description, its resource id."""
    evidence: Evidence = "pixels"
    clickable: bool | None = None
    checked: bool | None = None
    selected: bool | None = None
    enabled: bool | None = None
    color: str = ""
    """What a person would call it by: the fill of a filled control, otherwise the ink."""
    ink: str = ""
    background: str = ""
    shape: Shape = ""
    """Of its visible outline; empty when it has none."""
    layer: Layer = "app"
    """`dimmed` is under a dialog, sheet, menu, drawer, toast or keyboard."""
    lines: tuple[Line, ...] = ()
    """The OCR lines of `text`, to find one word or link in it."""
    id: int = 0
    """Its number in the document, from 1 in reading order."""
    label: str = ""
    """What a person would call the control, or the value: "Total" for "$24.50"."""
    label_id: int | None = None
    """The text element that gives `label`, where that is another element."""
    value: str | None = None
    """What a field holds: empty if nothing, and None if that cannot be told."""
    role: Role = ""
    """`placeholder`: a field's `text` is only its hint."""
    group: int | None = None
    """The innermost group that holds it."""

    @property
    def tap(self) -> tuple[int, int]:
        """On the content: the middle of a row or card may belong to another control."""
        return (self.box if self.kind == "field" else self.content).center

    @property
    def name(self) -> str:
        """The likeliest of `names`, or "" if none is likely."""
        return self.names[0][0] if self.names and self.names[0][1] >= 0.5 else ""

    @property
    def dimmed(self) -> bool:
        return self.layer == "dimmed"

    covered = dimmed

    @property
    def system(self) -> bool:
        """Part of the status bar, the navigation bar or the keyboard."""
        return self.layer not in ("app", "dimmed")

    def find(self, phrase: str) -> Box | None:
        """The box of `phrase` within this element's text."""
        return next((box for line in self.lines if (box := line.find(phrase))), None)


@dataclass(frozen=True)
class Group:
    id: int
    kind: GroupKind
    parent: int | None
    box: Box
    """Around its elements."""


@dataclass(frozen=True)
class Document:
    elements: tuple[Element, ...] = ()
    """In reading order."""
    groups: tuple[Group, ...] = ()
    """Numbered from 1, each after its parent."""
    blank: bool = False
    """Nothing is drawn, as in the screenshot of a secure window. Such a screen proves nothing."""
