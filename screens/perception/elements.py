"""One thing on a screen that a person could name or tap."""

from dataclasses import dataclass
from typing import Literal

from screens.geometry import Box
from screens.perception.text.ocr import Line

Kind = Literal["text", "button", "field", "icon", "switch", "checkbox", "radio", "slider", "image"]
Evidence = Literal["ocr", "hierarchy", "pixels"]
Shape = Literal["", "round", "rounded", "square", "rectangular"]
Layer = Literal["app", "dimmed", "status_bar", "navigation_bar", "keyboard"]


@dataclass(frozen=True)
class Element:
    box: Box
    """The tappable extent: the button, field or row around the content, where one is known."""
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
    """`dimmed` is behind a dialog or drawer."""
    lines: tuple[Line, ...] = ()
    """The OCR lines of `text`, to find one word or link in it."""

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

    @property
    def system(self) -> bool:
        """Part of the status bar, the navigation bar or the keyboard."""
        return self.layer not in ("app", "dimmed")

    def find(self, phrase: str) -> Box | None:
        """The box of `phrase` within this element's text."""
        return next((box for line in self.lines if (box := line.find(phrase))), None)
