import pytest

from screens.geometry import Box
from screens.perception.text.lettering import between_borders, without_icons
from screens.perception.text.line import Line
from tests.support.drawn import Drawing

FIRST = Box(0, 0, 20, 20)


def line(text, score=0.9):
    return Line(text, Box(0, 0, 20 * len(text), 20), score, tuple(range(10, 20 * len(text), 20)))


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("Q Search", ["Search"]),
        ("QSearch", ["Search"]),
        ("Place", ["Place"]),
        ("O", []),
        ("-86.40", ["-86.40"]),
        ("18 km", ["18 km"]),
    ],
)
def test_an_icon_is_taken_out_but_never_a_part_of_a_number(text, left):
    assert [kept.text for kept in without_icons([line(text)], [FIRST])] == left


def test_a_count_inside_an_icon_stays():
    assert without_icons([line("7", 0.99)], [Box(-10, -10, 30, 30)])[0].text == "7"


def test_a_word_under_a_large_false_glyph_stays_whole():
    assert without_icons([line("Payment")], [Box(0, 0, 100, 20)])[0].text == "Payment"


def test_numbers_on_neighbouring_tiles_are_apart():
    page = Drawing((600, 200), "black")
    line = Line("1234", Box(50, 60, 550, 140), 0.99, (100, 150, 450, 500))
    assert between_borders([line], page.shot().pixels) == [line]
    for left in (10, 310):
        page.draw.rectangle((left, 10, left + 280, 190), "#303030")
    assert [piece.text for piece in between_borders([line], page.shot().pixels)] == ["12", "34"]
