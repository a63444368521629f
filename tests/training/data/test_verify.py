"""On `drawn.sign_in`: a green "Continue" button at <0.5, 0.555>, below "Remember me" and "Stay signed in"."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from screens.perception.fusion import Fusion
from training.common.subsets import Exchange
from training.data.verification.screen_index import ScreenIndex
from training.data.verification.verify import verify
from training.data.writing.facts import facts

ASK = "What should I do here?"


@pytest.mark.parametrize(
    "answer",
    [
        'Tap the green "Continue" button in the center, below "Stay signed in", at <0.5, 0.55>.',
        "You can click the \u2018Continue\u2019 button, which is located in the middle of the page.",
        'There is a green, rounded button labeled "Continue" with white text.',
        'The "Continue" button is green. Its bounds are <0.06, 0.52, 0.94, 0.59>.',
        'The title "Welcome" is at the top of the screen, in white text on a blue background.',
        'Type "ann@example.com" into the "Email address" field near the top.',
        'The "Remember me" text is at the bottom of a form, under "Email address" at <0.5, 0.23>.',
        'Tap "Continue" at <0.5, 0.55> to open the red page at the top.',
        'There is no "Checkout" button or "Cart" link, only the green "Continue" button.',
        "It asks you to sign in (1,000) times, on an orange day.",
    ],
)
def test_true_answers_pass_untouched(index, answer):
    verdict = verify(index, Exchange("What does this screen show?", answer))
    assert (verdict.faults, verdict.answer) == ((), answer)


@pytest.mark.parametrize(
    ("answer", "cause", "repaired"),
    [
        ('Tap the red "Continue" button.', "color", 'Tap the green "Continue" button.'),
        ('Tap an orange button labeled "Continue".', "color", 'Tap a green button labeled "Continue".'),
        ('Tap "Continue". It has black text.', "color", 'Tap "Continue". It has white text.'),
        ('Tap the green "Continue" button at <0.9, 0.1>.', "coordinates", "button at <0.500, 0.55"),
        ('"Continue" is at <0.1, 0.1, 0.3, 0.15>.', "coordinates", '"Continue" is at <0.0'),
        ('Tap "Continue" at the top left.', "position", 'Tap "Continue" in the center.'),
        ('Tap the green "Contenue" button.', "label", 'Tap the green "Continue" button.'),
        ('Tap "Continue" now.', "no_referent", 'now. "Continue" is in the center.'),
    ],
)
def test_one_wrong_referent_is_repaired(index, answer, cause, repaired):
    verdict = verify(index, Exchange(ASK, answer))
    assert [fault.cause for fault in verdict.faults] == [cause]
    assert repaired in verdict.answer


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ('Tap the green "Checkout" button.', "label"),
        ("Tap the trash icon at the top.", "label"),
        ('Tap the red "Continue" button at <0.9, 0.1>.', "color"),
        # Either the label or the point is wrong, and nothing says which.
        ('Tap "Remember me" at <0.5, 0.55>.', "coordinates"),
        ('Tap "Continue", above "Remember me".', "neighbor"),
        ('Tap "Continue", next to "Welcome".', "neighbor"),
        ('Tap "Continue" at <540, 1065>.', "coordinates"),
        ('Tap "Continue" at <-0.5, 0.55>.', "coordinates"),
        ('"Continue" is at <0.94, 0.52, 0.06, 0.59>.', "coordinates"),
        ("<0.3, 0.8>", "coordinates"),
        ('There is no "Continue" button here.', "present"),
        ('The green "Continue" button is not shown.', "present"),
        ("The screen says <image>.", "format"),
        ("a" * 20_001, "format"),
    ],
    ids=lambda value: value[:50],
)
def test_what_cannot_be_repaired_is_dropped(index, answer, cause):
    verdict = verify(index, Exchange("What does this screen show?", answer))
    assert verdict.answer is None
    assert cause in [fault.cause for fault in verdict.faults]


def test_the_question_says_what_a_bare_answer_is_about(index):
    where = 'Where is the "Continue" button?'
    assert not verify(index, Exchange(where, "<0.5, 0.55>")).faults
    assert verify(index, Exchange(where, "<0.3, 0.4>")).answer.startswith("<0.500, 0.55")
    assert verify(index, Exchange('What color is "Continue"?', "It is purple.")).answer == "It is green."
    assert verify(index, Exchange('Where is "Checkout"?', "It is at the top.")).answer is None
    assert verify(index, Exchange("What is at <0.5, 0.55>?", 'The white "Welcome" text.')).answer is None


def test_a_miss_that_is_really_present_is_dropped(index):
    nothing = "There is no such control on this screen."
    assert verify(index, Exchange("How do I continue?", nothing), miss=True).faults[0].cause == "present"
    assert verify(index, Exchange("Book a flight to Oslo", nothing), miss=True).answer == nothing


def test_a_tap_must_be_on_what_the_question_means(index):
    assert not verify(index, Exchange("Tap Continue", 'Tap the green "Continue" button.')).faults
    wrong = verify(index, Exchange("Tap Continue", 'Tap "Welcome" at the top.'))
    assert ([fault.cause for fault in wrong.faults], wrong.answer) == (["target"], None)


def misread(index, **changes):
    """The same screen, with its "Continue" button taken for something else."""
    screen, document = index.screen.with_hierarchy(None), index.screen.document
    elements = tuple(replace(e, **changes) if e.text == "Continue" else e for e in document.elements)
    screen._fusion = Fusion(replace(document, elements=elements))
    return ScreenIndex(screen, index.grounder)


def test_a_covered_element_is_no_fact_and_no_tap(index):
    covered = misread(index, layer="dimmed")
    verdict = verify(covered, Exchange("Tap Continue", 'Tap the "Continue" button in the center.'))
    assert ([fault.cause for fault in verdict.faults], verdict.answer) == (["covered"], None)
    assert "Continue" not in [fact.element.text for fact in facts(covered)]


@pytest.mark.parametrize(
    ("kind", "tappable"), [("tab", True), ("link", True), ("key", True), ("badge", False)]
)
def test_a_fact_is_named_by_its_kind_and_passes_the_check(index, kind, tappable):
    changed = misread(index, kind=kind)
    [fact] = [fact for fact in facts(changed) if fact.element.text == "Continue"]
    assert (fact.name, fact.tappable) == (f'"Continue" {kind}', tappable)
    assert not verify(changed, Exchange(f"Where is the {fact.name}?", f"It is {fact.phrase}.")).faults


_PIECES = (
    '"Continue"|"Welcome"|"Nope"|\'|"|the|a|red|green|button|icon|search|text|It is|at the top|on the left|'
    "next to|below|<0.5, 0.55>|<0.1, 0.1, 0.2, 0.2>|<2, 3>|no|labeled|.|,|\n|\x01|\x02|İ|background"
)


@given(st.lists(st.sampled_from(_PIECES.split("|")) | st.text(max_size=3), min_size=1, max_size=14))
def test_whatever_is_kept_passes_as_it_stands(index, pieces):
    question = 'What color is "Welcome"?'
    if kept := verify(index, Exchange(question, " ".join(pieces))).answer:
        assert not verify(index, Exchange(question, kept)).faults
