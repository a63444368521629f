"""Statements, through the shipped networks. A false one need only not pass."""

import pytest

from screens.geometry import Box
from screens.grounding.verdict import Opinion
from screens.perception.document import Document
from screens.perception.fusion import Fusion
from screens.perception.text.line import Line
from screens.screen import Screen
from tests.screens.grounding.support import TOTAL, check, listing, screen_of
from tests.support import drawn
from tests.support.misses import missed


@pytest.mark.parametrize(
    "statement",
    [
        "The total is $24.50",
        "The delivery fee is $2.50",
        "There are three items in the order",
        "Include cutlery is turned on",
        "The total is $24.50 and cutlery is on",
        "The Place order button is enabled",
        "The Place order button is green",
        'There is a "Place order" button',
        'There is no "Redeem voucher" button',
        "The lemonade costs less than $4",
        "Garden salad is above Lemonade",
    ],
)
def test_a_true_statement_is_proved(grounder, order, statement):
    found = check(grounder, order, statement)
    assert (found.verdict, found.status) == (True, "grounded"), found.reason
    assert found.reason


@pytest.mark.parametrize(
    "statement",
    [
        "The delivery fee is $24.50",
        "There are four items in the order",
        "The delivery note is empty",
        "The total is $24.50 and cutlery is off",
        "The Place order button is disabled",
        "The total is $24.05",
        "The delivery fee is $12.00",
        "The total is not $24.50",
        "Include cutlery is turned off",
        "Contactless drop-off is turned off",
        'There is a "Redeem voucher" button',
        'The screen does not show "Lemonade"',
        "The garden salad is the cheapest dish",
        "Every dish costs under $10",
    ],
)
def test_a_false_statement_does_not_pass_whatever_a_model_says(grounder, order, statement):
    for opinion in (None, Opinion(9, passes_above=0)):
        found = check(grounder, order, statement, opinion)
        assert found.verdict is not True and found.reason, found.reason


def test_a_failure_shows_what_is_there_instead(grounder, order):
    found = check(grounder, order, "The total is $31.00")
    assert (found.verdict, found.status) == (False, "grounded")
    assert "$24.50" in found.reason and TOTAL.contains(*found.target.tap)


@pytest.mark.parametrize(("shown", "passes"), [("$265.24", True), ("-$265.24", False), ("€265.24", False)])
def test_sign_and_currency(grounder, shown, passes):
    screen = screen_of(
        listing("Invoice", {"Labour": "$200.00", "Parts": "$65.24", "Total": shown}, "NotoSans")
    )
    assert (check(grounder, screen, "The total is $265.24").verdict is True) == passes


@pytest.mark.parametrize("broken", [False, True])
def test_no_error_passes_only_without_one(grounder, broken):
    page = drawn.account()
    if broken:
        page.draw.rounded_rectangle((40, 1300, 1040, 1440), 16, "#d32f2f")
        page.text((80, 1370), "We could not reach your bank. Try again.", "white")
    assert (check(grounder, screen_of(page), "No error message is shown").verdict is True) != broken


@pytest.mark.parametrize(
    ("statement", "passes"),
    [
        ("Round up is on", True),
        ("Paper letters is on", False),
        ("Round up and Overdraft are both on", False),
        missed("This page has three switches", True),
        ("This page has two switches", False),
        ("Pending is $86.40", False),
    ],
)
def test_rows_keep_their_own_states_and_values(grounder, account, statement, passes):
    assert (check(grounder, account, statement).verdict is True) == passes


def test_a_covered_button_is_not_usable(grounder, dialog):
    assert check(grounder, dialog, "The Continue button can be pressed").verdict is not True


@pytest.mark.parametrize(
    ("font", "rows"),
    [
        ("NotoSans", {"Zwischensumme": "1.204,50 €", "Versand": "4,90 €", "Gesamt": "1.209,40 €"}),
        ("NotoSansCJK", {"商品金额": "€1,204.50", "运费": "€4.90", "合计": "€1,209.40"}),
    ],
    ids=["German", "Chinese"],
)
@pytest.mark.parametrize(("price", "passes"), [missed("€4.90", True), ("€1,209.40", False)])
def test_an_english_statement_about_another_language(grounder, font, rows, price, passes):
    screen = screen_of(listing("", rows, font))
    assert (check(grounder, screen, f"Shipping costs {price}").verdict is True) == passes


def test_a_blank_or_unreadable_screen_proves_no_absence(grounder, order):
    unread = Screen(order.shot, lines=[Line("", Box(200, y, 600, y + 40), 0) for y in (300, 500, 700)])
    for screen in (screen_of(drawn.Drawing(color="black")), unread):
        found = check(grounder, screen, 'There is no "Redeem voucher" button')
        assert (found.verdict, found.status) == (None, "unverified")
        assert grounder.locate(screen, "Cash in my raffle ticket").finding.status == "unverified"


def test_a_screen_with_ink_but_no_element_settles_nothing(grounder):
    screen = screen_of(drawn.account())
    screen._fusion = Fusion(Document())  # As when all of its writing is in a script that cannot be read.
    assert check(grounder, screen, "Round up is on").verdict is not True
    for found, _ in (grounder.locate(screen, "Overdraft"), grounder.answer(screen, "Which branch?")):
        assert found.status != "grounded"


def test_a_condition_past_what_is_read_is_not_passed_over(grounder, order):
    statement = "The total is $24.50" + " really" * 2800 + " and cutlery is off"
    assert check(grounder, order, statement).verdict is not True
