import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from screens.geometry import Box
from screens.perception.text.line import Line, reading_order
from screens.perception.text.ocr import read_lines, read_number
from screens.runtime import thread_count
from tests.support.drawn import Drawing


def texts(pixels):
    return [line.text for line in read_lines(pixels)]


@pytest.mark.parametrize("scale", [0.5, 1, 2])
def test_text_and_boxes_follow_the_scale(scale):
    page = Drawing()
    drawn = [page.text((80, 300), "Order 1,204 is ready"), page.text((600, 1500), "Pick it up", "red")]
    lines = read_lines(page.shot(scale).pixels)
    assert [line.text for line in lines] == ["Order 1,204 is ready", "Pick it up"]
    assert all(line.box.iou(box.scaled(scale, scale)) > 0.75 for line, box in zip(lines, drawn, strict=True))


def test_labels_on_one_baseline_stay_apart_and_a_link_has_its_own_box():
    page = Drawing()
    first = page.text((500, 900), "CANCEL")
    page.text((first.x2 + 48, 900), "DELETE")
    lead = page.text((100, 1200), "New here? ")
    link = page.text((lead.x2, 1200), "Create an account", "blue")
    *buttons, sentence = read_lines(page.shot().pixels)
    assert [line.text for line in buttons] == ["CANCEL", "DELETE"]
    assert sentence.find("create an ACCOUNT").iou(link) > 0.7
    assert [word for word, _ in sentence.words] == ["New", "here?", "Create", "an", "account"]
    assert sentence.find("absent") is None


def test_a_count_on_a_disc_is_read_and_a_plain_disc_is_not():
    page = Drawing()
    counted, plain = Box(900, 400, 970, 470), Box(900, 600, 970, 670)
    for box in (counted, plain):
        page.draw.ellipse(box, "#8a8a8e")
    page.text(counted.center, "7", "white", anchor="mm")
    pixels = page.shot().pixels
    assert read_number(pixels, counted, bare=False).text == "7"
    assert read_number(pixels, plain, bare=False) is None


def test_a_long_capture_loses_no_line_at_a_tile_seam():
    page = Drawing((1080, 7000))
    places = [100, 3160, 3240, 3320, 6400, 6900]
    for y in places:
        page.text((80, y), f"Row at {y}")
    assert texts(page.shot().pixels) == [f"Row at {y}" for y in places]


def test_small_text_on_a_wide_screen():
    page = Drawing((1920, 1080))
    for row in range(4):
        page.text((60 + 400 * row, 200 + 200 * row), f"Quarterly report {row + 1}", size=19)
    assert texts(page.shot().pixels) == [f"Quarterly report {row + 1}" for row in range(4)]


@pytest.mark.parametrize("shape", [(1, 1), (28, 26), (2, 3000), (3000, 2)])
def test_degenerate_images_have_no_text(shape):
    assert texts(np.full((*shape, 3), 200, np.uint8)) == []


@settings(derandomize=True, max_examples=50)
@given(st.lists(st.integers(0, 500), min_size=1, max_size=20), st.data())
def test_a_span_is_a_nonempty_part_of_its_line(centers, data):
    line = Line("x" * len(centers), Box(20, 0, 480, 30), 1, tuple(sorted(centers)))
    start = data.draw(st.integers(0, len(centers) - 1))
    end = data.draw(st.integers(start + 1, len(centers)))
    for box in (line.span(start, end), line.part(start, end).box):
        assert box.area and box.share_inside(line.box) == 1


def test_reading_order_tolerates_uneven_baselines():
    assert reading_order([Box(500, 100, 600, 130), Box(0, 200, 90, 230), Box(0, 106, 90, 136)]) == [2, 0, 1]


def test_thread_count_obeys_the_environment(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert thread_count() == 1
