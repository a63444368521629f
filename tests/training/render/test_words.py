import json
from random import Random

import pytest

from training.render.content.words import Words, read_strings
from vga_common.errors import InputError


def read(tmp_path, data, drawable=lambda text: True):
    path = tmp_path / "strings.jsonl"
    path.write_bytes(data if isinstance(data, bytes) else "\n".join(map(json.dumps, data)).encode())
    return read_strings(path, drawable)


def test_the_file_gives_the_languages_and_their_translations(strings):
    assert strings.languages == ["ar", "de", "en"]
    assert Words(Random(0), strings, "de").say("Seeds")[:2] == ("Samen", "Seeds")
    assert Words(Random(0), strings, "ar").say("Seeds").text == "Seeds"


def test_only_a_certain_error_is_shown_as_one(tmp_path):
    rows = [
        {"key": "pump_error", "en": "The pump failed."},
        {"key": "error_log", "en": "Open the log"},
        {"key": "hint", "en": "Roses cannot swim."},
    ]
    sorts = read(tmp_path, rows).sorts
    assert {sort: [p.text for p in phrases] for sort, phrases in sorts.items()} == {
        ("en", "error"): ["The pump failed."]
    }


def test_templates_markup_and_characters_without_a_font_are_left_out(tmp_path):
    rows = [{"en": text} for text in ("Sow %d seeds", "Sow {n}", "Sow <b>now</b>", "Sow ☃", "Sow")]
    sorts = read(tmp_path, rows, str.isascii).sorts
    assert [phrase.text for phrases in sorts.values() for phrase in phrases] == ["Sow"]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "has no rows"),
        (b'{"en": "Sow"}\n{"en": ', "line 2"),
        (b'{"en": "Sow"}\n"Reap"', "line 2: a row must be a JSON object"),
        (b'{"en": 3}', "line 1: en: Input should be a valid string"),
        (b'{"de": "Samen"}', 'no row with an "en" string'),
        ('{"en": "Säen"}'.encode("latin-1"), "not UTF-8"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(tmp_path, data, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, data)
