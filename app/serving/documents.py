"""The request and the reply of `/v1/screen`, which `vga screen` shares."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from app.serving.schema import ScreenInfo, ScreenSource
from screens.changes import changes
from screens.perception.document import Element, GroupKind, Kind
from screens.perception.outline import outline
from screens.screen import HierarchyUse, Screen

Bounds = tuple[int, int, int, int]


class ScreenRequest(ScreenSource):
    since: str | None = None
    """The `screen.id` of an earlier reply, to learn what has changed."""


class _Described(BaseModel):
    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True)


class ElementInfo(_Described):
    id: int
    kind: Kind
    text: str
    label: str
    """What a person would call the control, or the value."""
    value: str | None
    """What a field holds: empty if nothing, null if that cannot be told. A placeholder is no value."""
    role: Literal["title", "error", "placeholder"] | None
    tap: tuple[int, int]
    bounds: Bounds
    color: str
    checked: bool | None
    selected: bool | None
    enabled: bool | None
    covered: bool
    group: int | None


class GroupInfo(_Described):
    id: int
    kind: GroupKind
    parent: int | None
    bounds: Bounds


class Changed(_Described):
    before: ElementInfo
    after: ElementInfo


class ChangesInfo(_Described):
    added: list[ElementInfo]
    removed: list[ElementInfo]
    changed: list[Changed]


class ScreenReply(_Described):
    screen: ScreenInfo
    hierarchy: HierarchyUse
    blank: bool
    """No app is drawn, as in the screenshot of a secure window. Such a screen proves nothing."""
    elements: list[ElementInfo]
    groups: list[GroupInfo]
    text: str
    changes: ChangesInfo | None = Field(exclude_if=lambda found: found is None)
    """Only with `since`."""


def describe(screen_id: str, screen: Screen, since: Screen | None = None) -> ScreenReply:
    document = screen.document
    return ScreenReply(
        screen=ScreenInfo(id=screen_id, width=screen.size[0], height=screen.size[1]),
        hierarchy=screen.hierarchy_use,
        blank=document.blank,
        elements=list(map(_element, document.elements)),
        groups=[GroupInfo(id=g.id, kind=g.kind, parent=g.parent, bounds=g.box) for g in document.groups],
        text=outline(document),
        changes=_changes(since, screen) if since else None,
    )


def _changes(before: Screen, after: Screen) -> ChangesInfo:
    found = changes(before, after)
    return ChangesInfo(
        added=list(map(_element, found.added)),
        removed=list(map(_element, found.removed)),
        changed=[Changed(before=_element(old), after=_element(new)) for old, new in found.changed],
    )


def _element(element: Element) -> ElementInfo:
    same = {name: getattr(element, name) for name in ElementInfo.model_fields.keys() - {"role", "bounds"}}
    return ElementInfo(**same, role=element.role or None, bounds=element.box)
