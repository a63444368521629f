"""What a GUI-tuned model might say, checked against the example screen."""

import pytest

from screens.geometry import Box
from screens.grounding.grounder import Grounder
from screens.grounding.locate.locator import Locator
from screens.grounding.mentions import words
from screens.image import decode
from screens.perception.text.line import Line
from screens.screen import Screen

PLACE_ORDER = Box(48, 1590, 1032, 1728)
TOTAL = Box(850, 1340, 1040, 1420)


@pytest.fixture(scope="module")
def grounder():
    return Grounder(Locator(), coordinate_scale=1)


@pytest.fixture(scope="module")
def screen(example):
    return Screen(decode(example))


@pytest.mark.parametrize(
    "said",
    [
        "<0.2, 0.85>",
        "The bounds are <0.04, 0.83, 0.96, 0.9>.",
        "Tap the green 'Place order' button at <0.5, 0.86>.",
        'Tap "Place order".',
        'Tap "Place order" at <0.5, 0.2>.',
        'Tap "Checkout".',
    ],
)
def test_what_the_model_names_snaps_to_the_element(grounder, screen, said):
    finding = grounder.locate(screen, "Place the order", said)
    assert (finding.status, finding.short_answer) == ("grounded", "Place order")
    assert PLACE_ORDER.contains(*finding.target.tap)


def test_a_point_reads_only_a_crop(grounder, example):
    unread = Screen(decode(example))
    assert grounder.locate(unread, "Order", "<0.5, 0.86>").short_answer == "Place order"
    assert not unread._reading.has_text


def test_a_point_at_nothing_we_know_survives_unverified(grounder, screen):
    finding = grounder.locate(screen, "Tap the ghost", "<0.5, 0.78>")
    assert (finding.status, finding.target.tap, finding.target.evidence) == (
        "unverified",
        (540, 1497),
        "model",
    )


@pytest.mark.parametrize(
    "said", ['Tap the "Login" button.', "This page doesn't appear to have a login function."]
)
def test_a_made_up_element_is_not_on_screen(grounder, screen, said):
    finding = grounder.locate(screen, "How can I log in?", said)
    assert (finding.status, finding.referents, finding.short_answer) == ("not_on_screen", [], None)


def test_a_made_up_label_at_a_real_point_is_not_grounded(grounder, screen):
    assert grounder.locate(screen, "How can I log in?", 'Tap "Login" at <0.5, 0.86>.').status == "unverified"


def test_a_number_in_a_sentence_is_found(grounder, screen):
    finding = grounder.answer(
        screen, "What is the total?", "The total to pay for this order is $24.50.", [], False
    )
    assert (finding.status, finding.short_answer) == ("grounded", "$24.50")
    assert TOTAL.contains(*finding.target.tap)


@pytest.mark.parametrize(
    "said", ["$24.80", "24", 'The "Total" is $31.00.', 'It is "$24.50", after a $3.10 discount.']
)
def test_a_made_up_number_is_never_grounded(grounder, screen, said):
    assert grounder.answer(screen, "What is the total?", said, [], False).status == "unverified"


def test_the_layout_overrules_a_doubtful_model(grounder, screen):
    finding = grounder.answer(screen, "What is the delivery fee?", "$6.50.", [-1.5], True)
    assert finding.short_answer == finding.answer == "$2.50"
    assert (
        grounder.answer(screen, "What is the user's email address?", "Pizza.", [-2.5], True).status
        == "not_on_screen"
    )


def test_a_description_is_left_to_the_model(grounder, screen):
    assert (
        grounder.answer(screen, "What sort of app is this?", "Food delivery.", [-2.5], True).answer
        == "Food delivery."
    )


@pytest.mark.parametrize(
    ("statement", "verdict"),
    [
        ('There is a "Place order" button', True),
        ('There is a "Sign in" button', False),
        ('There is no "Sign in" button', True),
        ('The screen does not show "Lemonade"', False),
        ("Include cutlery is turned on", True),
        ("Include cutlery is turned off", False),
        ("The Place order button is green", True),
        ("The delivery fee is $2.50", True),
        ("The delivery fee is $12.00", False),
    ],
)
def test_statements(grounder, screen, statement, verdict):
    assert grounder.check(screen, statement, 0, True).verdict is verdict


def test_a_confident_model_cannot_pass_a_number_that_is_not_there(grounder, screen):
    assert grounder.check(screen, "The total is $31.00", 9, False).verdict is not True


def test_what_cannot_be_read_is_not_ruled_out(grounder, screen, example):
    unread = Screen(decode(example), lines=[Line("", Box(200, y, 600, y + 40), 0) for y in (300, 500, 700)])
    assert grounder.locate(unread, "Log in with my password").status == "unverified"
    assert grounder.check(unread, 'There is no "Sign in" button', 0, True).verdict is None
    assert grounder.locate(screen, "\u0412\u043e\u0439\u0442\u0438").status == "unverified"


def test_the_work_on_a_long_statement_grows_with_its_length(grounder, screen, monkeypatch):
    scanned = []
    monkeypatch.setattr(
        "screens.grounding.claims.words", lambda text: scanned.append(len(text)) or words(text)
    )
    statement = "no " * 1500
    grounder.check(screen, statement, 0, calibrated=True)
    assert sum(scanned) < 50 * len(statement)
