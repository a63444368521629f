"""Fits the calibration on requests that were written separately, about apps that no training saw."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from screens.grounding.trust.calibration import Calibration, Thresholds, chance_of
from screens.grounding.trust.signals import Signals, of_clause
from screens.grounding.verdict import decide
from screens.grounding.verifier import Weighed
from screens.language.query import Query

# Each is stricter than what we promise, since other apps and other people's wording are harder.
_FALSE_PASSES, _FALSE_FAILURES = 0.016, 0.035
_PRECISION = {"locate": 0.975, "answer": 0.96}
# With this, under 4% of wrong proposals for these taps are grounded: see `loadtest.benchmarks.proposals`.
_AGREED = 0.55
_PENALTIES = 1.0, 3.0


class Statement(NamedTuple):
    query: Query
    clauses: list[Weighed]
    true: bool


class Attempt(NamedTuple):
    """At a tap or an answer."""

    signals: Signals
    score: float
    """Of the likeliest element, from 0 to 1."""
    absent: bool


def fit(statements: Sequence[Statement], taps: Sequence[Attempt], answers: Sequence[Attempt]) -> Calibration:
    # Each clause of a true "and" is true, and each of a false "or" is false.
    known = [s for s in statements if len(s.clauses) == 1 or s.true is not s.query.either]
    clauses = [(of_clause(clause), s.true, 1 / len(s.clauses)) for s in known for clause in s.clauses]
    calibration = Calibration(
        locate=thresholds(taps, _PRECISION["locate"]),
        answer=thresholds(answers, _PRECISION["answer"]),
        clause=_logistic(*zip(*clauses, strict=True)),
        true_above=1,
        false_below=0,
    )
    weighed = [(s, [chance_of(calibration.clause, of_clause(one)) for one in s.clauses]) for s in statements]
    for name, wrong, allowed in (
        ("true_above", True, _FALSE_PASSES),
        ("false_below", False, _FALSE_FAILURES),
    ):
        cases = [(s, chances) for s, chances in weighed if s.true is not wrong]
        # The threshold moves inward from its safe end, until the next step would make too many mistakes.
        for margin in np.arange(0.01, 0.5, 0.01).round(2).tolist():
            looser = calibration.model_copy(update={name: round(1 - margin, 2) if wrong else margin})
            verdicts = (decide(s.query, s.clauses, chances, looser) for s, chances in cases)
            if sum(verdict.outcome.truth is wrong for verdict in verdicts) > allowed * len(cases):
                break
            calibration = looser
    return calibration


def thresholds(attempts: Sequence[Attempt], precision: float) -> Thresholds:
    signals, scores, absences = zip(*attempts, strict=True)
    right, absent = (_logistic(signals, answers, [1] * len(signals)) for answers in (scores, absences))
    given = [(chance_of(right, own), score) for own, score in zip(signals, scores, strict=True)]
    sure = next(
        cut
        for cut in np.arange(0.5, 1.005, 0.01).round(2).tolist()
        if np.mean([score for chance, score in given if chance >= cut] or [1]) >= precision
    )
    return Thresholds(right=right, absent=absent, sure=sure, agreed=_AGREED)


def _logistic(rows: Sequence[Signals], answers: Sequence[float], counts: Sequence[float]) -> Signals:
    """By Newton's method. The weights of one sort of clause are held nearer to zero than the general ones."""
    names = sorted({name for row in rows for name in row})
    x, y = np.array([[row.get(name, 0) for name in names] for row in rows], float), np.array(answers, float)
    weights, penalties = np.zeros(len(names)), np.array([_PENALTIES[":" in name] for name in names])
    for _ in range(15):
        chances = 1 / (1 + np.exp(-x @ weights))
        curvature = x.T * (counts * chances * (1 - chances)) @ x + np.diag(penalties)
        weights += np.linalg.solve(curvature, x.T @ (counts * (y - chances)) - penalties * weights)
    return {name: round(weight, 3) for name, weight in zip(names, weights.tolist(), strict=True) if weight}
