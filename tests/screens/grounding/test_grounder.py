"""Taps and answers through the shipped networks, alone and with what a model might propose."""

import gc
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from screens.geometry import Box
from screens.grounding.proposal import is_refusal, read_proposal
from screens.hierarchy import parse_hierarchy
from screens.perception.document import Document
from screens.perception.fusion import Fusion
from screens.screen import Screen
from tests.screens.grounding.support import PLACE_ORDER, TOTAL, check, laid_out, listing, row, screen_of
from tests.support import drawn
from tests.support.images import blank
from tests.support.misses import missed


def proposal(said, screen):
    return read_proposal(said, 1, screen.size)


@pytest.mark.parametrize(
    ("request_", "box"),
    [
        missed("Pay now", PLACE_ORDER),
        missed("checkout", PLACE_ORDER),
        ("Tap Place order", PLACE_ORDER),
        ("the big green button", PLACE_ORDER),
        ("the field under Delivery note", Box(48, 939, 1032, 1071)),
        ("press the magnifier", Box(930, 90, 1060, 220)),
        missed("open the priciest dish", Box(0, 240, 1080, 436)),
    ],
)
def test_a_tap(grounder, order, request_, box):
    found = grounder.locate(order, request_).finding
    assert found.status == "grounded" and box.contains(*found.target.tap), found.answer
    assert order.elements[found.target.id - 1].box.contains(*found.target.tap)


@pytest.mark.parametrize("request_", ["Book a flight to Oslo", "Tap Change password", "mute the microphone"])
def test_what_is_not_there(grounder, order, request_):
    found = grounder.locate(order, request_).finding
    assert (found.status, found.target, found.short_answer) == ("not_on_screen", None, None)
    assert found.reason


def test_turn_on_taps_the_rows_switch(grounder, account):
    found = grounder.locate(account, "Turn on Paper letters").finding
    assert found.status == "grounded"
    assert Box(880, drawn.row_y(3) - 42, 1020, drawn.row_y(3) + 42).contains(*found.target.tap)


def test_backing_out_is_not_saving(grounder):
    page = listing("Edit recipe", {"Name": "Plum tart", "Serves": "6"})
    for x, word in ((60, "Discard"), (560, "Save")):
        page.draw.rounded_rectangle((x, 1650, x + 460, 1780), 24, drawn.BLUE)
        page.text((x + 230, 1715), word, "white", anchor="mm")
    assert grounder.locate(screen_of(page), "back out without saving").finding.target.text == "Discard"


@pytest.mark.parametrize(
    ("font", "labels"),
    [
        ("NotoSans", ["Bestellungen", "Hilfe", "Einstellungen", "Abmelden"]),
        ("NotoSansCJK", ["订单", "帮助", "设置", "退出登录"]),
    ],
    ids=["German", "Chinese"],
)
def test_an_english_request_on_another_language(grounder, font, labels):
    found = grounder.locate(screen_of(listing("", dict.fromkeys(labels), font)), "Open the settings").finding
    assert found.status == "grounded" and row(2).contains(*found.target.tap)


def test_a_covered_target_is_never_grounded(grounder, dialog):
    assert grounder.locate(dialog, "Press CANCEL").finding.status == "grounded"
    assert grounder.locate(dialog, "Press Remember me").finding.status != "grounded"


def test_a_disabled_target_is_never_grounded(grounder):
    button = drawn.node(drawn.BUTTON, widget="Button", text="Continue", clickable="true", enabled="false")
    screen = Screen(drawn.sign_in().shot(), parse_hierarchy(drawn.dump(button)))
    for said in (None, proposal("<0.5, 0.555>", screen)):
        found = grounder.locate(screen, "Press the Continue button", said).finding
        assert (found.status, found.target.enabled) == ("unverified", False)
        assert "disabled" in found.reason


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("What is the total?", "$24.50"),
        ("What am I charged for delivery?", "$2.50"),
        ("How much is the garden salad?", "$6.50"),
        ("How many dishes are in the order?", "3"),
        missed("Which dish is the cheapest?", "Lemonade"),
        ("Is Include cutlery on or off?", "on"),
        ("What does the delivery note say?", "Leave it at the door"),
    ],
)
def test_an_answer_needs_no_model(grounder, order, question, answer):
    found, settled = grounder.answer(order, question)
    assert (found.short_answer, found.status, settled) == (answer, "grounded", True)


def test_another_labels_value_is_no_answer(grounder, order):
    assert grounder.answer(order, "What is the courier's phone number?").finding.status == "not_on_screen"
    assert grounder.answer(order, "How much is the tiramisu?").finding.status != "grounded"


@pytest.mark.parametrize(
    "said", ["<0.2, 0.85>", "The bounds are <0.04, 0.83, 0.96, 0.9>.", 'Tap "Checkout".']
)
def test_a_right_proposal_snaps_to_the_element(grounder, order, said):
    found = grounder.locate(order, "Tap Place order", proposal(said, order)).finding
    assert (found.status, found.short_answer) == ("grounded", "Place order")
    assert PLACE_ORDER.contains(*found.target.tap)


@pytest.mark.parametrize(
    ("request_", "said"), [("Tap Place order", "<0.3, 0.37>"), ("Tap Change password", "<0.5, 0.86>")]
)
def test_a_wrong_point_is_not_grounded(grounder, order, request_, said):
    found = grounder.locate(order, request_, proposal(said, order)).finding
    assert found.status != "grounded" and found.reason


def test_a_point_at_nothing_we_know_survives_unverified(grounder, order):
    found = grounder.locate(order, "Tap the ghost", proposal("<0.5, 0.78>", order)).finding
    assert (found.status, found.target.evidence, found.target.id) == ("unverified", "model", None)
    assert found.target.tap == pytest.approx((540, 1497), abs=1)


def test_a_models_sentence_is_kept_if_the_screen_agrees(grounder, order):
    said = "The total to pay for this order is $24.50."
    found = grounder.answer(order, "What is the total?", proposal(said, order)).finding
    assert (found.status, found.answer, found.short_answer) == ("grounded", said, "$24.50")
    assert TOTAL.contains(*found.target.tap)


@pytest.mark.parametrize(
    "said", ["$24.80", "24", "$2.50", "-$24.50", "€24.50", "It is $24.50, after a $3.10 discount."]
)
def test_a_wrong_number_is_overruled_and_never_grounded_once_sent(grounder, order, said):
    assert grounder.answer(order, "What is the total?", proposal(said, order)).finding.answer == "$24.50"
    sent = grounder.answer(order, "What is the total?", proposal(said, order)._replace(sent=True)).finding
    assert (sent.answer, sent.status) == (said, "unverified")


def test_a_description_is_left_to_the_model(grounder, order):
    question = "Describe this screen to me."
    assert not grounder.answer(order, question).settled
    found = grounder.answer(order, question, proposal("Food delivery.", order)).finding
    assert (found.answer, found.status) == ("Food delivery.", "unverified")


def test_a_refusal():
    assert is_refusal("This page doesn't appear to have a login function.")
    assert not is_refusal("Internet is shown at the top.")


@pytest.mark.parametrize(
    ("task", "requests"),
    [
        ("locate", ["tap the teapot", "I want to leave this club", "Redeem voucher"]),
        missed("answer", ["List all items"]),
        ("answer", ["how many ferries are there", "Why is the teapot red?"]),
        ("check", ["The ferry costs $5.", "Verify that the teapot is empty", "No ferry is shown"]),
    ],
)
def test_the_task_is_told_from_the_wording(grounder, task, requests):
    assert [grounder.verifier.parse(request).task for request in requests] == [task] * len(requests)


@settings(max_examples=15)
@given(st.text(st.characters() | st.sampled_from('"5 \ud800')))
def test_any_request_gets_a_reply(grounder, order, text):
    for found in (
        grounder.locate(order, text)[0],
        grounder.answer(order, text)[0],
        check(grounder, order, text),
    ):
        assert found.answer and (found.status == "grounded" or found.reason)


@pytest.mark.slow
def test_fifteen_hundred_elements(grounder):
    layout = laid_out(*(["Teapot" if n == 612 else f"Part {n % 50}", "$5"] for n in range(750)))
    screen = blank((1000, 75_000))
    screen._fusion = Fusion(Document(tuple(replace(element, group=None) for element in layout.elements)))
    assert grounder.verifier.locate(screen, "tap Teapot").best.text == "Teapot"


def test_threads_agree_and_screens_are_not_kept(grounder, order):
    kept = grounder.verifier.resolver._screens
    known, screen = len(kept), order.with_hierarchy(None)
    with ThreadPoolExecutor(4) as pool:
        assert (
            len({found.finding.target for found in pool.map(grounder.locate, [screen] * 4, ["Lemonade"] * 4)})
            == 1
        )
    del screen
    gc.collect()
    assert len(kept) <= known


def test_a_point_in_the_empty_middle_of_a_row_means_its_words(grounder):
    screen = screen_of(listing("Garden", {"Watering": "Daily", "Compost": "Weekly", "Pruning": "March"}))
    x, y = row(1).center
    found = grounder.locate(
        screen, "Open Compost", read_proposal(f"[{x}, {y}]", "pixels", screen.size)
    ).finding
    assert (found.status, found.target.text) == ("grounded", "Compost")
