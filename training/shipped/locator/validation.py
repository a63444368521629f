"""Cross-validation by screen, which gives both the published scores and the calibration."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from screens.grounding.locate.scorer import Calibration, Decision, Scorer, decide
from screens.runtime import Floats
from training.shipped.labelled import KINDS, fold
from training.shipped.locator.samples import Case, samples
from training.shipped.locator.scorer import fit_scorer, fit_softmax

_FOLDS = 3
# A margin over the 90% that is promised, since the threshold is chosen on a finite sample.
_PRECISION = 0.92


class Outcome(NamedTuple):
    kind: str
    decision: Decision
    right: bool


def held_out_chances(cases: Sequence[Case], networks: int, epochs: int) -> list[Floats]:
    folds = [fold(case.view.row.image, _FOLDS) for case in cases]
    scorers = []
    for held in range(_FOLDS):
        others = [case for case, number in zip(cases, folds, strict=True) if number != held]
        scorers.append(Scorer(fit_scorer(samples(others), networks, epochs)))
    return [scorers[held].probabilities(case.features) for case, held in zip(cases, folds, strict=True)]


def outcomes(cases: Sequence[Case], chances: Sequence[Floats]) -> list[Outcome]:
    """Scores the labelled requests, and leaves out the synthetic ones."""
    found = []
    for case, probabilities in zip(cases, chances, strict=True):
        example = case.example
        if example.kind in KINDS:
            decision = decide(probabilities, case.scene.layout)
            right = decision.element is None if example.is_absent else decision.element in example.targets
            found.append(Outcome(example.kind, decision, right))
    return found


def calibrate(results: Sequence[Outcome]) -> Calibration:
    taps = [result for result in results if result.decision.element is not None]
    element, none = _curve(taps), _curve([result for result in results if result.decision.element is None])
    unsure = Calibration(element, none, np.ones(1, np.float32))
    confidence = np.array([unsure.judge(tap.decision)[0] for tap in taps])
    order = np.argsort(-confidence)
    precision = np.cumsum([taps[i].right for i in order]) / np.arange(1, len(taps) + 1)
    passing = confidence[order][precision >= _PRECISION]
    return unsure._replace(threshold=np.array([passing.min(initial=1)], np.float32))


def _curve(results: Sequence[Outcome]) -> Floats:
    evidence = np.array([result.decision.evidence for result in results], np.float32).reshape(-1, 4)
    weights = fit_softmax(evidence, [int(result.right) for result in results], 2, 1e-4)
    odds: Floats = weights[:, 1] - weights[:, 0]
    return odds


HEADER = (
    f"| | {' | '.join(KINDS)} | sure taps that are right | taps that are sure |\n{'|---' * (len(KINDS) + 3)}|"
)


def table_row(title: str, results: Sequence[Outcome]) -> str:
    calibration = calibrate(results)
    taps = [(calibration.judge(r.decision)[1], r.right) for r in results if r.decision.element is not None]
    groups = [[result.right for result in results if result.kind == kind] for kind in KINDS]
    groups += [[right for sure, right in taps if sure], [sure for sure, _ in taps]]
    return f"| {title} | {' | '.join(f'{100 * sum(group) / max(len(group), 1):.1f}' for group in groups)} |"
