import json

import pytest

from training.common.datasets import load
from training.render.records import extractions, write
from training.render.truth import SUFFIX, Cell, Element, Group, Record, Truth
from vga_common.errors import InputError

BOX = (0, 0, 9, 9)
ROWS = [
    {"name": ("Rent", "Rent"), "amount": ("-$86.40", -86.4), "note": ("12", 12.0), "on": ("", True)},
    {"name": ("Tea", "Tea"), "amount": ("$3.00", 3.0), "note": ("Later", "Later")},
]


@pytest.fixture
def truth():
    groups, elements, records = [Group(id=0, kind="list", parent=None, bounds=BOX)], [], []
    for number, row in enumerate(ROWS, 1):
        groups.append(Group(id=number, kind="row", parent=0, bounds=BOX))
        cells = {}
        for key, (text, value) in row.items():
            cells[key] = Cell(value=value, element=len(elements))
            elements.append(Element(id=len(elements), kind="text", bounds=BOX, text=text, group=number))
        records.append(Record(collection="bills", group=number, fields=cells))
    return Truth(
        name="a", image="a.jpg", split="test", size=(9, 9), pixel_ratio=1, kit="procedural", look="ios",
        platform="ios", theme="light", language="en", locale="en_US", screen_type="form",
        elements=elements, groups=groups, records=records,
    )  # fmt: skip


def test_a_list_becomes_a_typed_row_that_eval_reads(truth, tmp_path):
    (tmp_path / "a.jpg").touch()
    (tmp_path / f"a{SUFFIX}").write_text(truth.model_dump_json())
    (tmp_path / f"b{SUFFIX}").write_text(truth.model_copy(update={"twin_of": "a"}).model_dump_json())
    assert write(tmp_path, tmp_path / "lists.jsonl") == 1
    [row] = load(tmp_path / "lists.jsonl").rows
    assert json.dumps(row.data) == json.dumps(
        [
            {"name": "Rent", "amount": -86.4, "note": "12", "on": True},
            {"name": "Tea", "amount": 3.0, "note": "Later", "on": None},
        ]
    )
    types = [field["type"][0] for field in row.schema["items"]["properties"].values()]
    assert (row.question, types) == ("bills", ["string", "number", "string", "boolean"])
    with pytest.raises(InputError, match="would overwrite the input"):
        write(tmp_path, tmp_path / f"a{SUFFIX}")


@pytest.mark.parametrize(("part", "flaw"), [("elements", "cut"), ("elements", "covered"), ("groups", "cut")])
def test_a_list_that_is_not_wholly_seen_is_left_out(truth, part, flaw):
    setattr(getattr(truth, part)[0], flaw, True)
    assert not list(extractions(truth))
