"""What evaluation needs from the system that it scores."""

from collections.abc import Mapping
from typing import Literal, Protocol

from pydantic import BaseModel, JsonValue

from screens.geometry import Box
from training.common.datasets import Row


class Target(BaseModel, frozen=True):
    text: str | None = None
    tap: tuple[int, int]
    bounds: Box | None = None
    evidence: str | None = None
    confidence: float | None = None


class Usage(BaseModel, frozen=True):
    prompt_tokens: int


class Prediction(BaseModel, frozen=True):
    """The part of a `/v1/ask` reply that is scored or reported."""

    answer: str
    short_answer: str | None = None
    status: Literal["grounded", "not_on_screen", "unverified"]
    target: Target | None = None
    verdict: bool | None = None
    reason: str | None = None
    data: JsonValue = None
    resolution: str | None = None
    usage: Usage | None = None
    yes_odds: float | None = None
    """Of the model's own first token, where a statement was put to it through chat."""
    seconds: float

    @property
    def ran_model(self) -> bool:
        """A gateway answers from the screen alone where it can."""
        return self.usage is None or self.usage.prompt_tokens > 0


class System(Protocol):
    @property
    def identity(self) -> Mapping[str, str | bool | None]:
        """Everything but the row that decides a reply. It has `model` and `version`."""

    def ask(self, row: Row) -> Prediction: ...
