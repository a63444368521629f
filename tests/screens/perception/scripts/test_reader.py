# ruff: noqa: RUF001
"""Lines that Pillow shapes itself, in Debian's fonts-noto-core and fonts-noto-cjk."""

import pytest

from screens.perception.text.ocr import can_spell, read_lines
from screens.perception.text.scripts import reader
from screens.screen import Screen
from tests.support.drawn import INK, Drawing, sign_in

LINES = {
    "NotoSans": ["Свежая капуста", "Пирог с вишней", "ТЁПЛЫЙ ХЛЕБ", "Осталось 12 булочек"],
    "NotoSansCJK": ["따뜻한 국수", "고구마 두 봉지", "오후 3시 도착", "바나나 우유"],
    "NotoNaskhArabic": ["خبز طازج", "عصير البرتقال", "بقيت 12 كعكة", "شاي بالنعناع"],
    "NotoSansDevanagari": ["गरम रोटी", "मिर्च और नमक", "स्वादिष्ट मिठाई", "कुल 12 समोसे"],
}


def write(page, y, words, font, x=100, color=INK):
    return page.text((x, y), words, color, font=font)


def small(color="white"):
    return Drawing((1080, 1100), color)


@pytest.mark.parametrize(("paper", "ink"), [("white", INK), ("#121212", "#e0e0e0")])
@pytest.mark.parametrize("font", LINES)
def test_a_script_is_read_beside_latin_with_its_marks_in_its_box(font, paper, ink):
    page = small(paper)
    boxes = [write(page, 200 + 150 * i, words, font, color=ink) for i, words in enumerate(LINES[font])]
    page.text((100, 900), "Corner Bakery", ink)
    screen = Screen(page.shot())
    assert [line.text for line in screen.lines] == [*LINES[font], "Corner Bakery"]
    for line, box in zip(screen.lines, boxes, strict=False):
        assert abs(line.box.y1 - box.y1) <= 3 and abs(line.box.y2 - box.y2) <= 3
    assert screen.legible


def test_one_line_in_each_script_on_a_latin_screen():
    page = small()
    page.text((100, 150), "Choose a menu")
    for i, (font, lines) in enumerate(LINES.items()):
        write(page, 300 + 150 * i, lines[0], font)
    read = [line.text for line in read_lines(page.shot().pixels)]
    assert read == ["Choose a menu", *(lines[0] for lines in LINES.values())]


@pytest.mark.xfail(strict=True, reason="The head takes this small letter for its capital, of the same shape.")
def test_a_cyrillic_word_keeps_its_small_first_letter():
    page = small()
    write(page, 300, "Свежая выпечка", "NotoSans")
    assert [line.text for line in read_lines(page.shot().pixels)] == ["Свежая выпечка"]


def test_a_short_korean_word_alone_is_not_taken_for_icons():
    page = small()
    page.text((100, 150), "Choose a dish")
    write(page, 300, "비빔밥", "NotoSansCJK")
    assert [line.text for line in read_lines(page.shot().pixels)] == ["Choose a dish", "비빔밥"]


def test_a_phrase_of_an_arabic_line_is_found_where_it_stands():
    page, font = small(), "NotoNaskhArabic"
    last = write(page, 300, "كعكة", font)
    number = write(page, 300, "12", font, last.x2 + 12)
    first = write(page, 300, "بقيت", font, number.x2 + 12)
    (line,) = read_lines(page.shot().pixels)
    assert [word for word, _ in line.words] == ["بقيت", "12", "كعكة"]
    for (word, found), drawn in zip(line.words, (first, number, last), strict=True):
        assert abs(found.x1 - drawn.x1) < 16 and abs(found.x2 - drawn.x2) < 16
        assert line.find(word) == found
    assert line.part(0, 4).box.x1 > number.center[0]


def test_latin_inside_another_script_keeps_its_alphabet_and_order():
    page = small()
    lines = ["Пирог от Golden Farm", "عصير من Golden Farm"]
    write(page, 300, lines[0], "NotoSans")
    # Noto's Arabic has no Latin letters.
    latin = write(page, 450, "Golden Farm", "NotoSans")
    write(page, 450, "عصير من", "NotoSansArabic", latin.x2 + 12)
    assert [line.text for line in read_lines(page.shot().pixels)] == lines


def test_a_language_with_letters_of_its_own_is_seen_but_unread():
    page = small()
    for i, words in enumerate(["پنیر و گردو", "چای پررنگ", "گوجه و پیاز"]):
        write(page, 300 + 150 * i, words, "NotoNaskhArabic")
    screen = Screen(page.shot())
    assert screen.lines == () and not screen.legible


def test_a_latin_screen_never_runs_the_head(monkeypatch):
    monkeypatch.delattr(reader, "HEAD")
    page = sign_in()
    for i, words in enumerate(["OK", "PEACE", "MAX 300", "a copy"]):
        page.text((100, 1480 + 110 * i), words)
    assert {"Remember me", "OK", "PEACE", "MAX 300", "a copy"} <= {
        line.text for line in Screen(page.shot()).lines
    }


def test_can_spell_knows_which_letters_are_read():
    assert all(can_spell(words) for lines in LINES.values() for words in lines)
    assert not any(map(can_spell, ["چای پررنگ", "Қара шай", "לחם טרי", "ขนมปัง"]))
