import pytest
from hypothesis import given
from hypothesis import strategies as st

from screens.language.description import NOUNS, RELATIONS, parse


@pytest.mark.parametrize(
    ("request_", "down", "across"),
    [
        ("the third row", 3, 0),
        ("second tab", 2, 2),
        ("the 4th icon from the right", 0, -4),
        ("second from the bottom", -2, 0),
        ("second-to-last item", -2, -2),
        ("first tile of the second row", 2, 1),
        ("second row, third circle", 2, 3),
        ("row 5", 5, 0),
        ('tap "First name"', 0, 0),
    ],
)
def test_ordinals(request_, down, across):
    description = parse(request_)
    assert (description.down, description.across) == (down, across)


@pytest.mark.parametrize(
    ("request_", "target", "anchors"),
    [
        ("The field under Email", "the field", [("below", "email")]),
        ("the row right above About", "the row", [("above", "about")]),
        ("icon left of the bell", "icon", [("left", "the bell")]),
        ("icon between menu and search", "icon", [("after", "menu"), ("before", "search")]),
        ("the row with the heart", "the row", [("with", "the heart")]),
        ("sign in with google", "sign in with google", []),
        ("the top right of the form", "the top right of the form", []),
        ("on the left of the screen", "on the left of the screen", []),
        ('tap "Under 18 only"', 'tap "under 18 only"', []),
    ],
)
def test_anchors(request_, target, anchors):
    description = parse(request_)
    assert (description.target, list(description.anchors)) == (target, anchors)


def test_looks_are_set_apart_from_the_label():
    description = parse("Tap the big grey Submit button at the bottom-right")
    assert (description.noun, description.rest) == ("button", "submit")
    assert (description.colors, description.looks) == ({"gray"}, {"big"})
    assert description.sides == {"bottom", "right"}


def test_a_long_request_keeps_both_ends():
    text = parse("open " + "very " * 100_000 + "settings").text
    assert text.startswith("open") and text.endswith("settings") and len(text) < 500


_WORDS = "the first last 0th row column from to end left of top between and with under \" ' red one İ \0"


@given(st.text() | st.lists(st.sampled_from(_WORDS.split(" "))).map(" ".join))
def test_any_text_parses(text):
    description = parse(text)
    assert description.text.startswith(description.target)
    assert description.noun in ("", *NOUNS)
    assert all(relation in RELATIONS for relation, _ in description.anchors)
    assert not parse(text, related=False).anchors
