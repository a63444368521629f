"""The one place where a statement becomes true, false or neither."""

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

from screens.grounding.logic import Outcome, combined
from screens.grounding.trust.calibration import Calibration
from screens.grounding.verifier import Weighed
from screens.language.query import Query

_UNCLEAR = "It is not clear enough what the statement is about."
_PLAUSIBLE = 0.05


class Opinion(NamedTuple):
    """A language model's word on the whole statement."""

    odds: float
    """The log-odds of its "yes" against its "no"."""
    passes_above: float | None = None
    """Measured for this version of the model. Without it, its "yes" passes nothing."""


class Verdict(NamedTuple):
    outcome: Outcome
    chance: float
    """That the statement is true."""

    @property
    def proved(self) -> bool:
        return self.outcome.truth is not None and self.outcome.basis != "open"


def decide(
    query: Query,
    clauses: Sequence[Weighed],
    chances: Sequence[float],
    calibration: Calibration,
    opinion: Opinion | None = None,
) -> Verdict:
    """`chances` are the calibrated ones, that each clause is true."""
    chance = query.chance * (1 - prod(1 - one for one in chances) if query.either else prod(chances))
    outcomes = [_of_clause(clause, own, calibration) for clause, own in zip(clauses, chances, strict=True)]
    outcome = combined(outcomes, query.either)
    if outcome.truth and chance < calibration.true_above:
        outcome = outcome._replace(truth=None, reason=_UNCLEAR)
    # A model speaks only where meaning is all that is left open, and never against a computed condition.
    undecided = [one for one in outcomes if one.truth is None]
    if opinion and outcome.truth is None and undecided and all(one.basis == "open" for one in undecided):
        if opinion.odds < 0 and chance < 0.5:
            return Verdict(
                outcome._replace(truth=False, reason="The model judges that it is not so."), chance
            )
        disputed = any(one.chances["false"] >= _PLAUSIBLE for one in clauses)
        sure = opinion.passes_above is not None and opinion.odds > opinion.passes_above
        if sure and chance > 0.5 and not disputed:
            return Verdict(outcome._replace(truth=True, reason="The model judges that it is so."), chance)
    return Verdict(outcome, chance)


def _of_clause(clause: Weighed, chance: float, calibration: Calibration) -> Outcome:
    if not clause.outcomes:
        return Outcome(None, _UNCLEAR)
    likeliest = clause.outcomes[max(clause.outcomes, key=clause.chances.__getitem__)]
    truth = True if chance >= calibration.true_above else False if chance <= calibration.false_below else None
    if truth == likeliest.truth:
        return likeliest
    if truth is not None and likeliest.truth is None and likeliest.basis == "open":
        reason = f"By the meaning of what the screen shows, it is {'so' if truth else 'not so'}."
        return likeliest._replace(truth=truth, reason=reason)
    # The resolver does not see the value, so it may have looked first at another element that fits the words.
    if truth and clause.chances["true"] >= _PLAUSIBLE:
        return clause.outcomes["true"]
    if truth is False and likeliest.truth is None:
        return clause.outcomes.get("false", clause.outcomes.get("missing", likeliest))._replace(
            truth=False, basis="open"
        )
    return likeliest if likeliest.truth is None else likeliest._replace(truth=None, reason=_UNCLEAR)
