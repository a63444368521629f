"""Whether a value that a statement claims is the one that a screen shows."""

import operator
import re
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal

from screens.language.amounts import Amount, amount, currencies, gaps, pieces
from screens.language.moments import HALF_DAY, Clock, Moment, moment
from screens.language.numbers import Number, is_inexact, numbers
from screens.language.query import Comparison, Holding
from screens.language.units import is_currency_code, meanings, senses
from screens.language.words import find, fold, inflects, spelling, words

ORDERS: dict[str, Callable[[Decimal, Decimal], bool]] = {
    "=": operator.eq,
    ">": operator.gt,
    "<": operator.lt,
    ">=": operator.ge,
    "<=": operator.le,
}
# Signs that change what a word or number is: A+, C#, 99+, <1.
_MARKS = re.compile(
    r"(?<=\w)[+#]{1,3}(?!\w)|(?<=\b[^\W\d])-(?!\w)|(?<=\b[A-Z]{2})-$|[<>\u2264\u2265](?=\W{0,2}\d)"
)
_ADDRESS = re.compile(r"\w@\w|://")
_MAX_NUMBERS = 32


def compare(shown: str, comparison: Comparison, claimed: str, comma: bool = False) -> bool | None:
    """None where that cannot be computed: "Dunkel" may well be "dark". `comma` is the screen's habit."""
    if comparison == "=":
        return _equal(shown, claimed, comma)
    left = amount(shown, comma)
    rights = [amount(claimed, habit) for habit in {False, comma}]
    # A bare 40 may be in any unit, so it is neither more nor less than 2 min.
    guessed = left and not left.dimensions and senses(claimed, "unit") and not currencies(claimed)
    pairs = [left.against(right) for right in rights if left and right and not (guessed and right.dimensions)]
    answers = {ORDERS[comparison](*pair) for pair in pairs if pair}
    return answers.pop() if len(answers) == 1 else None


def holds(shown: str, where: Holding, claimed: str, comma: bool = False) -> bool | None:
    """Whether the text has the claim, or starts or ends with it. Words that it lacks may be a translation."""
    text, part = spelling(shown), spelling(claimed)
    placed = {"has": part in text, "starts": text.startswith(part), "ends": text.endswith(part)}[where]
    # A card or phone number is known by some of its digits, but 4.50 is not in 24.50.
    if claimed.replace(" ", "").isdigit() and where != "has":
        return placed
    said, seen = numbers(claimed), numbers(shown)
    for number in said:
        if not any(_same(own, number, comma) and number.symbol in ("", own.symbol) for own in seen):
            return None if moment(claimed) or is_inexact(shown) else False
    if find(claimed, shown):
        return placed
    return _equal(shown, claimed, comma) or None


def _equal(shown: str, claimed: str, comma: bool) -> bool | None:
    # In most screen fonts, l and I are one shape.
    if shown.replace("I", "l").split() == claimed.replace("I", "l").split():
        return True
    if _ADDRESS.search(shown) or _ADDRESS.search(claimed):
        same = "".join(fold(shown).split()) == "".join(fold(claimed).split())
        return same or (False if spelling(shown) == spelling(claimed) else None)
    marks, claimed_marks = (_MARKS.findall(text.replace("\u2212", "-")) for text in (shown, claimed))
    if marks != claimed_marks:
        return False if marks and claimed_marks else None
    if not marks and is_inexact(shown) != is_inexact(claimed):
        return None
    seen, said = numbers(shown), numbers(claimed)
    if spelling(shown) == spelling(claimed) != "" and [n[:3] for n in seen] == [n[:3] for n in said]:
        return True
    if not (seen and said) or max(len(seen), len(said)) > _MAX_NUMBERS:
        return False if _clash(senses(shown, "weekday"), senses(claimed, "weekday")) else None
    if _clash(currencies(shown), currencies(claimed)):
        return False
    now, then = moment(shown, comma), moment(claimed, comma)
    if now and then:
        return _every(_same_moment(now, then))
    if len(seen) == len(said) and all(_same(a, b, comma) for a, b in zip(seen, said, strict=True)):
        return _every(_same_measure(shown, claimed, comma))
    left, right = amount(shown, comma), amount(claimed)
    if left and right and (pair := left.against(right)) and pair[0] == pair[1]:
        return not any(map(_is_code, (*seen, *said))) and _every(_same_remarks(shown, claimed, left, right))
    if "".join(n.digits for n in seen) == "".join(n.digits for n in said) and len(seen) != len(said):
        return None  # The same digits in other groups, as in a phone number.
    # With more numbers on one side, or with a clock against a duration, only the words can decide.
    fewer, more = sorted((seen, said), key=len)
    among = len(fewer) < len(more) and all(any(_same(a, b, comma) for a in more) for b in fewer)
    mixed = any(":" in n.digits for n in seen) != any(":" in n.digits for n in said)
    return None if among or mixed or bool(now and now.day) != bool(then and then.day) else False


def _every(answers: Iterable[bool | None]) -> bool | None:
    found = set(answers)
    return False if False in found else None if None in found else True


def _clash(seen: Iterable[object], said: Iterable[object]) -> bool:
    """Whether both name such a thing, and not the same one."""
    these, those = set(seen), set(said)
    return bool(these and those) and these.isdisjoint(those)


def _is_code(number: Number) -> bool:
    """007 is not the number 7."""
    return bool(re.match(r"0\d\d", number.digits))


def _same(seen: Number, said: Number, comma: bool) -> bool:
    value = seen.value(comma)
    if value is None or seen.digits == said.digits:
        return (seen.digits.lstrip("0"), seen.negative) == (said.digits.lstrip("0"), said.negative)
    return not (_is_code(seen) or _is_code(said)) and value in (said.value(), said.value(comma))


def _same_moment(seen: Moment, said: Moment) -> Iterator[bool | None]:
    """The claim may say less than the screen, and never more."""
    if said.day:
        yield from (a == b if a else None for a, b in zip(seen.day or (0, 0, 0), said.day, strict=True) if b)
    if said.clock:
        yield _same_clock(seen.clock, said.clock) if seen.clock else None
    if weekdays := senses(said.rest, "weekday"):
        yield bool(weekdays & shown) if (shown := senses(seen.rest, "weekday")) else None
    # "Today" and "PST" count. The "of" and "th" of a date do not.
    known, own = _words(seen.rest), _words(said.rest)
    for at, word in enumerate(own):
        # In a script without spaces, a weekday or a period is several words.
        near = word if word.isascii() else " ".join(own[max(at - 2, 0) : at + 3])
        joining = word.isascii() and len(word) <= 2
        yield joining or word in known or bool(senses(near, "weekday") or senses(near, "period")) or None


def _same_clock(seen: Clock, said: Clock) -> bool | None:
    if seen.seconds == said.seconds:
        return True
    if (seen.seconds - said.seconds) % HALF_DAY or (seen.settled and said.settled):
        return False
    # "9:05" is what 9:05 PM shows. Without a period, 21:05 may as well be a track's length.
    return (seen.period and not said.settled) or None


def _same_measure(shown: str, claimed: str, comma: bool) -> Iterator[bool | None]:
    """Given that the numbers are equal, whether what stands around each is too."""
    seen, said = numbers(shown), numbers(claimed)
    around, claimed_around = gaps(shown, seen), gaps(claimed, said)
    lefts, rights = pieces(shown, comma), pieces(claimed, comma)
    money, claimed_money = currencies(shown), currencies(claimed)
    measured = bool(money) or any(left and left.dimensions for left in lefts)
    if claimed_money and not money:
        yield False if measured else None
    yield _leads(_words(claimed_around[0])[::-1], _words(around[0])[::-1])
    for a, b, left, right, after, claimed_after in zip(
        seen, said, lefts, rights, around[1:], claimed_around[1:], strict=True
    ):
        shared = senses(after, "unit") & senses(claimed_after, "unit")
        if left and right and right.dimensions and not shared:
            yield bool(left.dimensions & right.dimensions and left.size == right.size) or (
                False if left.dimensions or a.symbol else None
            )
        elif left and right and not shared:
            yield _scale(a, left, comma) == _scale(b, right, comma)
        # 2.10 is the amount 2.1, but not that version.
        if not (measured or claimed_money) and a.fields != b.fields and len(a.fields) == len(b.fields) == 2:
            yield a.fields[1] == 0 or None
        yield _same_words(after, claimed_after, alone=not _words(shown), percent=a.symbol == "%")


def _scale(number: Number, piece: Amount, comma: bool) -> Decimal:
    """1000 for the K of 1.2K."""
    plain = number.value(comma)
    return piece.value / plain / piece.size if plain and piece.size else Decimal(1)


def _same_words(after: str, claimed: str, alone: bool, percent: bool) -> bool | None:
    """Of those that follow a number. One that stands `alone` may be called what it counts: "5 items"."""
    seen, said = _words(after), _words(claimed)
    units, claimed_units = senses(after, "unit"), senses(claimed, "unit")
    if _leads(said, seen) or (alone and not claimed_units and not senses(claimed, "period")):
        return True
    rivals = {unit.dimension for unit in units} & {unit.dimension for unit in claimed_units}
    if (rivals and _clash(units, claimed_units)) or _clash(
        senses(after, "period"), senses(claimed, "period")
    ):
        return False
    # The number's own unit, which is compared already, may be a sign or several characters on the screen.
    return (len(said) == 1 and bool(claimed_units) and (percent or bool(units & claimed_units))) or None


def _same_remarks(shown: str, claimed: str, left: Amount, right: Amount) -> Iterator[bool | None]:
    """Given that two amounts are equal in other units, whether the rest is too."""
    yield bool(left.dimensions) or not right.dimensions or None
    seen, said = ([word for word in _words(text) if not _is_measure(word)] for text in (shown, claimed))
    yield not seen or _leads(said, seen)


def _leads(said: list[str], seen: list[str]) -> bool | None:
    """Whether the screen's words begin with the claim's. If not, they may still mean the same."""
    pairs = zip(said, seen, strict=False)
    return (
        len(said) <= len(seen) and all(inflects(a, b) or meanings(a) & meanings(b) for a, b in pairs)
    ) or None


def _words(text: str) -> list[str]:
    """Without currencies, which may stand on either side of a number and are compared by themselves."""
    found = (word for word in words(text) if word.text[0].isalpha())
    return [
        word.text
        for word in found
        if not is_currency_code(text[word.start : word.end])
        and {meaning.kind for meaning in meanings(word.text)} != {"currency"}
    ]


def _is_measure(word: str) -> bool:
    return any(meaning.kind in ("unit", "scale") for meaning in meanings(word))
