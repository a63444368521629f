import pytest
from hypothesis import given
from hypothesis import strategies as st

from screens.language.words import find, inflects, likeness, nearly_repeats, quotes, spelling, words

ANY_TEXT = st.text(st.characters() | st.sampled_from("ab 1.\"'\ud800"))


def test_words_lose_case_and_accents_and_keep_numbers_whole():
    found = [word.text for word in words("RÉSUMÉ, e-mail + $24.50 设置 \u0663\u0665")]
    assert found == ["resume", "e", "mail", "+", "24.50", "设", "置", "35"]


def test_slips_and_stems_match_but_other_numbers_do_not():
    pairs = [("password", "passw0rd"), ("books", "booking"), ("12345", "12346"), ("on", "an")]
    assert [bool(likeness([a], [b])[0, 0] > 0.5) for a, b in pairs] == [True, True, False, False]


def test_only_an_ending_is_an_inflection():
    pairs = [("item", "items"), ("entry", "entries"), ("active", "inactive"), ("sent", "send")]
    assert [inflects(*pair) for pair in pairs] == [True, False, False, False]


@pytest.mark.parametrize(
    ("text", "quoted"),
    [
        ('Tap "Save" or \u201cSave as\u201d', ["Save", "Save as"]),
        ("It's the user's 'Don't ask' box", ["Don't ask"]),
        ("„Weiter\u201c 「设置」 « Oui »", ["Weiter", "设置", "Oui"]),
        ('A 6" screen', []),
    ],
)
def test_quotes(text, quoted):
    assert [quote.text for quote in quotes(text)] == quoted


@pytest.mark.parametrize(
    ("phrase", "text", "found"),
    [
        ("sign in", "New? SIGNIN now", "SIGNIN"),
        ("设置", "打开设置页", "设置"),
        ("4", "$24.50", None),
        ("able", "Disabled", None),
        ("", "Anything", None),
    ],
)
def test_a_phrase_is_found_only_as_whole_words(phrase, text, found):
    at = find(phrase, text)
    assert (at and text[slice(*at)]) == found


@given(ANY_TEXT)
def test_a_text_holds_itself(text):
    assert (find(text, text) is not None) == bool(spelling(text))


@given(st.lists(ANY_TEXT, min_size=1, max_size=4), st.lists(ANY_TEXT, min_size=1, max_size=4))
def test_every_likeness_is_a_share(these, those):
    scores = likeness(these, those)
    assert scores.shape == (len(these), len(those)) and ((scores >= 0) & (scores <= 1)).all()


@pytest.mark.parametrize(
    ("shown", "near"),
    [
        ("Your parcel was delivered on time", True),
        ("Your parcel was never delivered on time", True),
        ("Your parcel was not undelivered on time", True),
        ("Your parcel was not delivered on time.", False),
        ("Your parcel was not dellvered on time", False),
        ("Your parcel was unfortunately not delivered on time", False),
        ("Late delivery", False),
    ],
)
def test_one_other_word_inside_a_sentence_is_a_near_miss(shown, near):
    assert nearly_repeats("It reports that the parcel was not delivered on time", shown) is near
