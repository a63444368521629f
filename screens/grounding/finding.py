"""What grounding concludes. `/v1/ask` sends it as it is."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

Status = Literal["grounded", "not_on_screen", "unverified"]


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True)


class Target(_Frozen):
    text: str
    """What the element says; for an icon, its name."""
    tap: tuple[int, int]
    """Pixels of the upright uploaded image."""
    tap_normalized: tuple[float, float]
    bounds: tuple[int, int, int, int]
    color: str
    position: str
    evidence: Literal["ocr", "hierarchy", "pixels", "model"]
    confidence: float


class Finding(_Frozen):
    answer: str
    short_answer: str | None
    status: Status
    target: Target | None
    referents: list[Target]
    """Every element that the answer names; the first is the target."""
    verdict: bool | None
