from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from screens.changes import changes
from screens.geometry import Box
from screens.hierarchy import parse_hierarchy
from screens.image import Screenshot, decode
from screens.perception.document import Element
from screens.screen import Screen
from tests.support.drawn import ACCOUNT, account, dump, node, row_y
from tests.support.images import encode

NOTHING = [], [], []
ROWS = list(ACCOUNT.items())


@pytest.fixture(scope="module")
def before():
    return Screen(account().shot())


def said(element):
    return element.text or element.checked


def report(before, after):
    added, removed, changed = changes(before, after)
    return list(map(said, added)), list(map(said, removed)), [(said(a), said(b)) for a, b in changed]


def since(before, rows, **options):
    return report(before, Screen(account(dict(rows), **options).shot()))


@pytest.mark.parametrize("balance", ["$86.48", "-$86.40", "$8640"])
def test_one_digit_sign_or_point(before, balance):
    assert since(before, ACCOUNT | {"Balance": balance}) == ([], [], [("$86.40", balance)])


def test_a_toggle(before):
    added, removed, ((old, new),) = changes(before, Screen(account(ACCOUNT | {"Overdraft": True}).shot()))
    assert (added, removed, old.checked, new.checked, new.label) == ([], [], False, True, "Overdraft")


def test_a_row_comes_and_goes_and_those_that_it_pushes_have_not_changed(before):
    longer = Screen(account(dict([ROWS[0], ("Interest", "$0.35"), *ROWS[1:]])).shot())
    assert report(before, longer) == (["Interest", "$0.35"], [], [])
    assert report(longer, before) == ([], ["Interest", "$0.35"], [])


def test_a_row_that_moved(before):
    assert since(before, [ROWS[-1], *ROWS[:-1]]) == ([], [], [("Branch", "Branch"), ("Harbour", "Harbour")])


def test_scrolling_reports_only_what_left_the_screen(before):
    assert since(before, ACCOUNT, scrolled=150) == ([], ["Balance", "$86.40"], [])
    assert since(before, ACCOUNT, scrolled=-37) == NOTHING


def test_the_clock_compression_and_a_hierarchy_are_no_change(before):
    assert since(before, ACCOUNT, clock="10:43") == NOTHING
    assert report(before, Screen(decode(encode(account().image, "JPEG", quality=85)))) == NOTHING
    row = node((0, row_y(5) - 70, 500, row_y(5) + 70), widget="Button", text="Branch", enabled="false")
    informed = before.with_hierarchy(parse_hierarchy(dump(row)))
    assert informed.hierarchy_use == "used" and report(before, informed) == NOTHING


def listed(rows, top=0):
    """A document of (label, value or state) rows, over pixels that differ wherever the rows do."""
    pixels, elements = np.zeros((top + 20 * len(rows) + 20, 60, 3), np.uint8), []
    for index, (label, value) in enumerate(rows):
        left, right = (Box(x, top + 20 * index + 5, x + 15, top + 20 * index + 15) for x in (5, 40))
        own = {"checked": value} if isinstance(value, bool) else {"text": value}
        elements.append(Element(left, left, "text", label))
        kind = "switch" if "checked" in own else "text"
        elements.append(Element(right, right, kind, label=label, label_id=len(elements), **own))
        for box, content in ((left, label), (right, value)):
            ink = np.random.default_rng(list(str(content).encode())).integers(0, 256, (10, 15, 3))
            pixels[box.y1 : box.y2, box.x1 : box.x2] = ink
    shot = Screenshot("listed", pixels)
    return SimpleNamespace(elements=elements, shot=shot, size=shot.size)


def numbered(values):
    return [(f"Row {index}", value) for index, value in enumerate(values)]


VALUES = st.sampled_from([True, False, "1", "2", "3"])


@settings(max_examples=150)
@given(st.lists(VALUES, min_size=1, max_size=8), st.integers(0, 45), st.data())
def test_any_edits_to_a_list_that_slides_are_reported_exactly(values, slide, data):
    rows = numbered(values)
    edits = [
        (label, data.draw(st.booleans() if isinstance(v, bool) else st.sampled_from("123")))
        for label, v in rows
    ]
    expected = [(old, new) for (_, old), (_, new) in zip(rows, edits, strict=True) if old != new]
    extra = data.draw(VALUES)
    edits.insert(data.draw(st.integers(0, len(rows))), ("New", extra))
    assert report(listed(rows), listed(edits, slide)) == (["New", extra], [], expected)
    assert report(listed(edits, slide), listed(rows)) == (
        [],
        ["New", extra],
        [pair[::-1] for pair in expected],
    )


def test_the_work_grows_in_step_with_a_long_capture(monkeypatch):
    calls, intersect = [], Box.intersect
    monkeypatch.setattr(Box, "intersect", lambda *boxes: calls.append(1) or intersect(*boxes))

    def work(count):
        calls.clear()
        old, new = (numbered([on] * count) for on in (False, True))
        assert report(listed(old), listed(new[1:])) == ([], ["Row 0", False], [(False, True)] * (count - 1))
        return len(calls)

    assert work(800) < 4.5 * work(200)
