from pathlib import Path

from screens.geometry import Box
from training.common.gallery import MAX_CARDS, Card, Mark, Table, write_page

SCREEN = Path(__file__).parents[3] / "examples/order.png"


def test_text_stays_text_and_marks_are_in_the_screens_pixels(tmp_path):
    text = '"><script>{{ 6 * 7 }}</script>'
    card = Card(SCREEN, text, [(text, text)], [Mark(Box(10, 20, 40, 80), "wrong", text, (25, 50))])
    write_page(tmp_path / "p.html", text, [card], heading=text, tables=[Table(text, [text], [[text]])])
    page = (tmp_path / "p.html").read_text()
    assert "<script" not in page
    assert page.count("&lt;script&gt;{{ 6 * 7 }}") == 10
    assert 'viewBox="0 0 1080 1920"' in page
    assert '<rect x="10" y="20" width="30" height="60"/>' in page


def test_a_long_page_is_cut_and_holds_each_screen_once(tmp_path):
    (tmp_path / "bad.png").write_text("no image")
    cards = [Card(tmp_path / "bad.png", "")] + [Card(SCREEN, "")] * MAX_CARDS
    write_page(tmp_path / "p.html", "", cards, heading="")
    page = (tmp_path / "p.html").read_text()
    assert (page.count("<article>"), page.count("data:image/jpeg")) == (MAX_CARDS, 1)
    assert f"{MAX_CARDS} of {MAX_CARDS + 1}" in page
    assert "bad.png is not a readable image" in page
