from decimal import Decimal

import pytest
from babel.numbers import format_currency, format_decimal, get_decimal_symbol
from hypothesis import given
from hypothesis import strategies as st

from screens.language.amounts import amount
from screens.language.moments import moment
from screens.language.numbers import numbers, writes_commas

LOCALES = "en en_IN en_ZA de de_CH de_AT fr es pt it nl sv nb pl tr ru uk zh ja ko hi ar_EG fa he"
BELOW_A_BILLION = st.integers(1 - 10**9, 10**9 - 1)  # From there, babel drops some Swiss separators.


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("Total -$86.40", [("86.40", True, "$")]),
        ("12 408,50 €", [("12408,50", False, "€")]),
        ("25-35 min", [("25", False, ""), ("35", False, "")]),
        ("$10 - $20", [("10", False, "$"), ("20", False, "$")]),
        ("1.50 - 2.50", [("1.50", False, ""), ("2.50", False, "")]),
        ("INV-2024", [("2024", False, "")]),
        ("No.5 at 9:05", [("5", False, ""), ("9:05", False, "")]),
        ("\u0663\u0665\u066a", [("35", False, "%")]),
    ],
)
def test_digits_sign_and_symbol(text, found):
    assert [number[:3] for number in numbers(text)] == found


@given(st.sampled_from(LOCALES.split()), BELOW_A_BILLION, st.sampled_from(["USD", "EUR", "CHF"]))
def test_a_formatted_amount_is_read_back(locale, cents, currency):
    value = Decimal(cents) / 100
    text = format_currency(value, currency, locale=locale)
    (number,) = numbers(text)
    assert number.value(writes_commas([text])) == value


@given(st.sampled_from(LOCALES.split()), BELOW_A_BILLION)
def test_a_formatted_integer_is_read_back_given_the_screens_habit(locale, value):
    (number,) = numbers(format_decimal(value, locale=locale))
    assert number.value(get_decimal_symbol(locale) == ",") == value


@pytest.mark.parametrize("text", ["9:05", "1.2.3", "10.0.0.100", "1" * 5000], ids=lambda text: text[:10])
def test_a_time_version_or_long_code_has_no_value(text):
    assert numbers(text)[0].value() is None


@pytest.mark.parametrize(
    ("texts", "comma"),
    [(["4,50 €", "1.200"], True), (["1.200 €"], True), (["$4.50", "1,200"], False), (["1.2.3"], False)],
)
def test_a_screens_habit(texts, comma):
    assert writes_commas(texts) is comma


@pytest.mark.parametrize(
    ("text", "value"),
    [("$1.2K", 1200), ("1.5 km", 1500), ("1 h 30 min", 5400), ("3万", 30000), ("3 of 5", None)],
)
def test_an_amount_is_in_its_smallest_unit(text, value):
    assert getattr(amount(text), "value", None) == value


@pytest.mark.parametrize(
    "text", ["5 min ago", "2 h ago", "3 out of 5", "1.2.10", "03/04/2024", "9:75", "2024-13-01"]
)
def test_what_only_looks_like_a_date_or_time(text):
    assert moment(text) is None


def test_a_german_preposition_is_not_the_morning():
    found = moment("am 5. Mai um 12:30")
    assert (found.day, found.clock.seconds) == ((0, 5, 5), 45000)


@given(st.text(st.characters() | st.sampled_from("0123.,:- $\ud800")))
def test_numbers_do_not_overlap_and_all_can_be_read(text):
    edges = [edge for number in numbers(text) for edge in (number.start, number.end)]
    assert edges == sorted(edges)
    assert all(
        number.fields and (number.value() is None or number.value().is_finite()) for number in numbers(text)
    )
