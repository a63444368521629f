"""What can be computed from the elements that a clause means: states, places, counts, sums and extremes."""

from collections.abc import Sequence
from decimal import Decimal

from screens.grounding.choices import Seen, whole
from screens.grounding.layout import Layout
from screens.language.numbers import Amount, amount, numbers
from screens.language.query import Place, Scope, State
from screens.perception.document import TOGGLES, Element

_CONTROLS = ("button", "field", "slider", *TOGGLES)


def bearer(layout: Layout, index: int, state: State) -> int:
    """The element that has the state. "Wi-Fi is on" is about the switch in the row of that label."""
    kinds = {"on": TOGGLES, "enabled": _CONTROLS, "filled": ("field",)}[state]
    if layout.elements[index].kind not in ("text", "image") or layout.elements[index].selected is not None:
        return index
    labelled = [i for i, label in enumerate(layout.labels) if label == index]
    for near in (labelled, layout.mates(index)):
        if len(found := [i for i in near if layout.elements[i].kind in kinds]) == 1:
            return found[0]
    return index


def state_of(layout: Layout, index: int, state: State) -> bool | None:
    element = layout.elements[index]
    if state == "enabled":
        return element.enabled
    if state == "filled":
        return None if element.value is None else bool(element.value)
    return element.checked if element.kind in TOGGLES else element.selected


def stands(first: Element, place: Place, second: Element) -> bool:
    a, b = first.content, second.content
    level = a.intersect(b).height > 0.5 * min(a.height, b.height)
    stacked = a.intersect(b).width > 0.5 * min(a.width, b.width)
    if place in ("before", "after"):
        return (first.id < second.id) == (place == "before")
    if place in ("above", "below"):
        return not level and (a.center[1] < b.center[1]) == (place == "above")
    return not stacked and (a.center[0] < b.center[0]) == (place == "left")


def amounts(layout: Layout, seen: Sequence[Seen]) -> list[Amount] | None:
    """None unless each is a quantity, and all are of one dimension."""
    found = [amount(one.text, layout.comma) for one in seen]
    known = [one for one in found if one]
    measured = next((one for one in known if one.dimensions), None)
    alike = not measured or all(measured.comparable(one) for one in known)
    return known if known and len(known) == len(found) and alike else None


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
    text, found, its = seen[0].text, numbers(seen[0].text), amount(seen[0].text, layout.comma)
    if len(found) != 1 or not its or (plain := found[0].value(layout.comma)) is None:
        return None
    if any(dimension.startswith("date") for dimension in its.dimensions):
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
