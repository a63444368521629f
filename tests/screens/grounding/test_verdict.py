"""From weighed clauses to true, false or neither. No network runs."""

import pytest

from screens.grounding.choices import Seen
from screens.grounding.logic import Outcome
from screens.grounding.trust.calibration import chance_of, shipped
from screens.grounding.trust.signals import of_clause
from screens.grounding.verdict import Opinion, decide
from screens.grounding.verifier import Meaning, Weighed
from screens.language.query import Clause, Form, Query
from tests.screens.grounding.support import laid_out

CALIBRATION = shipped().model_copy(
    update={"clause": {"supported": 1.5, "contradicted": -1.5}, "true_above": 0.9, "false_below": 0.1}
)
OUTCOMES = {
    "true": Outcome(True, "It is shown."),
    "absent": Outcome(True, "It is not there.", basis="absent"),
    "false": Outcome(False, "It differs."),
    "open": Outcome(None, "It is a matter of meaning.", basis="open"),
    "unknown": Outcome(None, "It cannot be told."),
}
SURE_YES = Opinion(9, passes_above=2)


def weighed(holds=0.6, **chances):
    outcomes = {name: OUTCOMES[name] for name in chances}
    meaning = Meaning(Clause("The kettle is on"), Form("one", "on"), (Seen(0, "Kettle"),))
    chances = dict.fromkeys([*OUTCOMES, "missing"], 0) | chances
    return Weighed(chances, holds, outcomes, meaning, laid_out(["Kettle"]), {}, 0)


def verdict(*clauses, opinion=None, calibration=CALIBRATION, **query):
    chances = [chance_of(calibration.clause, of_clause(clause)) for clause in clauses]
    return decide(Query("check", (), **query), clauses, chances, calibration, opinion)


@pytest.mark.parametrize(("name", "truth"), [("true", True), ("absent", True), ("false", False)])
def test_what_is_computed_is_proved(name, truth):
    found = verdict(weighed(**{name: 0.99}))
    assert (found.outcome.truth, found.outcome.reason, found.proved) == (truth, OUTCOMES[name].reason, True)


@pytest.mark.parametrize("chances", [{"true": 0.6, "false": 0.4}, {"unknown": 1}, {"open": 1}, {}])
def test_doubt_is_neither(chances):
    found = verdict(weighed(**chances))
    assert (found.outcome.truth, found.proved) == (None, False)


def test_one_broken_clause_fails_the_statement_whatever_a_model_says():
    found = verdict(*[weighed(true=1)] * 5, weighed(false=0.99), opinion=SURE_YES)
    assert (found.outcome.truth, found.outcome.reason) == (False, "It differs.")


def test_or_needs_one_true_clause():
    assert verdict(weighed(false=1), weighed(true=1), either=True).outcome.truth is True
    assert verdict(weighed(false=1), weighed(unknown=1), either=True).outcome.truth is None


def test_a_statement_that_may_have_been_divided_wrongly_does_not_pass():
    assert verdict(weighed(true=1), chance=0.7).outcome.truth is None


@pytest.mark.parametrize(("opinion", "truth"), [(SURE_YES, True), (Opinion(1, 2), None), (Opinion(9), None)])
def test_a_models_yes_passes_only_above_its_measured_threshold(opinion, truth):
    found = verdict(weighed(open=1), opinion=opinion)
    assert (found.outcome.truth, found.proved) == (truth, False)


def test_a_model_cannot_pass_what_is_more_than_a_matter_of_meaning():
    assert verdict(weighed(open=1), weighed(unknown=1), opinion=SURE_YES).outcome.truth is None


@pytest.mark.parametrize("name", ["false", "unknown"])
def test_the_resolvers_opinion_cannot_pass_what_was_not_shown(name):
    assert verdict(weighed(holds=1, **{name: 1}), calibration=shipped()).outcome.truth is not True


@pytest.mark.parametrize(("support", "truth"), [(0.2, True), (0.01, None)])
def test_a_sure_chance_passes_only_with_a_plausible_meaning_that_was_computed_true(support, truth):
    clause = weighed(true=support, false=1 - support)
    assert decide(Query("check", ()), [clause], [0.95], CALIBRATION).outcome.truth is truth
