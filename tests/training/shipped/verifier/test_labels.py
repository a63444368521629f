from contextlib import suppress
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from training.shipped.verifier.data.notation import Clause, NotationError, Reference, parse_request
from training.shipped.verifier.data.pages import read_blocks, sketched
from training.shipped.verifier.data.sketches import parse_sketch
from training.shipped.verifier.data.variation import as_question

SKETCH = [
    'row L1: 5 "Tea" / 6 "Green; loose"; 7 "$4.50" >5',
    'row L1: 1 "Gift wrap"; 2 switch on >1',
    'dialog: 3 button "Pay" dis blue; 4 icon (close)',
]


def test_a_statement_of_two_clauses():
    request = parse_request('F| {Tea is [$5]} or {wrap is off} | = 7"4.50" or not on 1/2')
    assert (request.task, request.text, request.true, request.either) == (
        "check", "Tea is $5 or wrap is off", False, True,
    )  # fmt: skip
    assert [request.text[slice(*span)] for span in (*request.parts, *request.literals)] == [
        "Tea is $5", "wrap is off", "$5",
    ]  # fmt: skip
    assert request.clauses == (
        Clause("one", "=", False, (Reference(7, "4.50"),)),
        Clause("one", "on", True, (Reference(1), Reference(2))),
    )


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("say| Hello | tap 1", "a request is"),
        ("tap| Pay | tap", "a clause is"),
        ("tap| Pay | poke 1", "unknown scope or test"),
        ("tap| Pay | tap 1,2", "needs a scope"),
        ("tap| Pay | read 1", "does not go with"),
        ("T| Tea is [$5 | = 1", "brackets"),
        ("T| Tea is $5 | = 1", "two elements"),
        ("T| Tea is [on] | on 1", "none with the rest"),
        ("T| a and b | on 1 & on 2", "its own"),
        ("T| {a} {b} {c} | on 1 & on 2 or on 3", "cannot be mixed"),
    ],
)
def test_a_bad_request_is_named(line, cause):
    with pytest.raises(NotationError, match=cause):
        parse_request(line)


def test_a_sketch_becomes_a_document():
    document = parse_sketch(SKETCH, Random(0))
    by_id = {element.id: element for element in document.elements}
    assert (by_id[6].text, by_id[7].label_id, by_id[2].checked) == ("Green; loose", 5, True)
    assert (by_id[3].enabled, by_id[3].color, by_id[4].name) == (False, "blue", "close")
    assert by_id[5].box.y2 <= by_id[6].box.y1 and by_id[5].box.x2 < by_id[7].box.x1
    assert [group.kind for group in document.groups] == ["list", "row", "row", "dialog"]


def test_requests_follow_their_elements_into_reading_order():
    page = sketched(SKETCH, [parse_request("ask| Tea? | read 7")], Random(0))
    (reference,) = page.requests[0].clauses[0].subject
    assert page.document.elements[reference.element - 1].text == "$4.50"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('box: 1 "Tea"', "unknown group"),
        ("-: Tea", "an element is"),
        ('-: 1 "Tea" shiny', "unknown kind or flag"),
        ("-: 1 switch", "on or off"),
        ('-: 1 "Tea"; 1 "Jam"', "of its own"),
        ('-: 1 "Tea" >9', "of its own"),
    ],
)
def test_a_bad_sketch_is_named(line, cause):
    with pytest.raises(NotationError, match=cause):
        parse_sketch([line], Random(0))


PIECES = [
    *'12 ,/;"[]{}()&=|',
    " not ",
    " all ",
    " on ",
    " or ",
    " none",
    " icon ",
    "Tea",
    '1 "Tea"',
    " | on 1",
]


@given(st.lists(st.sampled_from(PIECES), max_size=10).map("".join))
def test_any_line_is_read_or_refused(text):
    with suppress(NotationError):
        assert parse_request(f"T| {text}").clauses
    with suppress(NotationError):
        assert parse_sketch([f"row: {text}"], Random(0)).elements


def test_every_request_about_a_real_screen_parses():
    blocks = list(read_blocks("requests"))
    assert blocks and all(block.requests and not block.sketch for block in blocks)


def test_every_sketch_parses_and_holds_what_its_requests_name():
    blocks = list(read_blocks("sketched"))
    assert blocks
    for block in blocks:
        known = {element.id for element in parse_sketch(block.sketch, Random(0)).elements}
        clauses = [clause for request in block.requests for clause in request.clauses]
        assert {one.element for c in clauses for one in (*c.subject, *(c.other or ()))} <= known, block.header


@pytest.mark.parametrize(
    ("statement", "question", "value"),
    [
        ("The fare is [$3].", "Is the fare $3?", "$3"),
        ("[Two] kettles are listed", "Are two kettles listed?", "two"),
        ("Der Tarif ist [3 EUR]", "Ist der Tarif 3 EUR?", "3 EUR"),
        ("The fare comes to [$3]", "The fare comes to $3?", "$3"),
    ],
)
def test_a_statement_becomes_a_question_with_the_same_value(statement, question, value):
    asked = as_question(parse_request(f"T| {statement} | = 1"))
    assert (asked.text, asked.text[slice(*asked.literals[0])]) == (question, value)
