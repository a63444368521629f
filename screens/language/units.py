"""What the words around a number mean, in a dozen languages, by Unicode's CLDR."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import Literal, NamedTuple

from screens.language.words import spelling, words

_LOCALES = ("en", "de", "fr", "es", "pt", "it", "ru", "zh", "ja", "ko", "ar", "hi")
_CURRENCIES = "USD EUR GBP JPY CNY KRW INR RUB BRL CHF SEK NOK DKK PLN TRY CAD AUD MXN AED SAR EGP UAH ZAR"
_SIZES: dict[str, dict[str, float]] = {
    "duration": {"millisecond": 1e-3, "second": 1, "minute": 60, "hour": 3600, "day": 86400, "week": 604800,
                 "month": 2629800, "year": 31557600},
    "length": {"millimeter": 1e-3, "centimeter": 0.01, "meter": 1, "kilometer": 1000, "foot": 0.3048,
               "mile": 1609.344},
    "mass": {"milligram": 1e-3, "gram": 1, "kilogram": 1000, "pound": 453.592, "ounce": 28.3495},
    "volume": {"milliliter": 1e-3, "liter": 1},
    "digital": {"byte": 1, "kilobyte": 1e3, "megabyte": 1e6, "gigabyte": 1e9, "terabyte": 1e12},
    "temperature": {"celsius": 1, "fahrenheit": 1},
    "concentr": {"percent": 1},
}  # fmt: skip


class Meaning(NamedTuple):
    kind: Literal["month", "weekday", "period", "currency", "unit", "scale"]
    name: str
    size: float = 1
    """A month's number, a scale's factor, or a unit in the smallest common unit of its dimension."""

    @property
    def dimension(self) -> str:
        """Amounts of one dimension can be compared. Each currency and temperature scale is its own."""
        family = self.name.partition("-")[0]
        return self.name if family == "temperature" else family


def meanings(word: str) -> frozenset[Meaning]:
    """All that a folded word, or a sign such as $, may mean: "m" is a minute, a metre and a million."""
    return _table().get(word, frozenset())


def is_currency_code(word: str) -> bool:
    return len(word) == 3 and word.isupper() and word in _codes()


def senses(text: str, kind: str) -> set[Meaning]:
    """The meanings of that kind that the words of `text` may have. Two characters may be one word."""
    own = [word.text for word in words(text) if not word.text[0].isdigit()]
    runs = ("".join(own[start : start + length]) for start in range(len(own)) for length in (3, 2))
    joined = [run for run in runs if len(run) <= 3]
    return {meaning for word in (*own, *joined) for meaning in meanings(word) if meaning.kind == kind}


def unit_in(label: str, claimed: str) -> str | None:
    """The word by which a label names the unit of a claim. Letters such as "m" name too many things."""
    wanted = senses(claimed, "unit")
    return next((w.text for w in words(label) if len(w.text) > 2 and wanted & meanings(w.text)), None)


@cache
def _codes() -> set[str]:
    from babel.numbers import list_currencies

    return list_currencies()


@cache
def _table() -> dict[str, frozenset[Meaning]]:
    table: dict[str, set[Meaning]] = defaultdict(set)
    for locale in _LOCALES:
        for text, meaning in _written(locale):
            table[spelling(text).strip("0123456789") or text.strip("0123456789 \u00a0\u202f")].add(meaning)
    return {word: frozenset(found) for word, found in table.items() if word}


def _written(locale: str) -> Iterator[tuple[str, Meaning]]:
    from babel import dates, numbers, units  # It is needed only once a value is not spelt as on the screen.

    for width in ("wide", "abbreviated"):
        for context in ("format", "stand-alone"):
            for number, name in dates.get_month_names(width, context, locale).items():
                if not name[0].isdigit() and locale != "zh":
                    yield name, Meaning("month", str(number), number)
            for number, name in dates.get_day_names(width, context, locale).items():
                yield name, Meaning("weekday", str(number))
    for period in ("am", "pm"):
        yield dates.get_period_names("abbreviated", "format", locale)[period], Meaning("period", period)
    for code in _CURRENCIES.split():
        names = (numbers.get_currency_name(code, count, locale) for count in (1, 2, 5))
        for name in (code, numbers.get_currency_symbol(code, locale), *(n.split()[-1] for n in names)):
            yield name, Meaning("currency", code)
    for power in (3, 4, 6, 8, 9):
        for length in ("short", "long"):
            if (name := numbers.format_compact_decimal(10**power, format_type=length, locale=locale))[
                1:2
            ] != "0":
                yield name * name.startswith("1"), Meaning("scale", str(power), 10**power)
    for family, sizes in _SIZES.items():
        for unit, size in sizes.items():
            for size_of_name in ("long", "short", "narrow"):
                for count in (1, 2, 5):
                    name = units.format_unit(count, f"{family}-{unit}", size_of_name, locale=locale)
                    yield name, Meaning("unit", f"{family}-{unit}", size)
