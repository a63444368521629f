"""What grounding concludes. `/v1/ask` sends it as it is."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, JsonValue

from screens.geometry import Box
from screens.grounding.choices import Seen
from screens.perception.document import Element
from screens.referents import position
from screens.screen import Screen

Status = Literal["grounded", "not_on_screen", "unverified"]


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True)


class Target(_Frozen):
    id: int | None
    """Its number in `/v1/screen`. Null where a model points and no element was found."""
    text: str
    """What the element says; for an icon, its name."""
    tap: tuple[int, int]
    """Pixels of the upright uploaded image."""
    tap_normalized: tuple[float, float]
    bounds: tuple[int, int, int, int]
    color: str
    position: str
    enabled: bool | None
    covered: bool
    evidence: Literal["ocr", "hierarchy", "pixels", "model"]
    confidence: float


class Finding(_Frozen):
    answer: str
    short_answer: str | None
    status: Status
    reason: str | None
    """Why. Always there for `check`, and for a reply that is not `grounded`."""
    target: Target | None
    referents: list[Target]
    """Every element that the answer names; the first is the target."""
    verdict: bool | None
    data: JsonValue = None
    """For `extract`."""


class Grounded(NamedTuple):
    finding: Finding
    settled: bool = True
    """False if a model's proposal could improve it."""


def finding(
    answer: str, short: str | None, status: Status, reason: str | None, targets: Sequence[Target] = ()
) -> Finding:
    return Finding(
        answer=answer,
        short_answer=short,
        status=status,
        reason=reason,
        target=targets[0] if targets else None,
        referents=list(targets),
        verdict=None,
    )


def target_of(screen: Screen, seen: Seen, confidence: float) -> Target:
    element = screen.elements[seen.element]
    words = element.find(seen.text) if seen.text != element.text else None
    return target_at(
        screen, element, words or element.box, words.center if words else element.tap, seen.text, confidence
    )


def target_at(
    screen: Screen, element: Element | None, box: Box, tap: tuple[int, int], text: str, confidence: float
) -> Target:
    x, y = (min(max(value, 0), side - 1) for value, side in zip(tap, screen.size, strict=True))
    return Target(
        id=element.id if element else None,
        text=text,
        tap=(x, y),
        tap_normalized=(round(x / screen.size[0], 4), round(y / screen.size[1], 4)),
        bounds=box.clipped(screen.size),
        color=element.color if element else "",
        position=position(box, screen.size),
        enabled=element.enabled if element else None,
        covered=bool(element and element.covered),
        evidence=element.evidence if element else "model",
        confidence=round(confidence, 3),
    )
