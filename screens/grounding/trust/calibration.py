"""Turns signals into the chance of being right, and says how sure is sure enough."""

import math
from functools import cache
from typing import NamedTuple

from pydantic import BaseModel, ConfigDict

from screens.grounding.layout import Layout
from screens.grounding.trust.signals import Signals, of_candidates
from screens.grounding.verifier import Candidates
from screens.runtime import WEIGHTS

FILE = WEIGHTS / "calibration.json"


class Trust(NamedTuple):
    confidence: float
    sure: bool
    absent: bool
    """It is likelier that the screen lacks what was asked for."""


class Thresholds(BaseModel):
    """For the likeliest tap or answer. Each set of weights is a logistic model over `signals`."""

    model_config = ConfigDict(extra="forbid")

    right: Signals
    absent: Signals
    """That what was asked for is not on the screen."""
    sure: float
    """On the chance that it is right."""
    agreed: float
    """On the verifier's own chance. It is enough where a model, which saw the screen, says the same."""

    def trust(self, candidates: Candidates, layout: Layout, request: str) -> Trust:
        found = of_candidates(candidates, layout, request)
        right, absent = chance_of(self.right, found), chance_of(self.absent, found)
        return Trust(right, right >= self.sure, not candidates.best or absent > right)


class Calibration(BaseModel):
    model_config = ConfigDict(extra="forbid")

    locate: Thresholds
    answer: Thresholds
    clause: Signals
    """That a clause is true."""
    true_above: float
    false_below: float


@cache
def shipped() -> Calibration:
    return Calibration.model_validate_json(FILE.read_bytes())


def chance_of(weights: Signals, signals: Signals) -> float:
    """A signal that the fitting never met has no weight."""
    return 1 / (1 + math.exp(-sum(weights.get(name, 0) * value for name, value in signals.items())))
