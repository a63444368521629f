"""Logistic scorers over named features. `training.shipped.reader` fits their weights."""

import json
import math
from functools import cache

from screens import runtime

Features = dict[str, float]

WEIGHTS = runtime.WEIGHTS / "scorers.json"


@cache
def weights(scorer: str) -> Features:
    return dict(json.loads(WEIGHTS.read_bytes())[scorer])


def log_odds(scorer: str, features: Features) -> float:
    known = weights(scorer)
    return sum(known.get(name, 0) * value for name, value in features.items())


def chance(odds: float) -> float:
    return (1 + math.tanh(odds / 2)) / 2
