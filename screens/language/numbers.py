"""Numbers as screens and people write them: -$86.40, 12 408,50 kr, 1.2K, 9:05 PM, 1 h 30 min."""

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple

from screens.language.units import Meaning, meanings
from screens.language.words import fold, words

_CURRENCY = "$\u00a2-\u00a5\u20a0-\u20bf\uffe0\uffe1\uffe5"
_MINUS = "-\u2212\u2013"
_NUMBER = re.compile(
    rf"(?P<sign>(?<![\w.,{_MINUS}%\u00b0])[{_MINUS}](?: (?=[{_CURRENCY}]))?)?"
    rf"(?:(?P<before>(?:(?<![A-Z])[A-Z]{{1,2}})?[{_CURRENCY}]) ?(?P<inner>[{_MINUS}])?)?"
    r"(?P<digits>\d{1,3}(?:[ \u00a0\u202f'\u2019]\d{3})+(?:[.,]\d+)?(?![\d:])|\d+(?:[.,:\u066b\u066c]\d+)*)"
    rf"(?:[ \u00a0\u202f]?(?P<after>[{_CURRENCY}](?!\d)|[%\u066a]))?"
)
_MAX_DIGITS = 40


class Number(NamedTuple):
    digits: str
    """As written, with its separators and without its sign."""
    negative: bool
    symbol: str
    """A currency sign or %."""
    start: int
    end: int

    def value(self, comma: bool = False) -> Decimal | None:
        """None for a time, date or version. `comma` reads 1.234 as thousands and 1,234 as a fraction."""
        *groups, last = re.split("[.,]", self.digits)
        marks = re.findall("[.,]", self.digits)
        if ":" in self.digits or len(self.digits) > _MAX_DIGITS:
            return None
        thousands = len(last) == 3 and bool(groups) and 0 < int(groups[0]) < 1000 and len(set(marks)) == 1
        if thousands and (len(marks) > 1 or (marks[0] == ",") != comma):
            groups, last = [*groups, last], ""
        elif not marks:
            groups, last = [last], ""
        elif marks[-1] in marks[:-1] or any(len(group) not in (2, 3) for group in groups[1:]):
            return None
        return Decimal(f"{'-' * self.negative}{''.join(groups)}.{last or 0}")

    @property
    def fields(self) -> list[int]:
        """The parts of a time, date or version."""
        return [int(field[:_MAX_DIGITS]) for field in re.split("[.,:]", self.digits)]


class Amount(NamedTuple):
    """Amounts of one dimension can be ordered."""

    value: Decimal
    dimensions: frozenset[str]
    """What it may measure. It is empty for a bare number."""

    def comparable(self, other: "Amount") -> bool:
        return not (self.dimensions and other.dimensions) or bool(self.dimensions & other.dimensions)


def numbers(text: str) -> list[Number]:
    found = []
    for match in _NUMBER.finditer(text):
        digits = re.sub(r"[^\d.,:]", "", fold(match["digits"]))
        symbol = unicodedata.normalize("NFKC", match["before"] or match["after"] or "").replace("\u066a", "%")
        found.append(Number(digits, bool(match["sign"] or match["inner"]), symbol, *match.span()))
    return found


def writes_commas(texts: Iterable[str]) -> bool:
    """Whether a screen's fractions follow a comma, as in 4,50."""
    marks = re.findall(r"(?<![\d.,])\d+(?:[.,]\d{3})*([.,])\d{1,2}(?![\d.,])", "\n".join(texts))
    return marks.count(",") > marks.count(".")


def senses(text: str, kind: str) -> set[Meaning]:
    """The meanings of that kind that the words of `text` may have. Two characters may be one word."""
    own = [word.text for word in words(text) if not word.text[0].isdigit()]
    runs = ("".join(own[start : start + length]) for start in range(len(own)) for length in (3, 2))
    joined = [run for run in runs if len(run) <= 3]
    return {meaning for word in (*own, *joined) for meaning in meanings(word) if meaning.kind == kind}


def currencies(text: str) -> set[str]:
    signs = [number.symbol for number in numbers(text) if number.symbol not in ("", "%")]
    found = {meaning.name for sign in signs for meaning in meanings(fold(sign).strip("$") or sign)}
    return (
        {name for name in found if name.isupper()} or set(signs) or {m.name for m in senses(text, "currency")}
    )


def clock(text: str) -> tuple[set[int], bool] | None:
    """The seconds since midnight that a time of day may mean, and whether its half of the day is stated."""
    found = numbers(text)
    times = [number for number in found if ":" in number.digits]
    periods = {meaning.name for meaning in senses(text.replace(".", ""), "period")} if found else set()
    if not (times or (len(periods) == 1 and found[-1].digits.isdigit())):
        return None
    hours, minutes, seconds = [*(times or found[-1:])[0].fields, 0, 0][:3]
    if len(periods) == 1 and hours <= 12:
        hours = hours % 12 + 12 * ("pm" in periods)
    return {3600 * hours + 60 * minutes + seconds}, bool(periods) or not 0 < hours <= 12


def date(text: str, comma: bool = False) -> tuple[int, int, int] | None:
    """Year, month and day, with 0 for what is not stated. None also if day and month could be swapped."""
    if found := re.search(r"(?:(\d{4})\s?[\u5e74\ub144]\s?)?(\d\d?)\s?[\u6708\uc6d4]\s?(\d\d?)?", text):
        return int(found[1] or 0), int(found[2]), int(found[3] or 0)
    if found := re.search(r"(?<!\d)(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?!\d)", text):
        return int(found[1]), int(found[2]), int(found[3])
    if found := re.search(r"(?<![\d.])(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)(?![\d.])", text):
        first, second, year = int(found[1]), int(found[3]), int(found[4].rjust(3, "0").rjust(4, "2"))
        day_first = first > 12 or found[2] == "." or comma or first == second
        return (year, second, first) if day_first else (year, first, second) if second > 12 else None
    plain = [
        int(number.digits) for number in numbers(text) if number.digits.isdigit() and len(number.digits) < 5
    ]
    months = {int(meaning.size) for meaning in senses(text, "month")} if plain else set()
    if len(months) != 1:
        return None
    return next((n for n in plain if n > 31), 0), months.pop(), next((n for n in plain if n <= 31), 0)


def amount(text: str, comma: bool = False) -> Amount | None:
    """The one quantity that `text` states. None if it has none, or several that do not add up to one."""
    found, time = numbers(text), clock(text)
    if day := date(text, comma):
        # A date without a year is comparable only with another such.
        seconds = (day[0] * 372 + day[1] * 31 + day[2]) * 86400 + (min(time[0]) if time else 0)
        return Amount(Decimal(seconds), frozenset([f"date{bool(day[0])}"]))
    if time and len(found) == 1:
        return Amount(Decimal(min(time[0])), frozenset([f"clock{len(found[0].fields) > 2}"]))
    ends = [*(number.start for number in found[1:]), len(text)]
    pieces = [_piece(number, text[number.end : end], comma) for number, end in zip(found, ends, strict=False)]
    if len(pieces) == 1 and pieces[0]:
        if (
            money := currencies(text)
            if found[0].symbol not in ("", "%") or not pieces[0].dimensions
            else None
        ):
            return pieces[0]._replace(dimensions=frozenset(money))
        return pieces[0]
    parts = [_piece(n, text[n.end : end], comma, "duration") for n, end in zip(found, ends, strict=False)]
    durations = [part.value for part in parts if part and part.dimensions == {"duration"}]
    return (
        Amount(sum(durations, Decimal()), frozenset(["duration"]))
        if 1 < len(durations) == len(found)
        else None
    )


def _piece(number: Number, following: str, comma: bool, preferred: str = "length") -> Amount | None:
    if (value := number.value(comma)) is None:
        return None
    if number.symbol == "%":
        return Amount(value, frozenset(["concentr"]))
    after = words(following)[:2]
    pair = "".join(word.text for word in after)
    found = (meanings(pair) if len(pair) == 2 else None) or (
        meanings(after[0].text) if after else frozenset()
    )
    scales = {meaning.size for meaning in found if meaning.kind == "scale"}
    units = [meaning for meaning in found if meaning.kind == "unit" and not number.symbol]
    # M is a million, and m a metre or a minute.
    if len(scales) == 1 and (not units or following.strip()[:1] == "M"):
        return Amount(value * Decimal(scales.pop()), frozenset())
    units = [unit for unit in units if unit.dimension == preferred] or units
    if len({unit.size for unit in units}) > 1:
        units = [min(units, key=lambda unit: (unit.dimension != "duration", unit.size))]
    size = Decimal(str(units[0].size)) if units else 1
    return Amount(value * size, frozenset(unit.dimension for unit in units))
