"""How far the verifier's chances can be trusted. `training.shipped.verifier` fits these on held-out apps."""

import math
from functools import cache

from pydantic import BaseModel, ConfigDict

from screens.grounding.verifier import Weighed
from screens.runtime import WEIGHTS

FILE = WEIGHTS / "calibration.json"


class Thresholds(BaseModel):
    """On the chance of the likeliest tap or answer."""

    model_config = ConfigDict(extra="forbid")

    sure: float
    agreed: float
    """Enough where a model, which saw the screen by itself, says the same."""
    absent: float
    """From this `Candidates.lacking`, the reply says that it is not on the screen."""
    slope: float
    offset: float

    def confidence(self, chance: float) -> float:
        return _chance(self.slope * odds(chance) + self.offset)


class Calibration(BaseModel):
    model_config = ConfigDict(extra="forbid")

    locate: Thresholds
    answer: Thresholds
    clause: dict[str, float]
    """A weight for each of `signals`."""
    true_above: float
    false_below: float

    def truth(self, weighed: Weighed) -> float:
        """The chance that a clause is true."""
        return _chance(sum(self.clause[name] * value for name, value in signals(weighed).items()))


def signals(weighed: Weighed) -> dict[str, float]:
    chances, opinion = weighed.chances, odds(weighed.holds)
    judged, missing = chances["open"], chances["missing"]
    return {
        "bias": 1,
        "supported": odds(chances["true"] + chances["absent"] + judged * weighed.holds),
        "contradicted": odds(chances["false"] + missing + judged * (1 - weighed.holds)),
        "opinion": (1 - judged) * opinion,
        "opinion_alone": judged * opinion,
        "judged": judged,
        "absent": chances["absent"],
        "missing": missing,
        "margin": chances["true"] - chances["false"],
    }


@cache
def shipped() -> Calibration:
    return Calibration.model_validate_json(FILE.read_bytes())


def odds(chance: float) -> float:
    return math.log((max(chance, 0) + 0.002) / (max(1 - chance, 0) + 0.002))


def _chance(log_odds: float) -> float:
    return 1 / (1 + math.exp(-log_odds))
