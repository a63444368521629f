"""Numbers as screens and people write them: -$86.40, 12 408,50 kr, 1,23,456, 9:05."""

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple

from screens.language.words import fold

_CURRENCY = "$\u00a2-\u00a5\u20a0-\u20bf\uffe0\uffe1\uffe5"
_MINUS = r"\-\u2010-\u2013\u2212\ufe63\uff0d"
_UNSEEN = "[\u061c\u200e\u200f]{0,2}"  # Marks of writing direction.
_CENTS = r"\d[\d.,'\u2019\u00a0\u202f]{0,20}[.,]\d\d(?![\d.,])"
_SIGN = (
    # A dash is no sign inside a word or a range, unless a currency's code stands on one side of it.
    rf"(?<![\w.,{_MINUS}%\u00b0])(?<![\d%] (?=. ))[{_MINUS}]{_UNSEEN}"
    rf"(?:\s(?=[{_CURRENCY}]|{_CENTS})|[A-Za-z]{{1,3}}\.?\s?(?={_CENTS}))?"
    rf"|(?<=\b[A-Z]{{3}})[{_MINUS}](?={_CENTS})"
)
_NUMBER = re.compile(
    rf"(?P<sign>{_SIGN})?"
    rf"(?:(?P<before>(?:(?<![A-Z])[A-Z]{{1,2}})?[{_CURRENCY}]){_UNSEEN}\s?{_UNSEEN}(?P<inner>[{_MINUS}])?)?"
    r"(?P<digits>\d{1,3}(?:[ \u00a0\u202f'\u2019]\d{3})+(?:[.,]\d+)?(?![\d:])|\d+(?:[.,:\u066b\u066c]\d+)*"
    r"|(?<![\w.,)])\.\d+(?![.,]?\d))"
    rf"(?P<trailing>(?<=[.,]\d\d)[{_MINUS}](?=\s?[{_CURRENCY}]?$))?"
    rf"(?:[ \u00a0\u202f]?(?P<after>[{_CURRENCY}](?!\d)|[%\u066a\uff05]))?"
)
# Cut short, only a bound as in 99+ or <1, or in an accountant's brackets, which may or may not be a minus.
_INEXACT = re.compile(
    rf"\d[.,]?(?:\u2026|\.\.)|(?:\u2026|\.\.)\d|\d[^\W\d]?\+(?!\s?\d)|[<>\u2264\u2265]\s?[{_CURRENCY}]?\d"
    rf"|^\W?\((?:\D{{0,3}}[{_CURRENCY}][^()]*|[^()]*(?:[{_CURRENCY}]|\d[.,]\d\d+))\)\W?$"
)
_MAX_DIGITS = 22  # Decimal rounds what it computes to 28.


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
        if any(len(group) not in (2, 3) for group in groups[1:]):
            return None
        thousands = len(last) == 3 and bool(groups) and 0 < int(groups[0]) < 1000 and len(set(marks)) == 1
        if thousands and (len(marks) > 1 or (marks[0] == ",") != comma):
            groups, last = [*groups, last], ""
        elif not marks:
            groups, last = [last], ""
        elif marks[-1] in marks[:-1]:
            return None
        return Decimal(f"{'-' * self.negative}{''.join(groups)}.{last or 0}")

    @property
    def fields(self) -> list[int]:
        """The parts of a time, date or version."""
        return [int(field[:_MAX_DIGITS]) for field in re.split("[.,:]", self.digits)]


def numbers(text: str) -> list[Number]:
    found = []
    for match in _NUMBER.finditer(text):
        digits = re.sub(r"[^\d.,:]", "", fold(match["digits"]))
        symbol = unicodedata.normalize("NFKC", match["before"] or match["after"] or "").replace("\u066a", "%")
        negative = bool(match["sign"] or match["inner"] or match["trailing"])
        found.append(Number("0" * digits.startswith(".") + digits, negative, symbol, *match.span()))
    return found


def is_inexact(text: str) -> bool:
    """Whether its number may stand for another than its digits spell."""
    return bool(_INEXACT.search(text))


def writes_commas(texts: Iterable[str]) -> bool:
    """Whether a screen's fractions follow a comma, as in 4,50."""
    joined = "\n".join(texts)
    marks = re.findall(r"(?<![\d.,])\d+(?:[.,]\d{3})*([.,])\d{1,2}(?![\d.,])", joined)
    if not marks:
        # Those who put the currency last put a point between thousands.
        return bool(re.search(rf"\d\.\d{{3}}[ \u00a0\u202f]?[{_CURRENCY}](?!\d)", joined))
    return marks.count(",") > marks.count(".")
