import numpy as np

from screens.draw import REFERENT_COLOR, TARGET_COLOR, draw, draw_document
from screens.geometry import Box
from screens.image import Screenshot
from screens.perception.document import Document, Element


def black():
    return Screenshot("id", np.zeros((400, 200, 3), np.uint8))


def test_frames_surround_elements_and_the_screenshot_is_left_alone():
    shot = black()
    image = draw(shot, Box(20, 20, 120, 80), (70, 50), [Box(20, 200, 120, 240), Box(20, 20, 120, 80)])
    assert image.size == shot.size
    assert image.getpixel((19, 50)) == image.getpixel((70, 50)) == TARGET_COLOR
    assert image.getpixel((19, 220)) == REFERENT_COLOR
    assert image.getpixel((20, 50)) == (0, 0, 0)
    assert not shot.pixels.any()


def test_a_target_that_fills_the_screen_is_still_visible():
    assert draw(black(), Box(0, 0, 200, 400), None).getpixel((0, 100)) == TARGET_COLOR


def test_a_documents_elements_are_framed_and_numbered_even_at_an_edge():
    shot, button, icon = black(), Box(20, 100, 120, 140), Box(190, 0, 200, 10)
    elements = Element(icon, icon, "icon", id=128), Element(button, button, "button", id=2)
    image = draw_document(shot, Document(elements))
    assert (image.getpixel((20, 120)), image.getpixel((70, 120))) == (TARGET_COLOR, (0, 0, 0))
    pixels = np.asarray(image)
    for tag, color in ((pixels[85:100, 20:30], TARGET_COLOR), (pixels[:14, 180:190], REFERENT_COLOR)):
        assert (tag == color).all(2).any() and tag.min(2).max() > 150  # A pale number on its colour.
    assert not shot.pixels.any()


def test_no_target_draws_nothing():
    assert not np.asarray(draw(black(), None, None)).any()
