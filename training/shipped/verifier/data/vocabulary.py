"""Numbers and colours in words. They label the training data, and the parser learns the rest."""

from pathlib import Path

from screens.language.words import spelling


def _rows(name: str) -> list[list[str]]:
    return [line.split() for line in Path(__file__).with_name(name).read_text("utf-8").splitlines()]


NUMBER_WORDS = [[forms.replace("_", " ").split("/") for forms in row] for row in _rows("number_words.txt")]
"""By language, and then by number."""
NUMBERS = {spelling(word): n for row in NUMBER_WORDS for n, forms in enumerate(row) for word in forms}
COLOR_NAMES = {spelling(word): row[0] for row in _rows("color_words.txt") for word in row}
