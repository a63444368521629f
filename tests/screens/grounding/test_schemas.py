from contextlib import suppress
from decimal import Decimal
from enum import Enum

import pydantic
import pytest
from hypothesis import given
from hypothesis import strategies as st

from screens.grounding.replies.schemas import MAX_FIELDS, read_schema
from vga_common.errors import InputError


def of(**properties):
    return {"type": "object", "properties": properties}


def test_a_field_is_named_by_its_description_or_else_its_key():
    schema = of(
        deliveryFee={"type": "number"}, due_date={}, x={"description": "The tip", "type": ["integer", "null"]}
    )
    found = [(field.name, field.kind) for field in read_schema(schema).fields.values()]
    assert found == [("delivery fee", "number"), ("due date", "string"), ("The tip", "integer")]


def test_the_question_names_a_list_at_the_top():
    assert read_schema({"type": "array"}, "the dishes").name == "the dishes"
    assert read_schema({"type": "array"}).items.kind == "string"


def test_a_pydantic_model():
    class Size(Enum):
        SMALL = "small"

    class Dish(pydantic.BaseModel):
        price: Decimal
        size: Size | None

    class Order(pydantic.BaseModel):
        dishes: list[Dish]
        first: Dish | None

    dishes, first = read_schema(Order.model_json_schema()).fields.values()
    assert dishes.items.fields == first.fields and first.nested
    assert (first.fields["price"].kind, first.fields["size"].choices) == ("number", ["small"])


@pytest.mark.parametrize(
    ("schema", "cause"),
    [
        ({"type": "object"}, "without `properties`"),
        (of(a={"type": "date"}), r"one type, besides null, at \.a"),
        (of(a={"type": ["string", "number"]}), "one type"),
        (of(a=True), "must be an object"),
        (of(a={"$ref": "other.json#/a"}), "does not hold"),
        (of(a={"$ref": "#"}), "levels"),
        ({"$ref": "#"}, "refers to itself"),
        ({"anyOf": [of(a={}), of(b={})]}, "choice of shapes"),
        ({"type": "array", "items": {"type": "array"}}, "nests"),
        ({"type": "array", "items": of(items=of(a={}))}, "nests"),
        (of(**{f"f{n}": {} for n in range(MAX_FIELDS)}), f"more than {MAX_FIELDS} fields"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_filled_is_named(schema, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        read_schema(schema)
    assert refusal.value.param == "schema"


KEYS = st.sampled_from(["type", "properties", "items", "$ref", "anyOf", "allOf", "enum", "description", "a"])
LEAVES = st.sampled_from([None, 1, "", "object", "array", "string", "null", "#", "#/items", "#/a/a"])
JSON = st.recursive(
    LEAVES, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner), max_leaves=9
)


@given(st.dictionaries(KEYS, JSON))
def test_any_json_is_read_or_refused(schema):
    with suppress(InputError):
        assert read_schema(schema).kind in ("object", "array", "string")
