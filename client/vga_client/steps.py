"""What a `Phone` saw and did in one step."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from .client import Client
from .drivers.base import Point
from .redaction import Bounds, Secret
from .replies import Document, Reply


class StepFailed(AssertionError):
    """The app did not show what a step needed. The message says what was expected, what was seen, and why."""


@dataclass(frozen=True)
class View:
    """One screenshot with its hierarchy, and the gateway that reads it."""

    client: Client
    image: bytes = field(repr=False)
    hierarchy: str | bytes | None = field(repr=False)

    @cached_property
    def document(self) -> Document:
        return self.client.screen(self.image, hierarchy=self.hierarchy)

    def ask(self, question: str, task: Literal["answer", "locate", "check"]) -> Reply:
        return self.client.ask(self.image, question, task=task, hierarchy=self.hierarchy)

    def extract(self, what: str, schema: dict[str, Any]) -> Reply:
        return self.client.extract(self.image, schema, what, hierarchy=self.hierarchy)


@dataclass(repr=False)
class Step:
    """Its text and its screenshot may hold secrets. `redaction` takes them out."""

    action: str
    subject: str
    view: View | None = None
    """The last screen that it looked at, which for an action is the one before it."""
    boxes: list[Bounds] = field(default_factory=list)
    """The target first, and then any other element that the reply rests on."""
    path: list[Point] = field(default_factory=list)
    """Where the finger went, in the screenshot's pixels."""
    result: str = ""
    error: str | None = None
    secret: Secret | None = None
    seconds: float = 0


listeners: list[Callable[[Step], None]] = []
"""Each is called with every finished step of every `Phone`."""
