"""From features to probabilities: a few small networks, averaged, and a softmax that includes "none"."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from screens.grounding.locate.layout import Layout
from screens.runtime import Floats

# "None" is the answer above this share of the best target's probability: a wrong tap costs more than none.
_ABSENT = 0.5
# A target under _WEAK is mostly wrong, so "none" wins as soon as its probability passes _DOUBT.
_WEAK, _DOUBT = 0.45, 0.1


class Scorer:
    def __init__(self, weights: Mapping[str, Floats]) -> None:
        """Each matrix has one slice for each network."""
        self._weights = weights

    def probabilities(self, features: Floats) -> Floats:
        """Gives one for each element. "None" has the logit 0, and gets what they leave of 1."""
        w = self._weights
        inputs = (features - w["mean"]) / w["scale"]
        hidden = np.maximum(inputs @ w["first"] + w["first_bias"], 0)
        hidden = np.maximum(hidden @ w["second"] + w["second_bias"], 0)
        logits = (hidden @ w["last"] + inputs @ w["direct"] + w["bias"]).mean(0)[:, 0]
        chances: Floats = np.exp(logits - np.logaddexp.reduce(logits, initial=0))
        return chances


class Shares(NamedTuple):
    """The probabilities from which a decision's confidence is computed."""

    best_element: float
    best_row: float
    any_element: float


class Decision(NamedTuple):
    element: int | None
    """The index of the chosen one."""
    evidence: Floats
    """The log-odds of its `Shares`, and then 1 for the bias."""


def decide(chances: Floats, layout: Layout) -> Decision:
    """A row's title, subtitle and icon split the vote but are one target, so neighbours add up."""
    closeness = np.exp(1 - 20 * np.abs(layout.y[layout.near] - layout.y[:, None]).clip(0.05))
    together = (chances[layout.near] * closeness).sum(1)
    best = int((chances * np.sqrt(together)).argmax())
    named = Shares(best_element=chances[best], best_row=together[best], any_element=chances.sum())
    shares = np.array(named).clip(1e-3, 1 - 1e-3)
    evidence = np.array([*np.log(shares / (1 - shares)), 1], np.float32)
    enough = _ABSENT * together[best] if together[best] > _WEAK else _DOUBT
    return Decision(None if 1 - chances.sum() > enough else best, evidence)


class Calibration(NamedTuple):
    element: Floats
    """Weights from a decision's evidence to the log-odds that its element is right."""
    none: Floats
    """The same for a decision that nothing is meant."""
    threshold: Floats
    """The least confidence that is sure."""

    def judge(self, decision: Decision) -> tuple[float, bool]:
        """Gives the decision's confidence, and whether it chose an element surely enough to act on."""
        weights = self.none if decision.element is None else self.element
        confidence = float(1 / (1 + np.exp(-decision.evidence @ weights)))
        return confidence, decision.element is not None and confidence >= self.threshold.item()
