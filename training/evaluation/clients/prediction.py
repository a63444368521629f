"""What evaluation needs from the system that it scores."""

from collections.abc import Mapping
from typing import Literal, Protocol

from pydantic import BaseModel

from screens.geometry import Box
from training.common.datasets import Row


class Target(BaseModel, frozen=True):
    text: str | None = None
    tap: tuple[int, int]
    bounds: Box | None = None
    evidence: str | None = None
    confidence: float | None = None


class Prediction(BaseModel, frozen=True):
    """The part of a `/v1/ask` reply that is scored or reported."""

    answer: str
    short_answer: str | None = None
    status: Literal["grounded", "not_on_screen", "unverified"]
    target: Target | None = None
    verdict: bool | None = None
    resolution: str | None = None
    seconds: float


class System(Protocol):
    @property
    def identity(self) -> Mapping[str, str | bool | None]:
        """Everything but the row that decides a reply. It has `model` and `version`."""

    def ask(self, row: Row) -> Prediction: ...
