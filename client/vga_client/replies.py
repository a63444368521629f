"""What the client returns. A field with a default is one that an older gateway does not send."""

from dataclasses import dataclass, fields
from typing import Any, Literal, NamedTuple, TypeVar

_T = TypeVar("_T", "Target", "Element", "Group")
HierarchyUse = Literal["used", "stale", "none"]
"""`stale` if it described another screen, `none` if it was absent or blank."""


@dataclass(frozen=True)
class Target:
    text: str
    tap: tuple[int, int]
    """Where to tap, in pixels of the image that was sent, once it is turned upright."""
    tap_normalized: tuple[float, float]
    bounds: tuple[int, int, int, int]
    color: str
    position: str
    evidence: Literal["ocr", "hierarchy", "pixels", "model"]
    confidence: float
    id: int | None = None
    """The `id` of its element in the screen's `Document`."""
    enabled: bool | None = None
    covered: bool | None = None


@dataclass(frozen=True)
class Reply:
    answer: str
    short_answer: str | None
    status: Literal["grounded", "not_on_screen", "unverified"]
    """Act only on `grounded`."""
    target: Target | None
    verdict: bool | None
    """Whether the statement of a `check` is true. It is None when that cannot be told."""
    json: dict[str, Any]
    """The whole reply, with `referents`, `usage` and the rest."""
    hierarchy: HierarchyUse | None = None
    reason: str | None = None
    """Why, for a `check` and for a reply that is not `grounded`."""
    data: Any = None
    """What `extract` found."""


@dataclass(frozen=True)
class Element:
    """A state that does not apply, or cannot be told, is None."""

    id: int
    kind: str
    text: str
    label: str
    """What a person would call the control, or the value."""
    value: str | None
    """What a field holds. A placeholder is no value."""
    role: Literal["title", "error", "placeholder"] | None
    tap: tuple[int, int]
    bounds: tuple[int, int, int, int]
    color: str
    checked: bool | None
    selected: bool | None
    enabled: bool | None
    covered: bool
    group: int | None


@dataclass(frozen=True)
class Group:
    id: int
    kind: str
    parent: int | None
    bounds: tuple[int, int, int, int]


class Change(NamedTuple):
    before: Element
    after: Element


@dataclass(frozen=True)
class Changes:
    """False when nothing has changed."""

    added: list[Element]
    removed: list[Element]
    changed: list[Change]

    def __bool__(self) -> bool:
        return bool(self.added or self.removed or self.changed)


@dataclass(frozen=True)
class Document:
    id: str
    size: tuple[int, int]
    hierarchy: HierarchyUse
    blank: bool
    """No app is drawn, as in the screenshot of a secure window. Such a screen proves nothing."""
    elements: list[Element]
    """In reading order."""
    groups: list[Group]
    text: str
    """The whole document, for a prompt."""
    changes: Changes | None
    """Only with `since`."""
    json: dict[str, Any]


def reply_of(data: dict[str, Any]) -> Reply:
    target = _typed(Target, data["target"]) if data["target"] else None
    said = data["answer"], data["short_answer"], data["status"]
    return Reply(*said, target, data["verdict"], data, *map(data.get, ("hierarchy", "reason", "data")))


def document_of(data: dict[str, Any]) -> Document:
    screen, found = data["screen"], data.get("changes")
    return Document(
        id=screen["id"],
        size=(screen["width"], screen["height"]),
        hierarchy=data["hierarchy"],
        blank=data["blank"],
        elements=_elements(data["elements"]),
        groups=[_typed(Group, group) for group in data["groups"]],
        text=data["text"],
        changes=_changes(found) if found else None,
        json=data,
    )


def _changes(data: dict[str, Any]) -> Changes:
    changed = [Change(*_elements([pair["before"], pair["after"]])) for pair in data["changed"]]
    return Changes(_elements(data["added"]), _elements(data["removed"]), changed)


def _elements(items: list[dict[str, Any]]) -> list[Element]:
    return [_typed(Element, item) for item in items]


def _typed(kind: type[_T], data: dict[str, Any]) -> _T:
    """Fields that a newer gateway adds are passed over."""
    known = {field.name: data[field.name] for field in fields(kind) if field.name in data}
    known.update({name: tuple(value) for name, value in known.items() if isinstance(value, list)})
    return kind(**known)
