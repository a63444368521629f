import shutil
from pathlib import Path

import pytest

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


@pytest.mark.browser
def test_at_phone_width_a_wide_table_scrolls_and_its_numbers_stay_whole(tmp_path):
    from playwright.sync_api import sync_playwright

    header = ["kind", "accuracy", "grounded_precision", "grounded_coverage", "95% interval"]
    table = Table("By kind", header, [["referent", *["85.0 (71-92) of 1,240"] * 3, "71.2 to 92.4"]])
    write_page(tmp_path / "p.html", "Scores", [], heading="", tables=[table])
    lines = "td => { const r = new Range(); r.selectNodeContents(td); return r.getClientRects().length }"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        page = browser.new_page(viewport={"width": 360, "height": 740})
        page.goto((tmp_path / "p.html").as_uri())
        assert [cell.evaluate(lines) for cell in page.locator("td").all()] == [1] * 5
        assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_long_page_is_cut_and_holds_each_screen_once(tmp_path):
    (tmp_path / "bad.png").write_text("no image")
    cards = [Card(tmp_path / "bad.png", "")] + [Card(SCREEN, "")] * MAX_CARDS
    write_page(tmp_path / "p.html", "", cards, heading="")
    page = (tmp_path / "p.html").read_text()
    assert (page.count("<article>"), page.count("data:image/jpeg")) == (MAX_CARDS, 1)
    assert f"{MAX_CARDS} of {MAX_CARDS + 1}" in page
    assert "bad.png is not a readable image" in page
