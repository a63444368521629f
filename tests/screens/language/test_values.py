"""Each row is what a screen shows, and what a statement claims of it."""

from datetime import date, time
from decimal import Decimal

import pytest
from babel.dates import format_date, format_time
from babel.numbers import format_currency
from hypothesis import given
from hypothesis import strategies as st

from screens.language.numbers import writes_commas
from screens.language.values import ORDERS, compare

LOCALES = st.sampled_from(["en", "en_GB", "de", "fr", "es", "pt", "it", "ru", "zh", "ja", "ko"])


def rows(table):
    return [
        tuple(row.split(" | ")) for line in table.strip().splitlines() for row in line.strip().split(" ;; ")
    ]


def held(shown, comparison, claimed):
    return compare(shown, comparison, claimed, writes_commas([shown]))


SAME = """
    $24.50 | $24.50 ;; $24.50 | 24.5 ;; $24.50 | 24.50 dollars ;; $24.00 | $24 ;; $24.50 | USD 24.50
    24,50 € | €24.50 ;; 1.234,50 € | 1,234.50 ;; 12 408,50 kr | 12408.50 ;; 1.234 € | 1234 euros
    \u2212$86.40 | -$86.40 ;; $-86.40 | -86.40 ;; 86.40- | -86.40 ;; CHF-86.40 | -86.40
    $.50 | $0.50 ;; 1.2K | 1200 ;; $1.2K | $1,200 ;; 5 km | 5 kilometers ;; 5 km | 5000 m ;; 5 km | 5
    5m | 5 minutes ;; 1 h 30 min | 90 minutes ;; 15% | 15 percent ;; 15% | 15 ;; 3 | 3 items
    1 item | 1 items ;; 3/5 | 3 of 5 ;; 5 min ago | 5 minutes ago ;; 25-35 min | 25\u201335 minutes
    $10 - $20 | $10-$20 ;; #4821 | 4821 ;; 4.0 | 4 ;; 9:05 PM | 21:05 ;; 21:05 | 9:05 pm
    9:05 PM | 9:05 ;; 09:05 | 9:05 AM ;; 9:00 PM | 9 p.m. ;; 下午3:20 | 3:20 PM
    Mar 5, 2024 | 2024-03-05 ;; 5. März 2024 | March 5 ;; 2024年3月5日 | 5th of March
    25/03/2024 | March 25, 2024 ;; Tue, Mar 5, 9:05 AM | Tuesday 5 March ;; Today, 9:05 | 9:05
    May 1 | 1st May ;; 5 de mayo | May 5 ;; Sign in | SIGN IN ;; SIGNIN | sign in ;; Café | cafe
    Loading... | Loading ;; Al chat | AI chat ;; 99+ | 99+ ;; Ann@Example.com | ann@example.com
    v2.10.1 | 2.10.1 ;; \u0663\u0665 | 35 ;; 30分钟 | 30 minutes ;; 21°C | 21 °C
"""
DIFFERENT = """
    -$265.24 | $265.24 ;; €265.24 | $265.24 ;; $265.24 | -$265.24 ;; - 265.24 | 265.24
    265.24- | 265.24 ;; -CHF 86.40 | 86.40 ;; CHF-86.40 | 86.40 ;; \uff0d5 | 5 ;; \u200e-\u200e5 | 5
    $.50 | $50 ;; .5 | 5 ;; $5 CAD | $5 USD ;; SGD 5 | USD 5 ;; R$ 5 | $5 ;; 5% | $5 ;; $5 | 5%
    $5 | 5 km ;; 5 km | $5 ;; $2,450 | $24.50 ;; $1.234 | $1,234 ;; $24.50 | $24.05 ;; $24.50 | 24
    1.2K | 1.2 ;; $1.2K | 1.2 ;; $1.2M | $1.2K ;; 5 km | 5 mi ;; 5 km | 5000 ;; 1 min | 60
    5 MB | 5 GB ;; 21°C | 21°F ;; 1 h 30 min | 1 min 30 s ;; $5/month | $5/year
    $5/month | $5 per year ;; 5 min ago | 5 hours ago ;; 2 h ago | 2 d ago ;; 007 | 7 ;; 0042 | 42
    1.2.3 | 1.2.30 ;; 1.2.300 | 12300 ;; 10.0.0.1 | 10.0.0.10 ;; 1/23 | 12/3
    123456789012345678901234567890 | 123456789012345678901234567891 ;; 3 out of 5 | 3 out of 10
    25-35 min | 25-45 min ;; Mar 5 - 9 | Mar 5 - 12 ;; 9:00-10:00 | 9:00-11:00 ;; 9:05 PM | 9:05 AM
    21:05 | 09:05 ;; 9:05 | 9:50 ;; 9:00 AM - 5:00 PM | 9:00 PM - 5:00 AM ;; Mar 5 | May 5
    Mar 5, 2024 | Mar 5, 2025 ;; Mon, Mar 5 | Tue, Mar 5 ;; Mar 5, 9:00 | Mar 5, 10:00
    Monday | Friday ;; A+ | A- ;; C++ | C# ;; <5 | >5 ;; ann.lee@example.com | annlee@example.com
"""
UNSETTLED = """
    ($86.40) | $86.40 ;; (86.40) | 86.40 ;; $1,23… | $1,23 ;; 1234... | 1234 ;; 99+ | 99
    <1 min | 1 min ;; Margherita pi… | Margherita pizza ;; Dunkel | dark ;; Fail | Fall ;; Mail | Mall
    C++ | C ;; A- | A ;; 5 | $5 ;; 5 | 5 km ;; 5 | 5% ;; 5 | minus 5 ;; $5 | $5/month ;; 2.10 | 2.1
    NaN | $5 ;; 5 GB used | 5 GB free ;; 3 inactive | 3 active ;; 3 not sent | 3 sent
    5 min ago | in 5 min ;; 5 Mbps | 5 Gbps ;; 13:45 | 1:45 ;; 0:30 | 12:30 ;; 9:05 | 9:05 PM
    Today 9:05 | Tomorrow 9:05 ;; 9:05 EST | 9:05 PST ;; 今天 9:05 | 明天 9:05 ;; Mar 5 | Mar 5, 2024
    Mar 5 | Friday, Mar 5 ;; 03/04/2024 | March 4, 2024 ;; 9:00-10:00 | 9:00 ;; 3 of 5 | 5
    Jan 5 - Feb 9 | Feb 5 - Jan 9
"""
GREATER = """
    $12.00 | $6.50 ;; $0.01 | -$5 ;; 1.234 € | 2 ;; 1.2K | 999 ;; 1 km | 900 m ;; 5 km | 3
    1 h 5 min | 50 min ;; 1 GB | 900 MB ;; 4.5 stars | 4 ;; 3 items | 1 item ;; 1:00 PM | 11:00 AM
    13:45 | 5:00 ;; Apr 1 | Mar 30 ;; 2 days ago | 5 hours ago ;; $12 | 5 dollars
"""
UNORDERED = """
    €5 | $3 ;; 5 km | 3 kg ;; 5% | $3 ;; 500 Mbps | 1 Gbps ;; 50 cents | $1 ;; $50/year | $5/month
    ($86.40) | 0 ;; 99+ | 100 ;; $1,23… | 200 ;; 25-35 min | 30 min ;; 1 h - 2 h | 150 min
    2.1.10 | 1.9.12 ;; Mar 5 | 3 ;; 9:05 | 5 ;; Mar 5, 9:05 | Mar 5 ;; Mar 5 | Mar 1, 2024
    2:00 PM | 3:00 ;; Free | $1 ;; 40 | 2 min
"""


@pytest.mark.parametrize(
    ("shown", "claimed", "truth"),
    [
        (*row, truth)
        for table, truth in ((SAME, True), (DIFFERENT, False), (UNSETTLED, None))
        for row in rows(table)
    ],
)
def test_equality(shown, claimed, truth):
    assert held(shown, "=", claimed) is truth


@pytest.mark.parametrize(("shown", "claimed"), rows(GREATER))
def test_order(shown, claimed):
    assert [held(shown, sign, claimed) for sign in (">", ">=", "<", "<=")] == [True, True, False, False]


@pytest.mark.parametrize(("shown", "claimed"), rows(UNORDERED))
def test_what_has_no_order(shown, claimed):
    assert {held(shown, sign, claimed) for sign in (">", ">=", "<", "<=")} == {None}


@given(LOCALES, st.integers(-(10**9), 10**9), st.integers(-(10**9), 10**9), st.sampled_from(list(ORDERS)))
def test_money_in_any_locale_compares_as_its_value(locale, cents, other, sign):
    value = Decimal(cents) / 100
    shown = format_currency(value, "EUR", locale=locale)
    for claimed in (value, -value, Decimal(other) / 100):
        assert held(shown, sign, format_currency(claimed, "EUR", locale="en")) is ORDERS[sign](value, claimed)
    assert held(shown, "=", format_currency(value, "GBP", locale="en")) is False


@given(LOCALES, st.dates(date(1990, 1, 1), date(2060, 1, 1)), st.integers(1, 400))
def test_a_date_in_any_locale_is_itself_and_no_other(locale, day, later):
    shown = format_date(day, "long", locale)
    assert held(shown, "=", format_date(day, "medium", "en")) is True
    other = date.fromordinal(day.toordinal() + later).isoformat()
    assert (held(shown, "=", other), held(shown, "<", other)) == (False, True)


@given(LOCALES, st.integers(0, 23), st.integers(0, 59))
def test_a_time_in_any_locale_is_never_that_of_the_other_half_day(locale, hour, minute):
    shown = format_time(time(hour, minute), "short", locale=locale)
    same, other = (format_time(time(h, minute), "short", locale="en") for h in (hour, (hour + 12) % 24))
    assert held(shown, "=", same) is not False
    assert held(shown, "=", other) is not True


PARTS = [*"0159.,:-+/()%$€ \u0663²\ud800…月", "000", " km", " h ", "K", " PM", " May ", "USD"]
TEXTS = st.lists(st.sampled_from(PARTS), max_size=9).map("".join) | st.text(max_size=12)


@given(TEXTS, TEXTS, st.booleans())
def test_any_texts_get_consistent_answers(shown, claimed, comma):
    answers = {sign: compare(shown, sign, claimed, comma) for sign in ORDERS}
    assert set(answers.values()) <= {True, False, None}
    assert not (answers["<"] and answers[">="]) and not (answers[">"] and answers["<="])
    assert compare(shown, "=", shown, comma) is True


@pytest.mark.parametrize("unit", ["1", "1 ", "1.", "111 ", "1:", "-", "(", "$", "May 1 ", "1 h "])
def test_the_longest_request_is_compared(unit):
    assert compare("7", "=", unit * (20_000 // len(unit))) is not True
    assert not compare(unit * (20_000 // len(unit)), "<", "-7")
