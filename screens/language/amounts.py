"""What a text measures: $1.2K, 300 m, 1 h 30 min, or a moment as a point in time."""

import re
from decimal import Decimal
from typing import NamedTuple

from screens.language.moments import HALF_DAY, Moment, moment
from screens.language.numbers import Number, is_inexact, numbers
from screens.language.units import is_currency_code, meanings, senses
from screens.language.words import fold, inflects, words

_DAY = 2 * HALF_DAY
_CODE = re.compile(r"(?<![A-Za-z])([A-Z]{3})\W{0,3}\d|\d\W{0,3}([A-Z]{3})(?![A-Za-z])")


class Amount(NamedTuple):
    value: Decimal
    """In the smallest common unit of its dimension."""
    dimensions: frozenset[str] = frozenset()
    """What it may measure. It is empty for a bare number."""
    size: Decimal | None = Decimal(1)
    """Of the unit in which it is written. None if there is no one such, as for a date."""
    noun: str = ""
    """The word after it, if that is no unit that we know: "Mbps", or the "month" of "$5/month"."""
    when: Moment | None = None

    def against(self, other: "Amount") -> tuple[Decimal, Decimal] | None:
        """Both values on one scale, or None if they have none. A bare number is in the other's unit."""
        if self.noun and other.noun and not inflects(self.noun, other.noun):
            return None
        if self.dimensions and other.dimensions:
            fits = self.dimensions & other.dimensions and not _is_unsettled(self.when, other.when)
            return (self.value, other.value) if fits else None
        if not (self.size and other.size):
            return None
        if (self.dimensions and other.noun) or (other.dimensions and self.noun):
            return None
        return self.value / self.size, other.value / other.size


def amount(text: str, comma: bool = False) -> Amount | None:
    """The one quantity that `text` states. None if it has none, or several that do not add up to one."""
    if is_inexact(text):
        return None
    if when := moment(text, comma):
        year, month, day = when.day or (0, 0, 0)
        seconds = (year * 372 + month * 31 + day) * _DAY + (when.clock.seconds if when.clock else 0)
        # A date is comparable only with one that states the same parts.
        fields = len(when.clock.written.fields) if when.clock else 0
        dimension = f"date {bool(year)} {bool(day)}" if when.day else f"clock {fields > 2}"
        return Amount(Decimal(seconds), frozenset([dimension]), None, when=when)
    found = pieces(text, comma)
    if len(found) == 1 and (one := found[0]):
        money = currencies(text) if not one.dimensions else None
        return one._replace(dimensions=frozenset(money)) if money else one
    parts = [part for part in pieces(text, comma, "duration") if part and part.dimensions == {"duration"}]
    sizes = [part.size or Decimal() for part in parts]
    # "1 h 30 min" adds up. "1 h - 2 h" does not, and nor does "-1 h 30 min".
    if 1 < len(parts) == len(found) and sizes == sorted(set(sizes), reverse=True) and parts[0].value >= 0:
        return Amount(sum((part.value for part in parts), Decimal()), frozenset(["duration"]), None)
    return None


def pieces(text: str, comma: bool = False, preferred: str = "length") -> list[Amount | None]:
    """Each number with the unit that follows it. `preferred` decides whether "m" is a metre or a minute."""
    found = numbers(text)
    return [_piece(n, after, comma, preferred) for n, after in zip(found, gaps(text, found)[1:], strict=True)]


def gaps(text: str, found: list[Number]) -> list[str]:
    """What stands before, between and after the numbers."""
    starts, ends = [0, *(number.end for number in found)], [*(number.start for number in found), len(text)]
    return [text[start:end] for start, end in zip(starts, ends, strict=True)]


def currencies(text: str) -> set[str]:
    """Those that it may mean. A code says more than a sign, as in "$5 CAD", and a sign more than a word."""
    if codes := {code for pair in _CODE.findall(text) for code in pair if is_currency_code(code)}:
        return codes
    signs = {number.symbol for number in numbers(text)} - {"", "%"}
    known = (meaning for sign in signs for meaning in meanings(fold(sign).strip("$") or sign))
    named = {meaning.name for meaning in known if meaning.kind == "currency"}
    return named or signs or {meaning.name for meaning in senses(text, "currency")}


def _piece(number: Number, following: str, comma: bool, preferred: str) -> Amount | None:
    if (value := number.value(comma)) is None:
        return None
    if number.symbol == "%":
        return Amount(value, frozenset(["concentr"]))
    after = [word.text for word in words(following) if word.text[0].isalpha()][:2]
    first, pair = "".join(after[:1]), "".join(after)
    found = (meanings(pair) if len(pair) == 2 else None) or meanings(first)
    scales = {meaning.size for meaning in found if meaning.kind == "scale"}
    units = [meaning for meaning in found if meaning.kind == "unit" and not number.symbol]
    # M is a million, and m a metre or a minute.
    if len(scales) == 1 and (not units or re.match(r"\s?M\b", following)):
        return Amount(value * Decimal(scales.pop()))
    if not units:
        money = is_currency_code(first.upper()) or any(meaning.kind == "currency" for meaning in found)
        return Amount(value, noun="" if money else first)
    units = [unit for unit in units if unit.dimension == preferred] or units
    if len({unit.size for unit in units}) > 1:
        units = [min(units, key=lambda unit: (unit.dimension != "duration", unit.size))]
    size = Decimal(str(units[0].size))
    return Amount(value * size, frozenset(unit.dimension for unit in units), size)


def _is_unsettled(first: Moment | None, second: Moment | None) -> bool:
    """Whether the order of two moments rests on what one of them leaves out."""
    if not (first and second) or first.day != second.day:
        return False
    if not (first.clock and second.clock):
        return bool(first.clock or second.clock)
    return (first.clock.period or second.clock.period) and not (first.clock.settled and second.clock.settled)
