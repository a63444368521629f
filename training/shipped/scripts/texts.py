# ruff: noqa: RUF001
"""What the drawn lines say: interface strings, with dates, numbers and names from Unicode's CLDR."""

import random
import re
import string
import unicodedata
from collections.abc import Collection
from datetime import datetime, timedelta
from functools import cache
from pathlib import Path

from babel import Locale, dates, units

from screens.perception.text.scripts.spelling import ALPHABET, LETTERS, UNKNOWN, script_of, to_glyphs
from training.common.jsonfile import read_rows

# The languages of each kind of writing. The first is drawn most.
LANGUAGES = {
    "cyrillic": ("ru", "uk", "uk", "bg", "sr", "be", "kk"),
    "korean": ("ko",),
    "arabic": ("ar", "fa", "ur"),
    "devanagari": ("hi", "mr", "ne"),
    "latin": ("en", "de", "fr", "es", "pt", "vi", "pl", "tr"),
    "chinese-simplified": ("zh",),
    "japanese": ("ja",),
    "greek": ("el",),
    "hebrew": ("he",),
    "thai": ("th",),
    "bengali": ("bn",),
    "gujarati": ("gu",),
    "gurmukhi": ("pa",),
    "tamil": ("ta",),
    "georgian": ("ka",),
    "armenian": ("hy",),
}
_DIGITS = {"arabic": "٠١٢٣٤٥٦٧٨٩", "devanagari": "०१२३४५६७८९"}
_UNITS = ("hour", "minute", "day", "week", "kilometer", "kilogram", "megabyte", "celsius", "liter", "meter")
_NUMBERS = "# ## ### #### #.# ##.## #,### ##:## #:## ##% ##° #/## ##.##.#### ####-##-## -## +# $#.## (#)"
_PLAIN = str.maketrans({"…": "...", "‑": "-", "’": "'", "‘": "'", "“": '"', "”": '"', "„": '"', "ـ": ""})
# Every syllable of the common Korean character set, of which interface strings use a third.
_SYLLABLES = [chr(code) for code in range(0xAC00, 0xD7A4) if len(chr(code).encode("euc_kr")) == 2]


class Writer:
    def __init__(self, strings: Path, *, without_apps: Collection[str], without: Collection[str]) -> None:
        """No line is ever one of the phrases in `without`, unless that is a single character."""
        self._without = {phrase.casefold() for phrase in without if len(phrase) > 1}
        rows = [row.fields for row in read_rows(strings)]
        rows = [row for row in rows if row["app"].split("-")[0] not in without_apps]
        self._strings = {
            language: [row[language] for row in rows if language in row]
            for languages in LANGUAGES.values()
            for language in languages
        }

    def line(self, writing: str, rng: random.Random) -> str:
        while True:
            text = unicodedata.normalize("NFC", self._attempt(writing, rng).translate(_PLAIN))
            text = " ".join("".join(c for c in text if unicodedata.category(c) != "Cf").split())
            # Where Persian's yeh and kaf look like Arabic's, no picture could tell them apart.
            text = re.sub(r"ک(?=\w)", "ك", re.sub(r"ی(?=\w)", "ي", text)).replace("ی", "ى")
            if not text or text.casefold() in self._without:
                continue
            if writing not in LETTERS:
                if not script_of(text):
                    return text
            elif script_of(text) == writing and UNKNOWN not in to_glyphs(LETTERS[writing].sub("", text)):
                return text

    def _attempt(self, writing: str, rng: random.Random) -> str:
        language = LANGUAGES[writing][0] if rng.random() < 0.82 else rng.choice(LANGUAGES[writing])
        if writing == "latin":
            language = rng.choice(("en", rng.choice(LANGUAGES[writing])))
        kind = rng.random()
        if kind < 0.06:
            text = (
                rng.choice(self._words(language, rng) or " ")
                if writing != "korean"
                else _made_up(writing, rng)[0]
            )
            text = text if unicodedata.category(text)[0] == "L" else ""
        elif kind < 0.14:
            text = _date(language, rng)
        elif kind < 0.22 and writing in ("latin", *_DIGITS):
            text = _number(rng) + rng.choice(("", "", "", " " + self._words("en", rng)[:4].strip()))
            return _in_own_digits(text, writing)
        elif kind < (0.42 if writing == "korean" else 0.3) and writing in LETTERS:
            text = " ".join(_made_up(writing, rng) for _ in range(rng.randint(1, 2)))
        else:
            text = self._words(language, rng)
        if kind > 0.14 and rng.random() < 0.3:
            extra = rng.choice((_number(rng), _number(rng), self._words("en", rng)[:14], _code(rng)))
            joint = rng.choice((" ",) * 9 + (": ", " - ", " – ", " — ", " • ", " · ", ", ", " / ", ". "))
            joint = "" if writing == "korean" and extra[-1:].isdigit() and rng.random() < 0.4 else joint
            text = joint.join(rng.sample((text[:16].strip(), extra), 2))
        if kind > 0.14 and rng.random() < 0.12:
            text = rng.choice(
                ("({})", "{}:", "{}.", "{},", "{}!", "{}?", "{}...", "«{}»", '"{}"', "[{}]")
            ).format(text)
        if writing in ("cyrillic", "latin", "greek"):
            text = rng.choices((text, text.upper(), text[:1].upper() + text[1:]), (6, 1.3, 3))[0]
        return _in_own_digits(text, writing) if rng.random() < 0.3 else text

    def _words(self, language: str, rng: random.Random) -> str:
        """A few words in a row. Short lines cost less to learn from, and most real ones are short."""
        strings = self._strings[language]
        words = rng.choice(strings if strings and rng.random() < 0.85 else _names(language)).split()
        count = rng.choices((1, 2, 3, 4, 8), (30, 34, 22, 10, 4))[0]
        start = rng.randint(0, max(len(words) - count, 0))
        return " ".join(words[start : start + count])[: 12 if language in ("zh", "ja") else 60]


@cache
def _names(language: str) -> list[str]:
    locale = Locale.parse(language)
    return sorted({*locale.territories.values(), *locale.languages.values(), *locale.currencies.values()})


def _date(language: str, rng: random.Random) -> str:
    moment = datetime(2015, 1, 1) + timedelta(minutes=rng.randrange(8_000_000))
    if rng.random() < 0.4:
        amount, unit = rng.randrange(10 ** rng.randint(1, 3)), rng.choice(_UNITS)
        return str(units.format_unit(amount, unit, rng.choice(("short", "long")), locale=language))
    skeleton = rng.choice(("yMMMd", "MMMEd", "yMMMM", "MMMMd", "E", "Ehm", "hm", "MMM", "Ed"))
    try:
        return str(dates.format_skeleton(skeleton, moment, locale=language))
    except KeyError:
        return ""


def _number(rng: random.Random) -> str:
    shape = rng.choice([*_NUMBERS.split(), "##°C", "##°F", "### ₽", "₹###", "₩#,###", "№#", "#×#"])
    return re.sub("#", lambda _: rng.choice("001" + string.digits), shape)


def _code(rng: random.Random) -> str:
    characters = rng.choice(
        (string.ascii_uppercase, string.ascii_letters + string.digits, string.printable[:94])
    )
    return "".join(rng.choices(characters, k=rng.randint(2, 5)))


def _in_own_digits(text: str, writing: str) -> str:
    return text.translate(str.maketrans(string.digits, _DIGITS.get(writing, string.digits)))


def _made_up(writing: str, rng: random.Random) -> str:
    """A word of random letters, so that rare ones are learnt and no spelling is taken for granted."""
    length = rng.randint(2, 5)
    if writing == "korean":
        return "".join(rng.choices(_SYLLABLES, k=length))
    own = [glyph for glyph in ALPHABET if LETTERS[writing].match(glyph)]
    letters = [glyph for glyph in own if glyph.isalpha()]
    if writing == "cyrillic":
        return "".join(rng.choices([*letters, *"аеорсух"], k=length + 1)).lower()
    if writing == "arabic":
        marks = [glyph for glyph in own if unicodedata.combining(glyph)]
        return "".join(rng.choice(letters) + rng.choice(marks) * (rng.random() < 0.15) for _ in range(length))
    consonants = [*(letter for letter in letters if letter >= "क"), *("क़", "ख़", "ग़", "ज़", "ड़", "ढ़", "फ़")]
    syllables = (
        (rng.choice(consonants) + "्") * (rng.random() < 0.2)
        + rng.choice(consonants)
        + rng.choice(("", "", "", *"ािीुूृेैोौॉ"))
        + rng.choice(("",) * 14 + ("ं", "ं", "ँ", "ः"))
        for _ in range(length - 1)
    )
    return rng.choice(letters) * (rng.random() < 0.3) + "".join(syllables)
