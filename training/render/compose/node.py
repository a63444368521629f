"""A component of a screen: what a kit should draw, and what is true of it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Self

from training.render.content.numbers import Number
from training.render.truth import GroupKind, Kind, Role


@dataclass(eq=False)
class Node:
    type: str
    """The macro that draws it."""
    key: int
    """Unique on its screen, and the same on the screen's twin."""
    kind: Kind | None = None
    group: GroupKind | None = None
    children: list["Node"] = field(default_factory=list)
    slot: str = ""
    """Where in its parent it goes."""
    style: dict[str, Any] = field(default_factory=dict)
    """Options for its macro."""
    text: str = ""
    english: str = ""
    role: Role | None = None
    icon: str = ""
    placeholder: str = ""
    number: Number | None = None
    fraction: float | None = None
    checked: bool | None = None
    selected: bool | None = None
    enabled: bool | None = None
    focused: bool | None = None
    password: bool = False
    label: "Node | None" = None
    collection: str = ""
    record: dict[str, "Node"] = field(default_factory=dict)

    def at(self, slot: str = "") -> list["Node"]:
        return [child for child in self.children if child.slot == slot]

    def into(self, slot: str) -> Self:
        self.slot = slot
        return self

    def named(self, label: "Node | None") -> Self:
        self.label = label
        return self

    def holds(self, collection: str, /, **fields: "Node | None") -> Self:
        self.collection = collection
        self.record = {name: node for name, node in fields.items() if node}
        return self

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.walk()
