"""Whether a value that a statement claims is the one that a screen shows."""

import operator
import re
from collections.abc import Callable
from decimal import Decimal

from screens.language.numbers import Number, amount, clock, currencies, date, numbers, senses
from screens.language.query import Comparison
from screens.language.words import likeness, spelling, words

ORDERS: dict[str, Callable[[Decimal, Decimal], bool]] = {
    "=": operator.eq,
    ">": operator.gt,
    "<": operator.lt,
    ">=": operator.ge,
    "<=": operator.le,
}
_LOOK_ALIKE = str.maketrans("l", "i")  # In most screen fonts, l and I are one shape.


def compare(shown: str, comparison: Comparison, claimed: str, comma: bool = False) -> bool | None:
    """None where that cannot be computed: "Dunkel" may well be "dark". `comma` is the screen's habit."""
    if comparison == "=":
        return _equal(shown, claimed, comma)
    left = amount(shown, comma)
    rights = [amount(claimed, habit) for habit in {False, comma}]
    answers = {ORDERS[comparison](left.value, r.value) for r in rights if left and r and left.comparable(r)}
    return answers.pop() if len(answers) == 1 else None


def _equal(shown: str, claimed: str, comma: bool) -> bool | None:
    seen, said = numbers(shown), numbers(claimed)
    if spelling(shown).translate(_LOOK_ALIKE) == spelling(claimed).translate(_LOOK_ALIKE):
        if not said:
            return bool(spelling(shown)) or shown.strip() == claimed.strip() or None
        if [(n.negative, n.symbol) for n in seen] == [(n.negative, n.symbol) for n in said]:
            return True
    if not (seen and said):
        return _differs(shown, claimed) and None
    if _differs(shown, claimed) is False:
        return False
    if (moment := _same_moment(shown, claimed, comma)) is not None:
        return moment
    if len(seen) == len(said) and all(_same(a, b, comma) for a, b in zip(seen, said, strict=True)):
        return _same_measure(shown, claimed, comma)
    left, right = amount(shown, comma), amount(claimed)
    if left and right and left.comparable(right) and left.value == right.value:
        return True
    if "".join(n.digits for n in seen) == "".join(n.digits for n in said) and len(seen) != len(said):
        return None  # The same digits in other groups, as in a phone number.
    # With more numbers on one side, or with a clock against a duration, only the words can decide.
    among = len(seen) > len(said) and all(any(_same(a, b, comma) for a in seen) for b in said)
    wider = len(said) > len(seen) and all(any(_same(a, b, comma) for b in said) for a in seen)
    mixed = any(":" in n.digits for n in seen) != any(":" in n.digits for n in said)
    dated = bool(date(shown, comma)) != bool(date(claimed, comma))
    return None if among or wider or mixed or dated else False


def _same(seen: Number, said: Number, comma: bool) -> bool:
    value = seen.value(comma)
    if value is None or seen.digits == said.digits:
        return seen.fields == said.fields and seen.negative == said.negative
    # A code such as 007 is not the number 7.
    padded = any(re.match(r"0\d\d", number.digits) for number in (seen, said))
    return not padded and value in (said.value(), said.value(comma))


def _differs(shown: str, claimed: str) -> bool:
    """False if both name a currency or a weekday, and not the same one."""
    pairs = (currencies(shown), currencies(claimed)), (senses(shown, "weekday"), senses(claimed, "weekday"))
    return not any(seen and said and seen.isdisjoint(said) for seen, said in pairs)


def _same_moment(shown: str, claimed: str, comma: bool) -> bool | None:
    """For dates and times of day. The claim may say less than the screen, and never more."""
    answers: list[bool | None] = []
    if (said := date(claimed, comma)) and (seen := date(shown, comma)):
        answers += [a == b if a else None for a, b in zip(seen, said, strict=True) if b]
    elif said or len(numbers(claimed)) > 1:
        return None
    if (then := clock(claimed)) and (now := clock(shown)):
        cycle = 86400 if then[1] and now[1] else 43200
        same = min(then[0]) % cycle == min(now[0]) % cycle
        answers.append(same and (None if then[1] and not now[1] and min(then[0]) != min(now[0]) else True))
    elif then:
        answers.append(None)
    return False if False in answers else (all(answers) or None) if answers else None


def _same_measure(shown: str, claimed: str, comma: bool) -> bool | None:
    """Given that the numbers are equal, whether what stands around them is too."""
    left, right = amount(shown, comma), amount(claimed, comma)
    if left and right and left.dimensions and right.dimensions:
        units = senses(shown, "unit") & senses(claimed, "unit")
        if not units and not (left.comparable(right) and left.value in (right.value, _plain(claimed))):
            return False
    elif left and right and not (left.dimensions or right.dimensions) and left.value != right.value:
        return left.value == _plain(claimed)
    if any(a.symbol != b.symbol and "%" in (a.symbol, b.symbol) and a.symbol and b.symbol
           for a, b in zip(numbers(shown), numbers(claimed), strict=True)):  # fmt: skip
        return False
    if currencies(claimed) and not currencies(shown):
        return None
    seen, said = ([word.text for word in words(text) if word.text[0].isalpha()] for text in (shown, claimed))
    if not (seen and said) or (left and right and left.dimensions & right.dimensions and len(said) <= 2):
        return True
    return bool(likeness(said, seen).max(1).min() > 0.5) or None


def _plain(text: str) -> Decimal | None:
    found = amount(text)
    return found.value if found else None
