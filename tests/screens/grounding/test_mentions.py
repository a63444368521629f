import pytest
from hypothesis import given
from hypothesis import strategies as st

from screens.geometry import Box
from screens.grounding.mentions import element_at, find_text, places
from screens.language.words import quotes
from screens.perception.document import Element
from screens.perception.text.line import Line


def label(text, box=Box(0, 0, 400, 40)):  # noqa: B008
    return Element(box, box, "text", text, lines=(Line(text, box, 1),))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('Tap "Sign in", next to \u201cHelp\u201d.', ["Sign in", "Help"]),
        ("It's the 'Delete Vehicle' option, and it's third.", ["Delete Vehicle"]),
        ("Tap 'Don't allow'.", ["Don't allow"]),
        ("The user's and the users' names", []),
    ],
)
def test_quotes(text, expected):
    assert [quote.text for quote in quotes(text)] == expected


def test_points_and_boxes_become_pixels():
    found = places("At <0.5, 0.25>, in <0.1,0.2,0.3,0.4>, not <3, 4>.", 1, (1000, 2000))
    assert [place.box for place in found] == [Box(500, 500, 501, 501), Box(100, 400, 301, 801)]


@given(
    st.lists(st.floats(0, 1), min_size=4, max_size=4),
    st.booleans(),
    st.integers(1, 5000),
    st.integers(1, 5000),
)
def test_a_place_is_always_inside_the_image(values, point, width, height):
    (place,) = places(f"<{', '.join(f'{v:.3f}' for v in values[: 2 if point else 4])}>", 1, (width, height))
    assert place.box.area and place.box.clipped((width, height)) == place.box


@given(st.text(max_size=60), st.text(max_size=60))
def test_a_hit_is_always_text_of_the_screen(phrase, shown):
    for hit in find_text(phrase, [label(shown)]) + find_text(shown, [label(f"a {shown} b")]):
        assert hit.text in hit.element.text


@pytest.mark.parametrize(
    ("phrase", "shown", "found"),
    [
        ("24.50.", "Total $24.50 today", "$24.50"),
        ("sign in", "SIGN IN", "SIGN IN"),
        ("Notifications", "Notificatlons", "Notificatlons"),
        ("1000", "1,000 points", "1,000"),
        ("\u8bbe\u7f6e", "\u7cfb\u7edf\u8bbe\u7f6e", "\u8bbe\u7f6e"),
        ("24", "Total $24.50", None),
        ("5", "-5 degrees", None),
        ("-5", "5 degrees", None),
        ("$86.40", "Rent -$86.40", None),
        ("-$86.40", "Rent \u2212$86.40", "\u2212$86.40"),
        ("$24.50", "Total \u20ac24.50", None),
        ("450", "4,50 kr", None),
        ("Order 123456", "Order 123457", None),
        ("Sign in", "Sign up", None),
        ("Enabled", "Disabled", None),
        ("Subscribe", "Unsubscribe", None),
        ("Available", "Unavailable", None),
        ("log", "Catalog", None),
    ],
)
def test_find_text(phrase, shown, found):
    assert [hit.text for hit in find_text(phrase, [label(shown)])] == ([found] if found else [])


def test_a_point_snaps_to_the_innermost_element_or_one_it_just_misses():
    card, button = label("Card", Box(0, 0, 500, 300)), label("OK", Box(400, 200, 480, 260))

    def at(x, y):
        return element_at(Box(x, y, x + 1, y + 1), [card, button], (1000, 2000))

    assert (at(410, 210), at(20, 20), at(20, 315), at(20, 900)) == (button, card, card, None)
