"""Dates and times of day: 9:05 PM, 5. März 2024, 2024-03-05 21:05."""

import re
from itertools import pairwise
from typing import NamedTuple

from screens.language.numbers import Number, numbers
from screens.language.units import meanings, senses
from screens.language.words import words

HALF_DAY = 43200
Day = tuple[int, int, int]

_COUNTED = re.compile(
    r"(?:(\d{4})\s?[\u5e74\ub144]\s?)?(\d\d?)\s?[\u6708\uc6d4](?:\s?(\d\d?)\s?[\u65e5\u53f7\uc77c]?)?"
)
_YEAR_FIRST = re.compile(r"(?<![\d.])(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?!\.?\d)")
_YEAR_LAST = re.compile(r"(?<![\d.])(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)(?!\.?\d)")
_PERIOD_CHARACTERS = 8


class Clock(NamedTuple):
    seconds: int
    """Since midnight."""
    period: bool
    """Whether AM or PM is written."""
    written: Number

    @property
    def settled(self) -> bool:
        """Whether it can be in only one half of the day."""
        return self.period or self.written.digits[0] == "0" or self.written.fields[0] > 12


class Moment(NamedTuple):
    day: Day | None
    """Year, month and day, with 0 for what is not stated."""
    clock: Clock | None
    rest: str
    """The text without its date and the digits of its time."""


def moment(text: str, comma: bool = False) -> Moment | None:
    """None unless all of its numbers make one date, one time or both. Day and month must not be swappable."""
    clocks = [clock for number in numbers(text) if (clock := _clock(text, number))]
    if len(clocks) > 1:
        return None
    clock = clocks[0] if clocks else None
    rest = f"{text[: clock.written.start]} {text[clock.written.end :]}" if clock else text
    day, rest = _in_digits(rest, comma) or _with_month(rest) or (None, rest)
    if not (day or clock) or numbers(rest) or (day and not (1 <= day[1] <= 12 and day[2] <= 31)):
        return None
    return Moment(day, clock, rest)


def _clock(text: str, number: Number) -> Clock | None:
    after = [word.text for word in words(text[number.end : number.end + _PERIOD_CHARACTERS])]
    # Only Asian scripts put the period first. The German "am 5. Mai" has none.
    before = re.sub(r"[\x00-\x7f]", "", text[max(number.start - 3, 0) : number.start])
    near = [*after[:1], "".join(after[:2]), before]
    periods = {meaning.name for word in near for meaning in meanings(word) if meaning.kind == "period"}
    hours, minutes, seconds = [*number.fields, 0, 0][:3]
    period = len(periods) == 1 and hours <= 12
    pattern = r"\d\d?(?:[:.][0-5]\d){0,2}" if period else r"\d{1,3}(?::[0-5]\d){1,2}"
    if number.negative or number.symbol or not re.fullmatch(pattern, number.digits):
        return None
    hours = hours % 12 + 12 * ("pm" in periods) if period else hours
    return Clock(3600 * hours + 60 * minutes + seconds, period, number)


def _in_digits(text: str, comma: bool) -> tuple[Day, str] | None:
    if found := _COUNTED.search(text) or _YEAR_FIRST.search(text):
        day = int(found[1] or 0), int(found[2]), int(found[3] or 0)
    elif found := _YEAR_LAST.search(text):
        first, second, year = int(found[1]), int(found[3]), int(found[4]) + 2000 * (len(found[4]) == 2)
        day_first = first > 12 or found[2] == "." or comma or first == second
        version = found[2] == "." and len(found[4]) == 2 and len(found[0]) < len("01.01.24")
        if version or not (day_first or second > 12):
            return None
        day = (year, second, first) if day_first else (year, first, second)
    else:
        return None
    return day, f"{text[: found.start()]} {text[found.end() :]}"


def _with_month(text: str) -> tuple[Day, str] | None:
    """Many words are a month in some language, as in "2 h ago" and "3 out of 5", so the shape must fit."""
    found, own = numbers(text), words(text)
    plain = [int(n.digits) for n in found if n.digits.isdigit() and len(n.digits) < 5 and not n.symbol]
    days, years = [n for n in plain if 0 < n <= 31], [n for n in plain if n >= 1000]
    if not found or len(days) > 1 or len(years) > 1 or len(days) + len(years) != len(found):
        return None
    # Short words may join the parts, as in "5th of May".
    parts = [w for w in own if len(w.text) > 2 or w.text[0].isdigit() or senses(w.text, "unit")]
    beside = [
        word for pair in pairwise(parts) for word, other in (pair, pair[::-1]) if other.text[0].isdigit()
    ]
    named = {word: int(month.size) for word in beside for month in senses(word.text, "month")}
    if len(set(named.values())) != 1:
        return None
    rest = " ".join(word.text for word in own if word not in named and not word.text[0].isdigit())
    return (sum(years), max(named.values()), sum(days)), rest
