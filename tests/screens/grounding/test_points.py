import pytest
from hypothesis import given
from hypothesis import strategies as st

from screens.geometry import Box
from screens.grounding.points import Mark, marks

SIDES = st.integers(1, 5000)


@pytest.mark.parametrize(
    ("scale", "values"), [(1, (0.5, 0.25)), (100, (50, 25)), (1000, (500, 250)), ("pixels", (540, 480))]
)
def test_every_scale_gives_the_same_pixel(scale, values):
    assert Mark(values, 0, 0).box(scale, (1080, 1920)) == Box(540, 480, 541, 481)


@given(st.data(), SIDES, SIDES)
def test_a_pixel_stays_that_pixel(data, width, height):
    x, y = data.draw(st.integers(0, width - 1)), data.draw(st.integers(0, height - 1))
    assert Mark((x, y), 0, 0).box("pixels", (width, height)) == Box(x, y, x + 1, y + 1)


@given(st.tuples(*[st.floats(-10, 1100)] * 4), st.floats(0, 1e308, exclude_min=True), SIDES, SIDES)
def test_a_box_is_inside_the_image_or_is_dropped(values, scale, width, height):
    box = Mark(values, 0, 0).box(scale, (width, height))
    assert (box is None) == (min(values) < 0 or max(values) > scale)
    assert box is None or (box.area and box.clipped((width, height)) == box)


@given(
    st.integers(1000, 10**12),
    st.sampled_from(["4.5 stars ({})", "${}", "Inbox({})", "9 points ({})", "at 4.5 ({})"]),
)
def test_a_number_with_thousands_is_no_point(number, sentence):
    assert marks(sentence.format(f"{number:,}"), code=False) == []


def test_a_mark_knows_where_it_was_written():
    text = "First <0.1, 0.2>, then x=3, y=4."
    assert [text[mark.start : mark.end] for mark in marks(text, code=False)] == ["<0.1, 0.2>", "x=3, y=4"]
