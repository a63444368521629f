"""Numbers, dates and times as a locale writes them."""

from dataclasses import dataclass
from datetime import date, time
from decimal import Decimal
from random import Random
from typing import Self

from babel import dates, numbers

# Locales with their currencies. English comes with some that write numbers differently, such as 1 234,50.
_LOCALES = {
    "en": "en_US:USD " * 10 + "en_GB:GBP en_GB:GBP en_IE:EUR en_IN:INR en_AU:AUD en_CA:CAD en_SE:SEK "
    "en_DE:EUR en_CH:CHF en_ZA:ZAR en_DK:DKK en_US:EUR",
    "de": "de_DE:EUR de_DE:EUR de_AT:EUR de_CH:CHF",
    "fr": "fr_FR:EUR fr_FR:EUR fr_CA:CAD fr_CH:CHF",
    "es": "es_ES:EUR es_MX:MXN es_AR:ARS es_US:USD",
    "pt": "pt_BR:BRL pt_BR:BRL pt_PT:EUR",
    "ru": "ru_RU:RUB",
    "zh": "zh_CN:CNY",
    "ja": "ja_JP:JPY",
    "ko": "ko_KR:KRW",
    "ar": "ar_AE:AED ar_SA:SAR ar_EG:EGP ar_AE:USD",
    "hi": "hi_IN:INR",
}
LANGUAGES = tuple(_LOCALES)
_PER_DOLLAR = {"JPY": 150, "KRW": 1300, "INR": 80, "RUB": 90, "SEK": 10, "DKK": 7, "CNY": 7, "ARS": 900}


@dataclass(frozen=True)
class Number:
    value: Decimal
    unit: str = ""
    money: bool = False
    """The unit is then a currency's ISO code."""
    plus: bool = False
    """A positive value shows its sign."""

    @property
    def places(self) -> int:
        return -int(self.value.as_tuple().exponent)


@dataclass(frozen=True)
class Formats:
    locale: str
    currency: str
    minus: str = "-"

    @classmethod
    def choose(cls, rng: Random, language: str) -> Self:
        locale, currency = rng.choice(_LOCALES[language].split()).split(":")
        return cls(locale, currency, rng.choice("--\N{MINUS SIGN}"))

    def money(self, dollars: float, *, plus: bool = False) -> Number:
        places = numbers.get_currency_precision(self.currency)
        value = Decimal(f"{dollars * _PER_DOLLAR.get(self.currency, 1):.{places}f}")
        return Number(value, self.currency, money=True, plus=plus)

    def show(self, number: Number) -> str:
        # Babel writes no plus sign. So the number is formatted as negative, and its minus is replaced.
        signed = number.plus and number.value > 0
        value = -number.value if signed else number.value
        if number.money:
            text = numbers.format_currency(value, number.unit, locale=self.locale)
        else:
            pattern = "#,##0." + "0" * number.places if number.places else "#,##0"
            gap = "" if number.unit in ("", "%", "°", "°C", "°F") else "\N{NO-BREAK SPACE}"
            text = numbers.format_decimal(value, pattern, locale=self.locale) + gap + number.unit
        return text.replace("\N{MINUS SIGN}", "-").replace("-", "+" if signed else self.minus)

    def day(self, day: date, skeleton: str = "MMMd") -> str:
        return dates.format_skeleton(skeleton, day, locale=self.locale)

    def weekday(self, day: date, pattern: str = "EEE") -> str:
        return dates.format_date(day, pattern, locale=self.locale)

    def clock(self, minutes: int) -> str:
        return dates.format_time(time(minutes // 60 % 24, minutes % 60), "short", locale=self.locale)
