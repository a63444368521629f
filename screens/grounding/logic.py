"""Whether a clause holds, once it is known which elements it means. Nothing here is learnt."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, Literal, NamedTuple, get_args

from screens.grounding import facts
from screens.grounding.choices import Choice, Seen, whole
from screens.grounding.layout import Layout
from screens.language.numbers import is_inexact, numbers
from screens.language.query import Clause, Comparison, Form, Holding, Place, State
from screens.language.units import unit_in
from screens.language.values import ORDERS, compare, holds
from screens.language.words import nearly_repeats, quotes, spelling
from screens.perception.document import TOGGLES

Basis = Literal["shown", "absent", "open"]
"""What an outcome rests on. `open` is a matter of meaning, which only a model can judge."""

_STATE_WORDS = {"on": ("off", "on"), "enabled": ("disabled", "enabled"), "filled": ("empty", "filled in")}
_SIGNS = {"=": "", ">": "over ", "<": "under ", ">=": "at least ", "<=": "at most "}
_PLACES = {"left": "to the left of", "right": "to the right of"}
_HOLDING = {
    "has": ("have", "has"),
    "starts": ("start with", "starts with"),
    "ends": ("end with", "ends with"),
}
_QUOTED_CHARACTERS = 60
_MAX_ORDINAL = 12


class Outcome(NamedTuple):
    truth: bool | None
    reason: str
    seen: tuple[Seen, ...] = ()
    basis: Basis = "shown"


def evaluate(layout: Layout, clause: Clause, form: Form, choice: Choice) -> Outcome:
    seen = (*choice.subject, *filter(None, [choice.other]))
    if form.test == "judge" or (form.scope, form.test) == ("all", "exists"):
        reason = "That is a matter of meaning, which the screen's elements do not settle."
        return _guarded(layout, clause, Outcome(None, reason, seen, "open"))
    if form.test == "dark":
        if (dark := facts.is_dark(layout)) is None:
            return Outcome(None, "The screen is neither plainly dark nor plainly light.", (), "open")
        return Outcome(dark != form.negated, f"The screen is {'dark' if dark else 'light'}.")
    if form.against == "value" and not clause.claimed:
        return Outcome(None, "It is not clear which value the statement claims.", seen)
    lacking = (not choice.subject and form.scope != "count") or (
        form.against == "element" and not choice.other
    )
    if lacking and form.test != "exists":
        # A negation does not help: "Wi-Fi is off" must not pass on a screen without Wi-Fi.
        return Outcome(
            False if form.scope == "one" else None, "What it speaks of is not on this screen.", (), "absent"
        )
    outcome = _tested(layout, clause, form, choice)
    if form.negated and outcome.truth is not None:
        outcome = outcome._replace(truth=not outcome.truth)
    return _guarded(layout, clause, outcome) if outcome.truth or outcome.basis == "open" else outcome


def called(layout: Layout, index: int) -> str:
    """An element's name in a reason."""
    element = layout.elements[index]
    if element.kind in (*TOGGLES, "field", "slider") and element.label:
        return f"the {_cut(element.label)} {element.kind}"
    return _cut(element.text) if element.text else " ".join(filter(None, ("the", element.name, element.kind)))


def _cut(text: str) -> str:
    return f'"{text[:_QUOTED_CHARACTERS]}{"..." * (len(text) > _QUOTED_CHARACTERS)}"'


def _tested(layout: Layout, clause: Clause, form: Form, choice: Choice) -> Outcome:
    subject = choice.subject
    if form.test == "exists":
        if not subject:
            return Outcome(False, "No such thing is on this screen.", (), "absent")
        name = called(layout, subject[0].element)
        if all(layout.elements[one.element].covered for one in subject):
            return Outcome(None, f"{name} is there, but something covers it.", subject)
        return Outcome(True, f"The screen shows {name}.", subject)
    if form.test in ("ascending", "descending"):
        return _sorted(layout, subject, form.test == "ascending")
    if form.scope in ("one", "all", "any"):
        return combined(
            [_of_one(layout, clause, form, one, choice.other) for one in subject], form.scope == "any"
        )
    if not (results := facts.summary(layout, form.scope, subject)):
        return Outcome(None, "Those are not amounts that can be compared.", subject)
    name = f"The {form.scope.removesuffix('_name')}"
    outcomes = [_compared(layout, clause, form.test, one, choice.other, name) for one in results]
    outcome = combined(outcomes, either=True)
    return outcome._replace(seen=subject, basis=outcome.basis if subject else "absent")


def combined(outcomes: Sequence[Outcome], either: bool) -> Outcome:
    """Three-valued "or" or "and": one deciding outcome is enough, and otherwise an unknown one prevails."""
    if deciding := next((outcome for outcome in outcomes if outcome.truth is either), None):
        return deciding
    if unknown := [outcome for outcome in outcomes if outcome.truth is None]:
        # An "and" is a matter of meaning only if all that is unknown of it is.
        return min(unknown, key=lambda outcome: (outcome.basis == "open") != either)
    reasons = list(dict.fromkeys(outcome.reason.removesuffix(".") for outcome in outcomes))
    reason = "; ".join(reasons[:4]) + "; and so on" * (len(reasons) > 4) + "."
    basis = max((outcome.basis for outcome in outcomes), key=("absent", "shown", "open").index)
    return Outcome(not either, reason, tuple(one for outcome in outcomes for one in outcome.seen), basis)


def _of_one(layout: Layout, clause: Clause, form: Form, one: Seen, other: Seen | None) -> Outcome:
    test: Any = form.test
    element, name = layout.elements[one.element], called(layout, one.element)
    if test in get_args(State):
        return _state(layout, one, test)
    if test in get_args(Place):
        assert other
        truth = facts.stands(element, test, layout.elements[other.element])
        if truth is None:
            return Outcome(None, f"Both are part of {name}.", (one,))
        where = f"{'' if truth else 'not '}{_PLACES.get(test, test)} {called(layout, other.element)}"
        return Outcome(truth, f"{name} is {where}.", (one, other))
    if test == "color" and element.covered:
        return Outcome(None, f"{name} is there, but something covers it.", (one,))
    if test == "color":
        # A blue button with white words is not plainly "not white".
        unclear = not (clause.color and element.color) or clause.color in (element.ink, element.background)
        same = clause.color == element.color != ""
        return Outcome(
            same or (None if unclear else False), f"{name} is {element.color or 'of no one colour'}.", (one,)
        )
    if test in get_args(Holding):
        return _holding(layout, clause, test, one.element)
    owner = layout.name_of(one.element)
    label = element.label if element.label_id else layout.elements[owner].text if owner != one.element else ""
    # "Hours until the alert: 12" shows 12 hours.
    if one.text.isdigit() and (unit := unit_in(label, clause.value)):
        outcome = _compared(layout, clause, test, one._replace(text=f"{one.text} {unit}"), other, "It")
        return outcome._replace(seen=(one, *outcome.seen[1:]))
    outcome = _compared(layout, clause, test, one, other, label.rstrip(":")[:_QUOTED_CHARACTERS] or "It")
    # A hint is no value, and only the statement's meaning tells which of the two it is about.
    if (element.role == "placeholder" and (outcome.truth or test != "=")) or not element.text:
        return Outcome(None, f"{name} holds no value.", (one,), "open" if test == "=" else "shown")
    return outcome


def _holding(layout: Layout, clause: Clause, test: Holding, index: int) -> Outcome:
    element, name, seen = layout.elements[index], called(layout, index), (whole(layout, index),)
    if element.role == "placeholder" or not element.text:
        return Outcome(None, f"{name} holds no value.", seen, "open")
    truth = holds(element.text, test, clause.value, layout.comma)
    plain, inflected = _HOLDING[test]
    verb = inflected if truth else f"does not {'plainly ' * (truth is None)}{plain}"
    reason = f"{_cut(element.text)} {verb} {_cut(clause.value)}."
    return Outcome(truth, reason, seen, "open" if truth is None else "shown")


def _state(layout: Layout, one: Seen, state: State) -> Outcome:
    index = facts.bearer(layout, one.element, state)
    element, truth = layout.elements[index], facts.state_of(layout, index, state)
    name, seen = called(layout, index), (whole(layout, index),)
    if truth is None:
        # A state may be written out, as "Active" is. A control whose looks do not tell it stays unknown.
        written = element.kind not in (*TOGGLES, "field", "tab") and (state, element.kind) != (
            "enabled",
            "button",
        )
        return Outcome(None, f"The state of {name} cannot be told.", seen, "open" if written else "shown")
    # What is dimmed cannot be tapped, and looks disabled whether it is or not.
    if state == "enabled" and element.covered:
        return Outcome(None, f"{name} is there, but something covers it.", seen)
    words = (
        ("not selected", "selected") if state == "on" and element.kind not in TOGGLES else _STATE_WORDS[state]
    )
    holding = f"holds {_cut(element.value)}" if state == "filled" and element.value else f"is {words[truth]}"
    return Outcome(truth, f"{name} {holding}.", seen)


def _compared(layout: Layout, clause: Clause, test: Any, one: Seen, other: Seen | None, name: str) -> Outcome:
    comparison: Comparison = test
    claimed = other.text if other else clause.value
    in_words = clause.number is not None and not other and bool(numbers(one.text))
    truth = compare(one.text, comparison, str(clause.number) if in_words else claimed, layout.comma)
    if truth is None and comparison == "=" and not numbers(one.text + claimed) and clause.number is None:
        truth = False if facts.writing(layout).tells_apart(one.text, claimed) else None
    shown, seen = one.text[: 2 * _QUOTED_CHARACTERS], (one, *filter(None, [other]))
    wanted = _SIGNS[comparison] + claimed[: 2 * _QUOTED_CHARACTERS]
    if truth is None:
        reason = f"{name} is {shown}, which is not plainly {wanted}."
        return Outcome(
            None, reason, seen, "open" if comparison == "=" and not is_inexact(one.text) else "shown"
        )
    tail = f", not {wanted}" if not truth else f", which is {wanted}" * (comparison != "=")
    return Outcome(truth, f"{name} is {shown}{tail}.", seen)


def _sorted(layout: Layout, seen: tuple[Seen, ...], rising: bool) -> Outcome:
    found = facts.amounts(layout, seen)
    keys: list[Any] = [one.value for one in found] if found else [spelling(one.text) for one in seen]
    if len(seen) < 2 or not (found or all(key.isalpha() for key in keys)):
        return Outcome(None, "Those cannot be put in order.", seen)
    for (a, first), (b, second) in pairwise(zip(keys, seen, strict=True)):
        if not ORDERS["<=" if rising else ">="](a, b):
            return Outcome(False, f"{_cut(first.text)} comes before {_cut(second.text)}.", seen)
    return Outcome(True, f"They run from {_cut(seen[0].text)} to {_cut(seen[-1].text)}, in order.", seen)


def _guarded(layout: Layout, clause: Clause, outcome: Outcome) -> Outcome:
    """What a clause spells out is checked letter by letter, whatever the network made of it."""
    if outcome.basis == "absent":
        for quote in quotes(clause.text):
            if seen := holder(layout, quote.text):
                return Outcome(None, f"The screen does show {called(layout, seen.element)}.", (seen,))
        return outcome
    if outcome.seen and not clause.claimed:
        text = layout.elements[outcome.seen[0].element].text
        if nearly_repeats(clause.text, text):
            return Outcome(None, f"The screen says {_cut(text)}, which differs by a word.", outcome.seen)
        # About a text that has a number, a small one in the clause is hardly a place in a list.
        if numbers(text) and (lacking := _missing_number(layout, clause, ordinals=0)):
            return Outcome(None, f"{_cut(lacking)} is not on this screen as written.", outcome.seen)
    if outcome.truth is None:
        # No opinion may pass a number, or a quoted value, that the screen lacks.
        lacking = _missing_value(layout, clause) or _missing_number(layout, clause)
        reason = f"{outcome.reason} {_cut(lacking or '')} is not on this screen as written."
        return outcome._replace(reason=reason, basis="shown") if lacking else outcome
    if (lacking := unmatched(layout, clause)) is not None:
        basis: Basis = "shown" if numbers(lacking) else "open"
        return Outcome(None, f"{_cut(lacking)} is not on this screen as written.", outcome.seen, basis)
    return outcome


def unmatched(layout: Layout, clause: Clause) -> str | None:
    """A number or a quotation in the clause, other than its value, that the screen lacks."""
    start, end = clause.claimed or (0, 0)
    quoted = dict.fromkeys(q.text for q in quotes(clause.text) if not (q.start < end and start < q.end))
    return _missing_number(layout, clause) or next((q for q in quoted if not holder(layout, q)), None)


def _missing_number(layout: Layout, clause: Clause, ordinals: int = _MAX_ORDINAL) -> str | None:
    start, end = clause.claimed or (0, 0)
    for number in numbers(clause.text):
        written = clause.text[number.start : number.end]
        # A small number may be a place in a list, as in "row 3".
        ordinal = written.isdecimal() and len(written) < 3 and 0 < int(written) <= ordinals
        if not ordinal and not start <= number.start < end and not facts.writing(layout).has(number):
            return written
    return None


def _missing_value(layout: Layout, clause: Clause) -> str | None:
    start, end = clause.claimed or (0, 0)
    quoted = any(quote.start < end and start < quote.end for quote in quotes(clause.text))
    lacking = not all(map(facts.writing(layout).has, numbers(clause.value)))
    return clause.value if lacking or (quoted and not holder(layout, clause.value)) else None


def holder(layout: Layout, phrase: str) -> Seen | None:
    """The first element that has the phrase."""
    return facts.writing(layout).holder(phrase)
