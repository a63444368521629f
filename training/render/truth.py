"""What a rendered screen shows. docs/rendering.md gives the conventions."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict

from screens.geometry import Box, Size

SUFFIX = ".truth.json"
"""A plain `.json` beside a screenshot would be read as its Rico hierarchy."""

Split = Literal["train", "validation", "test"]
Kind = Literal[
    "text", "button", "field", "icon", "switch", "checkbox", "radio", "slider",
    "image", "tab", "link", "key", "badge", "spinner", "progress",
]  # fmt: skip
GroupKind = Literal[
    "row", "list", "card", "app_bar", "tab_bar", "dialog", "sheet", "menu", "drawer",
    "toast", "error", "banner", "keyboard", "keypad", "status_bar", "navigation_bar",
]  # fmt: skip
Role = Literal["title", "heading", "body", "secondary", "value", "error"]
Bug = Literal[
    "digit", "sign", "currency", "toggle", "row_missing", "row_added",
    "order", "error_banner", "spinner", "disabled_button",
]  # fmt: skip


class _Model(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Line(_Model):
    text: str
    bounds: Box


class Element(_Model):
    id: int
    """Its index in `Truth.elements`."""
    kind: Kind
    bounds: Box
    text: str = ""
    lines: list[Line] = []
    english: str | None = None
    """The English for `text`, on a screen in another language."""
    role: Role | None = None
    label: str | None = None
    label_id: int | None = None
    value: str | None = None
    placeholder: str | None = None
    number: float | None = None
    """The number that the text states, or how far a slider or progress bar is, from 0 to 1."""
    unit: str | None = None
    """A currency's ISO code, or a unit such as `%`, `°` or `km`."""
    icon: str | None = None
    icon_bounds: Box | None = None
    checked: bool | None = None
    selected: bool | None = None
    enabled: bool | None = None
    focused: bool | None = None
    password: bool = False
    clickable: bool = False
    covered: bool = False
    cut: bool = False
    """Part of it is off the screen, hidden, or replaced by an ellipsis."""
    group: int | None = None


class Group(_Model):
    id: int
    """Its index in `Truth.groups`."""
    kind: GroupKind
    parent: int | None
    bounds: Box
    cut: bool = False
    """Some of its content is not wholly visible, so a count of what shows may be too low."""


class Cell(_Model):
    value: bool | float | str
    unit: str | None = None
    element: int


class Record(_Model):
    collection: str
    """What the list holds, such as `transactions`."""
    group: int
    fields: dict[str, Cell]
    """Only those that are wholly visible."""


class Change(_Model):
    kind: Bug
    before: list[int]
    """Element ids on the original screen."""
    after: list[int]
    """Element ids on the twin."""


class Truth(_Model):
    name: str
    image: str
    """The screenshot's file name."""
    split: Split
    size: Size
    pixel_ratio: float
    kit: str
    look: str
    platform: Literal["android", "ios"]
    theme: Literal["light", "dark"]
    language: str
    locale: str
    screen_type: str
    elements: list[Element]
    groups: list[Group]
    records: list[Record]
    twin_of: str | None = None
    change: Change | None = None

    def groups_around(self, element: Element) -> Iterator[Group]:
        """The innermost comes first."""
        group = element.group
        while group is not None:
            yield self.groups[group]
            group = self.groups[group].parent


def read_truths(folder: Path) -> Iterator[Truth]:
    for path in sorted(folder.glob(f"*{SUFFIX}")):
        yield Truth.model_validate_json(path.read_bytes())
