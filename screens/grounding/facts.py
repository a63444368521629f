"""What can be computed from the elements that a clause means: states, places, counts, sums and extremes."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from decimal import Decimal
from itertools import pairwise
from weakref import WeakKeyDictionary

from rapidfuzz.distance import Indel

from screens.geometry import Box
from screens.grounding.choices import Seen, whole
from screens.grounding.layout import Layout
from screens.language.amounts import Amount, amount, pieces
from screens.language.numbers import Number, numbers
from screens.language.query import Place, Scope, State
from screens.language.words import find, spelling
from screens.perception.document import TOGGLES, Element

_CONTROLS = ("button", "field", "slider", *TOGGLES)
_MISREAD = 0.8


def bearer(layout: Layout, index: int, state: State) -> int:
    """The element that has the state. "Wi-Fi is on" is about the switch in the row of that label."""
    kinds = {"on": TOGGLES, "enabled": _CONTROLS, "filled": ("field",)}[state]
    element = layout.elements[index]
    # The label of a toggle is now and then taken for a button.
    wording = element.kind in ("text", "image") or (element.kind == "button" and state == "on")
    if not wording or element.selected is not None:
        return index
    labelled = [i for i, label in enumerate(layout.labels) if label == index]
    for near in (labelled, layout.mates(index), _unclaimed_beside(layout, index)):
        if len(found := [i for i in near if layout.elements[i].kind in kinds]) == 1:
            return found[0]
    return index


def _unclaimed_beside(layout: Layout, index: int) -> list[int]:
    """Its neighbours on the same line that have no label and no row."""
    element = layout.elements[index]
    return [
        i
        for i in (index - 1, index + 1)
        if 0 <= i < len(layout.elements) and layout.labels[i] is None and len(layout.mates(i)) == 1
        if layout.elements[i].layer == element.layer
        and _is_level(element.content, layout.elements[i].content)
    ]


def _is_level(a: Box, b: Box) -> bool:
    return a.intersect(b).height > 0.5 * min(a.height, b.height)


def is_dark(layout: Layout) -> bool | None:
    """Whether the theme is dark, by what its writing stands on. None if that is mixed."""
    written = [e for e in layout.elements if e.kind == "text" and e.layer == "app"]
    dark = sum(e.background == "black" or (e.background == "gray" and e.ink == "white") for e in written)
    light = sum(e.background == "white" or (e.background == "gray" and e.ink == "black") for e in written)
    return dark > light if abs(dark - light) > len(written) / 2 else None


def state_of(layout: Layout, index: int, state: State) -> bool | None:
    element = layout.elements[index]
    if state == "enabled":
        return element.enabled
    if state == "filled":
        return None if element.value is None else bool(element.value)
    return element.checked if element.kind in TOGGLES else layout.chosen[index]


def stands(first: Element, place: Place, second: Element) -> bool | None:
    """None for two parts of one element."""
    if first.id == second.id:
        return None
    a, b = first.content, second.content
    stacked = a.intersect(b).width > 0.5 * min(a.width, b.width)
    if place in ("before", "after"):
        return (first.id < second.id) == (place == "before")
    if place in ("above", "below"):
        return not _is_level(a, b) and (a.center[1] < b.center[1]) == (place == "above")
    return not stacked and (a.center[0] < b.center[0]) == (place == "left")


def amounts(layout: Layout, seen: Sequence[Seen]) -> list[Amount] | None:
    """None unless each is a quantity, and all are of one dimension."""
    found = [amount(one.text, layout.comma) for one in seen]
    known = [one for one in found if one]
    if not known or len(known) < len(found):
        return None
    fullest = max(known, key=lambda one: (bool(one.dimensions), bool(one.noun)))
    # A bare number among kilometres would be taken for metres.
    pairs = [*pairwise(known), *((fullest, one) for one in known)]
    return known if all(a.against(b) == (a.value, b.value) for a, b in pairs) else None


def summary(layout: Layout, scope: Scope, seen: Sequence[Seen]) -> list[Seen] | None:
    """The count, the sum, or each of the lowest or highest. None where it cannot be computed."""
    if scope == "count":
        return [Seen(seen[0].element if seen else -1, str(len(seen)))]
    if not (found := amounts(layout, seen)):
        return None
    if scope == "sum":
        total = written_like(layout, seen, sum((one.value for one in found), Decimal()))
        return [Seen(seen[0].element, total)] if total else None
    best = (min if scope.startswith("lowest") else max)(one.value for one in found)
    winners = [one for one, its in zip(seen, found, strict=True) if its.value == best]
    return (
        [whole(layout, layout.name_of(one.element)) for one in winners] if scope.endswith("name") else winners
    )


def written_like(layout: Layout, seen: Sequence[Seen], value: Decimal) -> str | None:
    """A computed value, with the first one's currency or unit. None if they are dates, times or the like."""
    # Zero shows nothing of its unit's size.
    text = next(
        (one.text for one in seen if (own := amount(one.text, layout.comma)) and own.value), seen[0].text
    )
    found, its = numbers(text), amount(text, layout.comma)
    if len(found) != 1 or not its or its.when or (plain := found[0].value(layout.comma)) is None:
        return None
    scaled = value * plain / its.value if its.value and plain != its.value else value
    places = len(f"{plain:f}".partition(".")[2])
    exact = len(f"{scaled.normalize():f}".partition(".")[2])
    digits = f"{abs(scaled):.{min(max(exact, places if places > 1 else 0), 4)}f}"
    digits = digits.replace(".", ",") if layout.comma else digits
    number = found[0]
    leading = number.symbol and not text[: number.end].rstrip().endswith(number.symbol)
    shown = number.symbol + digits if leading else digits + number.symbol
    return "-" * (scaled < 0) + shown + text[number.end :]


class Writing:
    """All that a screen spells, kept so that looking something up does not read each element again."""

    def __init__(self, layout: Layout) -> None:
        self._texts, self._comma = [element.text for element in layout.elements], layout.comma
        self._spellings = [spelling(text) for text in self._texts]
        self._whole = set(self._spellings)
        self._symbols: dict[Hashable, set[str]] = defaultdict(set)
        self._holders: dict[Hashable, set[int]] = defaultdict(set)
        for index, text in enumerate(self._texts):
            for number, piece in zip(numbers(text), pieces(text, self._comma), strict=True):
                scaled = [piece.value / piece.size] if piece and piece.size else []
                for key in (self._key(number, self._comma), *scaled):
                    self._symbols[key].add(number.symbol[-1:])
                    self._holders[key].add(index)

    def holder(self, phrase: str) -> Seen | None:
        """The first element that has the phrase."""
        return next(self._spelling(phrase), None)

    def holders(self, phrase: str) -> list[int]:
        """The elements that have the phrase, or else all of its numbers."""
        if spelt := [seen.element for seen in self._spelling(phrase)]:
            return spelt
        having = [self._holders.get(self._key(number, False), set()) for number in numbers(phrase)]
        return sorted(set.intersection(*having)) if having else []

    def _spelling(self, phrase: str) -> Iterator[Seen]:
        wanted = spelling(phrase)
        for index, spelt in enumerate(self._spellings):
            if wanted in spelt and (at := find(phrase, self._texts[index])):
                yield Seen(index, self._texts[index][slice(*at)])

    def tells_apart(self, shown: str, claimed: str) -> bool:
        """Whether the claim is what another element says, and so no mere rewording of what is shown."""
        seen, said = spelling(shown), spelling(claimed)
        akin = seen in said or said in seen or Indel.normalized_similarity(seen, said) > _MISREAD
        return said in self._whole and not akin

    def has(self, number: Number) -> bool:
        """With its sign, and in no other currency."""
        keys = {self._key(number, habit) for habit in (False, self._comma)}
        symbols = {symbol for key in keys for symbol in self._symbols.get(key, ())}
        return bool(symbols & {number.symbol[-1:], ""} if number.symbol else symbols)

    @staticmethod
    def _key(number: Number, comma: bool) -> Hashable:
        if ":" in number.digits:  # 9:05 PM may be written 21:05.
            return number.negative, number.fields[0] % 12, *number.fields[1:]
        return number.digits if (value := number.value(comma)) is None else value


_writings: WeakKeyDictionary[Layout, Writing] = WeakKeyDictionary()


def writing(layout: Layout) -> Writing:
    return _writings.get(layout) or _writings.setdefault(layout, Writing(layout))
