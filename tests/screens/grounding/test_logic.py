"""What is computed once a clause's elements are known. No network runs."""

import pytest

from screens.grounding import facts
from screens.grounding.choices import Choice, whole
from screens.grounding.logic import Outcome, combined, evaluate, unmatched
from screens.language.query import FORMS, Clause, Form
from tests.screens.grounding.support import cell, laid_out

CART = laid_out(
    ["Tea", "$4.50"],  # 0, 1
    ["Scone", "$3.00"],  # 2, 3
    ["Jam", "$1.25"],  # 4, 5
    ["Gift wrap", cell(kind="switch", checked=True)],  # 6, 7
    ["Receipt", cell(kind="checkbox", checked=False)],  # 8, 9
    ["Coupon", cell("0.00", "field", value="", role="placeholder")],  # 10, 11
    [cell("Pay", "button", enabled=False, color="blue", ink="white")],  # 12
    [cell("Undo", "button", enabled=True, color="gray", layer="dimmed")],  # 13
    [cell("Redo", "button", enabled=False, layer="dimmed")],  # 14
    ["Mode", "Dunkel", cell(kind="switch")],  # 15, 16, 17
    ["Credit", "($8.00)", "10:42"],  # 18, 19, 20
)
PRICES = [1, 3, 5]


def outcome(text, program, subject, other=None, layout=CART, **claim):
    """`text` has its value in [brackets], and `program` is `[not] scope test`."""
    *negated, scope, test = program.split()
    claimed = (text.index("["), text.index("]") - 1) if "[" in text else None
    clause = Clause(text.replace("[", "").replace("]", ""), claimed, **claim)
    form = Form(scope, test, bool(negated), "value" if claimed else "" if other is None else "element")
    seen = tuple(whole(layout, index) for index in subject)
    return evaluate(layout, clause, form, Choice(1, seen, None if other is None else whole(layout, other)))


@pytest.mark.parametrize(
    ("text", "program", "subject", "other", "truth"),
    [
        ("[$4.50]", "one =", [1], None, True),
        ("[$3.00]", "one =", [1], None, False),
        ("[$5]", "all <", PRICES, None, True),
        ("[$4]", "all <", PRICES, None, False),
        ("[$4]", "any >", PRICES, None, True),
        ("[€4]", "any >", PRICES, None, None),
        ("[3]", "count =", PRICES, None, True),
        ("[4]", "count =", PRICES, None, False),
        ("[0]", "count =", [], None, True),
        ("[$8.75]", "sum =", PRICES, None, True),
        ("[$8.57]", "sum =", PRICES, None, False),
        ("[$16.75]", "sum =", [*PRICES, 19], None, None),
        ("[$1.25]", "lowest =", PRICES, None, True),
        ("[Tea]", "highest_name =", PRICES, None, True),
        ("[scone]", "highest_name =", PRICES, None, False),
        ("", "one =", [0], 2, False),
        ("", "one >", [1], 3, True),
        ("", "all descending", PRICES, None, True),
        ("", "all ascending", PRICES, None, False),
        ("", "all ascending", [4, 2, 0], None, True),
        ("", "all ascending", [1], None, None),
        ("", "one on", [6], None, True),
        ("", "one on", [8], None, False),
        ("", "all on", [7, 9], None, False),
        ("", "any on", [7, 9], None, True),
        ("", "all on", [7, 17], None, None),
        ("", "one filled", [10], None, False),
        ("", "one enabled", [12], None, False),
        ("", "one above", [0], 2, True),
        ("", "one above", [0], 1, False),
        ("", "one left", [0], 1, True),
        ("", "one after", [0], 0, None),
        ("", "one exists", [12], None, True),
        ("", "one exists", [], None, False),
        ("[dark]", "one =", [16], None, None),
        ("[0.00]", "one =", [11], None, None),
        ("[5]", "one >", [11], None, None),
        ("", "all on", [], None, None),
        ("[$5]", "all <", [], None, None),
        ("", "one exists", [13], None, None),
        ("", "one enabled", [13], None, None),
        ("", "one enabled", [14], None, None),
    ],
)
def test_a_clause_and_its_negation(text, program, subject, other, truth):
    plain, negated = (outcome(text, prefix + program, subject, other) for prefix in ("", "not "))
    assert (plain.truth, negated.truth) == (truth, None if truth is None else not truth)
    assert plain.reason.endswith(".")


@pytest.mark.parametrize(("text", "program"), [("", "one on"), ("[$4]", "one ="), ("[$4]", "one <")])
def test_nothing_is_true_of_what_is_not_there(text, program):
    assert outcome(text, program, []).truth is outcome(text, f"not {program}", []).truth is False


@pytest.mark.parametrize(
    ("index", "color", "truth"),
    [(12, "blue", True), (12, "red", False), (12, "white", None), (13, "gray", None)],
)
def test_colour(index, color, truth):
    assert outcome(f"[{color}]", "one color", [index], color=color).truth is truth


@pytest.mark.parametrize(
    ("shown", "test", "claimed", "truth"),
    [
        ("12 Quay Road, Cork", "has", "cork", True),
        ("12 Quay Road, Cork", "starts", "Cork", False),
        ("12 Quay Road, Cork", "ends", "Cork", True),
        ("12 Quay Road, Corker", "has", "Cork", None),
        ("Visa 4111 2233 9017", "ends", "9017", True),
        ("Visa 4111 2233 9017", "ends", "9071", False),
        ("Refund of $24.50 sent", "has", "$4.50", False),
        ("Refund of -$24.50 sent", "has", "$24.50", False),
        ("Refund of $24.50 sent", "has", "\u20ac24.50", False),
        ("Refund of $24.50 sent", "has", "$24.50", True),
    ],
)
def test_a_text_holds_a_value(shown, test, claimed, truth):
    assert outcome(f"[{claimed}]", f"one {test}", [0], layout=laid_out([shown])).truth is truth


@pytest.mark.parametrize(
    ("backgrounds", "dark"),
    [(["black"] * 4, True), (["white"] * 3 + ["blue"], False), (["black", "white"], None), (["red"], None)],
)
def test_a_theme_is_told_by_what_the_writing_stands_on(backgrounds, dark):
    layout = laid_out(*([cell("Tea", background=color)] for color in backgrounds))
    assert outcome("", "one dark", [], layout=layout).truth is dark


@pytest.mark.parametrize(("claimed", "truth"), [("8 hours", True), ("9 hours", False), ("8 minutes", None)])
def test_a_label_may_give_the_unit(claimed, truth):
    assert outcome(f"[{claimed}]", "one =", [1], layout=laid_out(["Hours of sleep", "8"])).truth is truth


def test_a_tick_marks_the_chosen_row_of_a_list():
    tick = cell(kind="icon", names=(("check mark", 0.9),))
    rows = [["Metric"], ["Imperial", tick]]
    assert [outcome("", "one on", [i], layout=laid_out(*rows, listed=True)).truth for i in (0, 1)] == [
        False,
        True,
    ]
    assert outcome("", "one on", [0], layout=laid_out(*rows)).truth is None
    assert outcome("", "one on", [0], layout=laid_out(["Metric"], ["Imperial"], listed=True)).truth is None


def test_no_opinion_decides_whether_a_button_is_enabled():
    found = outcome("", "one enabled", [0], layout=laid_out([cell("Send", "button")]))
    assert (found.truth, found.basis) == (None, "shown")


def test_a_number_in_words():
    assert outcome("[three]", "count =", PRICES, number=3).truth is True
    assert outcome("[four]", "count =", PRICES, number=4).truth is False


def test_a_reason_gives_the_label_and_both_values():
    assert outcome("[$3.00]", "one =", [1]).reason == "Tea is $4.50, not $3.00."


def test_an_absence_is_not_proved_while_its_quotation_is_shown():
    assert outcome('No "Scone"', "not one exists", []).truth is None
    absent = outcome('No "Muffin"', "not one exists", [])
    assert (absent.truth, absent.basis) == (True, "absent")


@pytest.mark.parametrize(
    "text", ["It shows $4.05", "It shows -$4.50", "It shows €4.50", "Order 5817", 'A "Buy" key']
)
def test_what_a_clause_spells_out_must_be_on_the_screen(text):
    assert outcome(text, "one exists", [1]).truth is None


@pytest.mark.parametrize("text", ["It shows 4.5", "Row 7", "At 10:42 PM", 'A "PAY" key'])
def test_another_spelling_is_still_on_the_screen(text):
    assert unmatched(CART, Clause(text)) is None


@pytest.mark.parametrize(
    ("text", "program", "subject", "basis"),
    [
        ("A shop", "one judge", [], "open"),
        ("[dark]", "one =", [16], "open"),
        ("A bill of $31", "one judge", [], "shown"),
        ("[$31]", "one =", [16], "shown"),
        ('"[Hell]"', "one =", [16], "shown"),
        ("[$8.00]", "one =", [19], "shown"),
        ("", "all on", [0, 17], "shown"),
    ],
)
def test_only_meaning_is_left_to_an_opinion(text, program, subject, basis):
    found = outcome(text, program, subject)
    assert (found.truth, found.basis) == (None, basis)


@pytest.mark.parametrize(
    ("truths", "both", "either"),
    [
        ((True, True), True, True),
        ((True, False), False, True),
        ((True, None), None, True),
        ((None, False), False, None),
    ],
)
def test_and_and_or_have_three_values(truths, both, either):
    outcomes = [Outcome(truth, "So.") for truth in truths]
    assert (combined(outcomes, either=False).truth, combined(outcomes, either=True).truth) == (both, either)


@pytest.mark.parametrize(
    ("texts", "total"),
    [
        (["4,50 €", "1.200,00 €"], "1204,50€"),
        (["$5.00", "-$7.50"], "-$2.50"),
        (["0 km", "2 km", "500 m"], "2.5 km"),
        (["2 km", "500"], None),
        (["$5", "€5"], None),
        (["900 Mbps", "1 Gbps"], None),
        (["Mar 5", "Mar 6"], None),
        (["$5", "Free"], None),
    ],
)
def test_a_sum_is_written_like_its_parts(texts, total):
    layout = laid_out(*([text] for text in texts))
    found = facts.summary(layout, "sum", [whole(layout, index) for index in range(len(texts))])
    assert (found and found[0].text) == total


def test_a_tie_names_both():
    layout = laid_out(["Bus", "1 h"], ["Train", "60 min"], ["Ferry", "2 h"])
    found = facts.summary(layout, "lowest_name", [whole(layout, index) for index in (1, 3, 5)])
    assert [one.text for one in found] == ["Bus", "Train"]


@pytest.mark.parametrize("layout", [laid_out(), laid_out(["\ud800", "\ud8005"])], ids=["empty", "surrogates"])
def test_every_form_has_an_outcome(layout):
    seen = tuple(whole(layout, index) for index in range(len(layout.elements)))
    for form in (form for form in FORMS if form.task == "check"):
        clause = Clause('"\ud800" 5', (4, 5) if form.against == "value" else None)
        other = seen[0] if seen and form.against == "element" else None
        assert evaluate(layout, clause, form, Choice(1, seen, other)).reason


def test_a_long_request_does_not_read_a_long_screen_once_for_each_number(monkeypatch):
    layout = laid_out(*([f"Part {n}", f"{n}.5"] for n in range(100, 850)))
    read = []
    for name in ("numbers", "find"):
        original = getattr(facts, name)
        monkeypatch.setattr(facts, name, lambda *texts, call=original: read.append(1) or call(*texts))
    text = " ".join(f'{n}.50 "Part {n}"' for n in range(100, 850))
    assert unmatched(layout, Clause(text)) is None
    assert unmatched(layout, Clause(f"{text} 851")) == "851"
    assert len(read) < 3 * len(layout.elements)


def test_a_sentence_that_differs_by_a_word_proves_nothing_whatever_the_resolver_thinks():
    layout = laid_out(["Seats can be changed later"])
    for program in ("one exists", "one judge"):
        found = outcome("It says that seats cannot be changed", program, [0], layout=layout)
        assert (found.truth, found.basis) == (None, "shown")
    assert outcome("It says that seats can be changed", "one exists", [0], layout=layout).truth


@pytest.mark.parametrize(
    ("shown", "truth"), [("2 seats free", True), ("-2 seats free", None), ("7 seats", None)]
)
def test_a_small_number_must_be_shown_if_the_subject_has_one(shown, truth):
    assert outcome("It has 2 seats free", "one exists", [0], layout=laid_out([shown])).truth is truth
