import json

import pytest

from training.render.content.words import read_strings

ROWS = [
    {"key": "garden", "en": "Watering schedule", "de": "Bewässerungsplan", "ar": "جدول الري"},
    {"key": "prune_button", "en": "Prune", "de": "Stutzen", "ar": "تقليم"},
    {"key": "seeds", "en": "Seeds", "de": "Samen", "ar": None},
    {"key": "pump_error", "en": "The pump failed to start.", "de": "Die Pumpe startete nicht."},
    {"key": "confirm", "en": "Empty the greenhouse?", "de": "Gewächshaus leeren?"},
]


@pytest.fixture(scope="session")
def strings_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("strings") / "strings.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in ROWS))
    return path


@pytest.fixture(scope="session")
def strings(strings_file):
    return read_strings(strings_file, lambda text: True)
