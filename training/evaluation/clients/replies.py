"""What evaluation needs of whatever is being scored, and how asking it can fail."""

from collections.abc import Mapping
from typing import Literal, Protocol

from pydantic import BaseModel

from screens.geometry import Box
from training.evaluation.datasets import Row
from vga_common.errors import InputError


class Target(BaseModel, frozen=True):
    text: str | None = None
    tap: tuple[int, int]
    bounds: Box | None = None
    evidence: str | None = None
    confidence: float | None = None


class Reply(BaseModel, frozen=True):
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

    def ask(self, row: Row) -> Reply: ...


class RowError(Exception):
    """One row failed. The others may still succeed."""


def refusal(url: str, status: int, message: str, key_variable: str) -> Exception:
    """The error for an HTTP status: one that every row would get ends the run."""
    text = f"{url} answered {status}: {message[:300]}"
    if status in (401, 403):
        return InputError(f"{text} (the API key is read from {key_variable})")
    return InputError(text) if status < 400 or status in (404, 405) else RowError(text)
