import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from screens.geometry import Box
from screens.grounding.locate.layout import Layout
from screens.perception.document import Element

SIZE = (1000, 2000)


def text(x, y, width=300, height=40, ink="black"):
    box = Box(x, y, x + width, y + height)
    return Element(box, box, "text", "words", ink=ink)


def test_a_list_is_counted_without_its_title_and_subtitles():
    rows = [part for y in (400, 600, 800) for part in (text(50, y), text(50, y + 55, 200, 30, "gray"))]
    before, after = Layout([text(50, 100), *rows], SIZE).series["down_listed"]
    assert before[1::2].tolist() == [0, 1, 2] and after[1::2].tolist() == [2, 1, 0]


def test_an_even_run_leaves_out_its_heading():
    before, _ = Layout([text(50, y) for y in (300, 550, 700, 850)], SIZE).series["down_even"]
    assert before.tolist() == [0, 0, 1, 2]


def test_a_grid_is_counted_in_reading_order():
    layout = Layout([text(x, y) for y in (400, 800) for x in (100, 600)], SIZE)
    assert layout.series["grid_sized"][0].tolist() == [0, 1, 2, 3]
    assert [int(layout.toward(0, way).argmax()) for way in ("right", "below")] == [1, 2]
    assert not layout.toward(0, "above").any()


def test_the_odd_colour_stands_out():
    tabs = [text(x, 300, 200, ink=ink) for x, ink in ((0, "gray"), (300, "blue"), (600, "gray"))]
    assert Layout(tabs, SIZE).stands_out.argmax() == 1


def test_pairs_grow_linearly_and_still_find_neighbours():
    layout = Layout([text(50, 100 * n) for n in range(1000)], (1000, 100_000))
    assert layout.near.shape[1] < 100
    assert layout.neighbors["below"][0][:-1].tolist() == list(range(1, 1000))


@given(st.lists(st.tuples(*[st.integers(0, 900)] * 4), min_size=1, max_size=8))
def test_any_boxes_give_finite_relations(boxes):
    layout = Layout([text(*box) for box in boxes], SIZE)
    for relation in ("left", "below", "beside", "after", "with"):
        fit = layout.toward(0, relation)
        assert np.all((fit >= 0) & (fit <= 1))
    assert all((before + after < len(boxes)).all() for before, after in layout.series.values())
