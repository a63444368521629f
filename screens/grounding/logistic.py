"""Logistic scorers over named features, and the check that any fitted weights match their features."""

import json
import math
from collections.abc import Sequence
from functools import cache
from itertools import zip_longest

from screens import runtime

Features = dict[str, float]

WEIGHTS = runtime.WEIGHTS / "scorers.json"


class WeightsError(RuntimeError):
    """The code computes other features than its weights were fitted on."""


def require_features(source: str, fitted: Sequence[str], computed: Sequence[str]) -> None:
    """Weights are applied by position, so the names must agree in order too."""
    for number, (old, new) in enumerate(zip_longest(fitted, computed), 1):
        if old != new:
            raise WeightsError(
                f"{source} does not fit this code: feature {number} is {old!r} in the weights and {new!r} "
                "in the code. Refit the weights with training.shipped."
            )


@cache
def weights(scorer: str) -> Features:
    return dict(json.loads(WEIGHTS.read_bytes())[scorer])


def log_odds(scorer: str, features: Features, *, complete: bool = False) -> float:
    """A feature that is left out counts as 0, unless `complete` says that all must be given."""
    known = weights(scorer)
    if not (features.keys() == known.keys() if complete else features.keys() <= known.keys()):
        computed = features if complete else known | features
        require_features(f"The {scorer} scorer in {WEIGHTS}", sorted(known), sorted(computed))
    return sum(known[name] * value for name, value in features.items())


def chance(odds: float) -> float:
    return (1 + math.tanh(odds / 2)) / 2
