# ruff: noqa: RUF001
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from screens.perception.text.scripts.spelling import ALPHABET, UNKNOWN, is_whole, to_glyphs, to_text, turned

# Two Arabic words, as they are stored and as their letters stand from left to right.
TEA, MILK = "شاي", "حليب"
AET, KLIM = TEA[::-1], MILK[::-1]


def read(glyphs, cyrillic=False):
    return to_text(glyphs, list(range(len(glyphs))), cyrillic=cyrillic)


@pytest.mark.parametrize(
    ("shown", "stored"),
    [
        (f"{KLIM} {AET}", f"{TEA} {MILK}"),
        (f"{KLIM} 1,204.50 {AET}", f"{TEA} 1,204.50 {MILK}"),
        (f"{KLIM} ١٢:٣٠ {AET}", f"{TEA} ١٢:٣٠ {MILK}"),
        (f"20 10 {AET}", f"{TEA} 10 20"),
        (f"-86.40 {AET}", f"{TEA} -86.40"),
        (f"%50 {AET}", f"{TEA} 50%"),
        (f"31-01-2030 {AET}", f"{TEA} 2030-01-31"),
        (f"{AET} 2030-01-31", f"2030-01-31 {TEA}"),
        (f".({KLIM}) {AET}", f"{TEA} ({MILK})."),
        (f"{KLIM} Earl Grey 2 {AET}", f"{TEA} Earl Grey 2 {MILK}"),
        (f"Assam (hot) {AET}", f"{TEA} Assam (hot)"),
        (f"Order {KLIM} {AET} again", f"Order {TEA} {MILK} again"),
        ("١٢:٣٠ PM", "١٢:٣٠ PM"),
    ],
)
def test_arabic_is_stored_in_the_order_it_is_read(shown, stored):
    assert read(shown)[0] == stored


@pytest.mark.parametrize(
    "text", ["किताब", "स्थिर", "फ़िक्र", "닭갈비 2인분", "Свёкла и орех", "Купить OK в Paris"]
)
def test_glyphs_give_their_text_back(text):
    assert read(to_glyphs(text), cyrillic=True)[0] == text


def test_a_character_stands_where_its_glyphs_do():
    assert read(to_glyphs("닭 차")) == ("닭 차", [1, 3, 4.5])
    assert read(to_glyphs("दिल")) == ("दिल", [1, 0, 2])
    assert read(f"12 {AET}") == (f"{TEA} 12", [5, 4, 3, 2, 0, 1])


def test_what_no_one_would_type_is_not_whole():
    assert UNKNOWN in to_glyphs("چای")
    assert not any(map(is_whole, [UNKNOWN, "차\u1100", "Свёкlа", "क ा", "काी"]))
    assert all(map(is_whole, ["차", "SIM-карта", "ज़ोर", "हैं"]))


@settings(derandomize=True, max_examples=300)
@given(st.lists(st.sampled_from([*ALPHABET[1:], *" 1a(-ि्" * 20]), max_size=25).map("".join), st.booleans())
def test_any_glyphs_give_nfc_text_with_a_place_for_each_character(glyphs, cyrillic):
    text, places = read(glyphs, cyrillic)
    assert unicodedata.is_normalized("NFC", text) and len(places) == len(text)
    assert sorted(turned(glyphs)[1]) == list(range(len(glyphs)))
