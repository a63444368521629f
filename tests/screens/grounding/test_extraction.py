import json

import pydantic
import pytest

from screens.grounding.choices import whole
from screens.grounding.replies.extraction import _aligned, _complete, _typed, extract
from screens.grounding.replies.schemas import Field, read_schema
from tests.screens.grounding.support import cell, laid_out, screen_of
from tests.support.drawn import Drawing

DISHES = [("Margherita pizza", 12), ("Garden salad", 6.5), ("Lemonade", 3.5)]


def of(**kinds):
    return {"type": "object", "properties": {key: {"type": kind} for key, kind in kinds.items()}}


def test_scalars(grounder, order):
    found = extract(
        grounder, order, read_schema(of(total="number", delivery_fee="string", include_cutlery="boolean"))
    )
    assert (
        found.data
        == json.loads(found.answer)
        == {"total": 24.5, "delivery_fee": "$2.50", "include_cutlery": True}
    )
    assert (found.status, len(found.referents)) == ("grounded", 3)


def test_a_list_of_objects(grounder, order):
    schema = {"type": "array", "items": of(name="string", price="number")}
    found = extract(grounder, order, read_schema(schema, "items in the order"))
    assert found.data == [{"name": name, "price": price} for name, price in DISHES]


def test_a_missing_value_is_null(grounder, order):
    found = extract(grounder, order, read_schema(of(total="number", passport_number="string")))
    assert found.data == {"total": 24.5, "passport_number": None}


def test_a_pydantic_model(grounder, order):
    class Item(pydantic.BaseModel):
        name: str
        price: float

    class Order(pydantic.BaseModel):
        items: list[Item]
        total: float
        passport_number: str | None

    found = Order.model_validate(extract(grounder, order, read_schema(Order.model_json_schema())).data)
    assert [(item.name, item.price) for item in found.items] == DISHES
    assert (found.total, found.passport_number) == (24.5, None)


def test_a_blank_screen_gives_nothing(grounder):
    found = extract(grounder, screen_of(Drawing(color="black")), read_schema(of(total="number")))
    assert (found.data, found.status) == (None, "unverified")


@pytest.mark.parametrize(
    ("shown", "kind", "choices", "value"),
    [
        ("-1.204,50 €", "number", None, -1204.5),
        ("$1.2K", "integer", None, 1200),
        ("5 km", "number", None, 5),
        ("4.5", "integer", None, None),
        ("99+", "integer", None, None),
        ("($8.00)", "number", None, None),
        ("25-35 min", "number", None, None),
        ("Free", "number", None, None),
        ("Yes", "boolean", None, None),
        (cell(kind="switch", checked=False), "boolean", None, False),
        ("IN STOCK", "string", ["sold out", "in stock"], "in stock"),
        ("A-", "string", ["A+", "A-"], "A-"),
        ("B", "string", ["A+", "A-"], None),
    ],
)
def test_a_value_takes_its_fields_type_or_none(shown, kind, choices, value):
    layout = laid_out([shown])
    assert _typed(layout, Field("it", kind, choices=choices), whole(layout, 0)) == value


def test_a_row_without_a_value_does_not_take_its_neighbours():
    layout = laid_out(["Tea", "$4"], ["Water"], ["Jam", "$1"])
    columns = {"name": [whole(layout, i) for i in (0, 2, 3)], "price": [whole(layout, i) for i in (1, 4)]}
    found = [[seen.text for seen in row.values()] for row in _aligned(layout, columns)]
    assert found == [["Tea", "$4"], ["Water"], ["Jam", "$1"]]


def test_a_row_that_was_missed_in_a_column_takes_its_like_element():
    switch = cell(kind="switch", checked=True)
    layout = laid_out(["Tea", "$4", switch], ["Jam", "$2", switch], ["Bun", "sold out"])
    rows = _aligned(layout, {"name": [whole(layout, i) for i in (0, 3, 6)], "price": [whole(layout, 1)]})
    _complete(layout, rows, "price", boolean=False)
    _complete(layout, rows, "on", boolean=True)
    assert [{key: seen.element for key, seen in row.items()} for row in rows] == [
        {"name": 0, "price": 1, "on": 2},
        {"name": 3, "price": 4, "on": 5},
        {"name": 6},
    ]
