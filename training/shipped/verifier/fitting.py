"""Fits the calibration on requests that were written separately, about apps that no training saw."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from screens.grounding.calibration import Calibration, Thresholds, odds, signals
from screens.grounding.verdict import decide
from screens.grounding.verifier import Weighed
from screens.language.query import Query

# Each is stricter than what we promise, since other apps and other people's wording are harder.
_FALSE_PASSES, _FALSE_FAILURES = 0.016, 0.035
_PRECISION = {"locate": 0.975, "answer": 0.96}
_AGREED = 0.3


class Statement(NamedTuple):
    query: Query
    clauses: list[Weighed]
    true: bool


class Attempt(NamedTuple):
    """At a tap or an answer."""

    chance: float
    score: float
    """Of the likeliest element, from 0 to 1."""
    none: float
    """The chance that nothing is meant, against that element."""
    absent: bool


def fit(statements: Sequence[Statement], taps: Sequence[Attempt], answers: Sequence[Attempt]) -> Calibration:
    single = [(signals(s.clauses[0]), s.true) for s in statements if len(s.clauses) == 1]
    weights = _logistic([list(found.values()) for found, _ in single], [true for _, true in single])
    calibration = Calibration(
        locate=_thresholds(taps, _PRECISION["locate"]),
        answer=_thresholds(answers, _PRECISION["answer"]),
        clause=dict(zip(single[0][0], weights, strict=True)),
        true_above=1,
        false_below=0,
    )
    for name, wrong, allowed in (
        ("true_above", True, _FALSE_PASSES),
        ("false_below", False, _FALSE_FAILURES),
    ):
        cases = [statement for statement in statements if statement.true is not wrong]
        # The threshold moves inward from its safe end, until the next step would make too many mistakes.
        for margin in np.arange(0.01, 0.5, 0.01).round(2).tolist():
            looser = calibration.model_copy(update={name: round(1 - margin, 2) if wrong else margin})
            if sum(decide(s.query, s.clauses, looser).outcome.truth is wrong for s in cases) > allowed * len(
                cases
            ):
                break
            calibration = looser
    return calibration


def _thresholds(attempts: Sequence[Attempt], precision: float) -> Thresholds:
    chance, score, none, absent = (np.array(column) for column in zip(*attempts, strict=True))
    cuts = np.arange(0.05, 0.955, 0.01).round(2).tolist()
    # Many cuts score nearly alike, so a slight pull toward one half decides between them.
    lacking = max(cuts, key=lambda cut: np.where(none >= cut, absent, score).mean() - abs(cut - 0.5) / 50)
    given = none < lacking
    sure = next(
        (cut for cut in cuts if cut >= 0.5 and score[given & (chance >= cut)].mean() >= precision), cuts[-1]
    )
    slope, offset = _logistic([[odds(one), 1] for one in chance[given]], (score[given] > 0.5).tolist())
    return Thresholds(sure=sure, agreed=_AGREED, absent=lacking, slope=slope, offset=offset)


def _logistic(rows: Sequence[Sequence[float]], answers: Sequence[bool]) -> list[float]:
    """By Newton's method, with a small penalty on each weight."""
    x, y, weights = np.array(rows), np.array(answers), np.zeros(len(rows[0]))
    for _ in range(25):
        chances = 1 / (1 + np.exp(-x @ weights))
        curvature = x.T * (chances * (1 - chances)) @ x + np.eye(len(weights))
        weights += np.linalg.solve(curvature, x.T @ (y - chances) - weights)
    return [round(weight, 4) for weight in weights.tolist()]
