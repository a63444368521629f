"""Weighs all the ways in which a request may be meant, and says what the screen makes of them."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import NamedTuple, get_args

from rapidfuzz import fuzz

from screens.grounding import facts
from screens.grounding.choices import Choice, Seen, choices, whole
from screens.grounding.layout import Layout
from screens.grounding.logic import Outcome, evaluate
from screens.grounding.resolver.resolver import Resolution, Resolver
from screens.language.encoder import Encoder
from screens.language.numbers import numbers
from screens.language.parser import parse, without_value
from screens.language.query import Clause, Form, Holding, Query, Task
from screens.language.words import find, spelling, words
from screens.perception.document import TOGGLES
from screens.screen import Screen

_UNLIKELY = 0.005
_LONG_VALUE = 20
_UNLIKE, _SAME, _SPELT_APART, _MISREAD = 0.55, 0.8, 40, 85
_EQUAL = Form("one", "=", against="value")
_CONTROLS = ("button", "field", "icon", "slider", "tab", "link", "key", *TOGGLES)


class Meaning(NamedTuple):
    clause: Clause
    form: Form
    subject: tuple[Seen, ...]


class Weighed(NamedTuple):
    """One clause. The chances sum to less than 1, and what is missing is doubt."""

    chances: dict[str, float]
    """Of `true`, `false` and `open`, and of `absent` and `missing`: true or false as a thing is not there."""
    holds: float
    """The resolver's own opinion, which it has only of a clause that claims no value."""
    outcomes: dict[str, Outcome]
    """The likeliest of each, and of `unknown`."""
    likeliest: Meaning
    layout: Layout
    value: dict[str, float]
    """Where the claimed value is shown and how likely it is looked `at`, or else how `like` it is."""
    likeness: float
    """Of the clause's meaning to that of its subject's words."""


class Candidate(NamedTuple):
    chance: float
    text: str | None
    """An answer, or a target's text. None says that what was asked for is not on the screen."""
    seen: tuple[Seen, ...] = ()
    counted: bool = False


class Candidates(NamedTuple):
    ranked: list[Candidate]
    open: float = 0
    """The chance that the question wants an explanation, which no element holds."""
    guide: Candidate | None = None
    """What to tap next, if it asks how to do something."""

    @property
    def none(self) -> float:
        return sum(candidate.chance for candidate in self.ranked if candidate.text is None)

    @property
    def lacking(self) -> float:
        """The chance of none against the best alone, since many weak guesses are no better than one."""
        return self.none / (self.none + self.best.chance) if self.best else 1

    @property
    def best(self) -> Candidate | None:
        """The likeliest that is on the screen."""
        return next((candidate for candidate in self.ranked if candidate.text is not None), None)


class Verifier:
    """Thread-safe. Making one loads the encoder, so keep it. A screen must have an element."""

    def __init__(self) -> None:
        self._encoder = Encoder()
        self.resolver = Resolver(self._encoder)

    def parse(self, request: str, task: Task | None = None) -> Query:
        return parse(self._encoder, request, task)

    def layout(self, screen: Screen) -> Layout:
        return self.resolver.prepared(screen)[0]

    def members(self, screen: Screen, request: str) -> tuple[list[Seen], float]:
        """All that the request means, and the chance that this is just the right list."""
        resolution = self.resolver.resolve(screen, request)
        best = max(choices(resolution, Form("all", "read")), key=lambda choice: choice.chance)
        return list(best.subject), best.chance

    def weigh(self, screen: Screen, readings: tuple[Clause, ...]) -> Weighed:
        chances = dict.fromkeys(("true", "absent", "false", "missing", "open", "unknown"), 0.0)
        best: dict[str, tuple[float, Outcome]] = {}
        likeliest, most = Meaning(readings[0], Form("one", "judge"), ()), 0.0
        resolutions = {clause: self.resolver.resolve(screen, without_value(clause)) for clause in readings}
        for clause, resolution in resolutions.items():
            layout = resolution.layout
            for form, chance, choice in _meanings(resolution, "check", clause):
                outcome = evaluate(layout, clause, form, choice)
                if outcome.truth is None and outcome.basis == "open" and form == _EQUAL:
                    outcome = self._by_meaning(layout, clause, outcome)
                name = _tally_of(outcome)
                chances[name] += chance
                if chance > best.get(name, (0,))[0]:
                    best[name] = chance, outcome
                if chance > most:
                    likeliest, most = Meaning(clause, form, choice.subject), chance
        resolution, outcomes = resolutions[likeliest.clause], {name: one for name, (_, one) in best.items()}
        value = self._of_value(resolution, likeliest)
        named = likeliest.subject[0].text if likeliest.subject else ""
        likeness = self._encoder.likeness(likeliest.clause.text, named) if named else 0
        return Weighed(chances, resolution.holds, outcomes, likeliest, resolution.layout, value, likeness)

    def _of_value(self, resolution: Resolution, meaning: Meaning) -> dict[str, float]:
        clause, form, subject = meaning
        if not clause.claimed or form.scope != "one" or form.test not in ("=", *get_args(Holding)):
            return {}
        holders = facts.writing(resolution.layout).holders(clause.value)
        layout, found = resolution.layout, {}
        if holders:
            near = set(holders).intersection(layout.surroundings(subject[0].element) if subject else ())
            found = {
                "shown": 1,
                "at": math.log10(resolution.subject[holders].sum() + 1e-3) / 3,
                "beside": bool(near),
                "within": bool(subject) and subject[0].element in holders,
                "long": min(len(clause.value), _LONG_VALUE) / _LONG_VALUE,
            }
        if not holders and subject and subject[0].text:
            found["like"] = 2 * self._encoder.likeness(subject[0].text, clause.value) - 1
        return {name: -value if form.negated else value for name, value in (found or {"lacking": 1}).items()}

    def _by_meaning(self, layout: Layout, clause: Clause, outcome: Outcome) -> Outcome:
        """A value in other words than the screen's is plainly another, or its translation, or stays open."""
        element = layout.elements[outcome.seen[0].element]
        shown, claimed = outcome.seen[0].text, clause.value
        if not element.text or element.role == "placeholder" or spelling(claimed) in spelling(element.text):
            return outcome
        likeness = self._encoder.likeness(shown, claimed)
        # "Map Server" is not "Map Report", however alike they are.
        these, those = ({word.text for word in words(text)} for text in (shown, claimed))
        swapped = these & those and these - those and those - these and shown.isascii() and claimed.isascii()
        if likeness < _UNLIKE or (swapped and fuzz.ratio(spelling(shown), spelling(claimed)) < _MISREAD):
            return outcome._replace(
                truth=False, reason=outcome.reason.replace(", which is not plainly ", ", not ")
            )
        # Two names that are spelt nearly alike are a near miss, and no translation.
        if (
            likeness > _SAME
            and not numbers(shown + claimed)
            and fuzz.ratio(spelling(shown), spelling(claimed)) < _SPELT_APART
        ):
            return outcome._replace(truth=True, reason=outcome.reason.replace("is not plainly", "means"))
        return outcome

    def locate(self, screen: Screen, request: str) -> Candidates:
        resolution = self.resolver.resolve(screen, request)
        layout, found = resolution.layout, []
        for form, chance, choice in _meanings(resolution, "locate", Clause(request)):
            seen = (
                choice.subject if form.scope == "one" else facts.summary(layout, form.scope, choice.subject)
            )
            if seen is not None:
                found.append(Candidate(chance, seen[0].text if seen else None, tuple(seen[:1])))
        ranked = _pooled(
            ((tap_group(layout, c.seen[0].element) if c.seen else None, c) for c in found),
            lambda one: _fitness(layout, request, one),
        )
        # Only some words of a sentence may be meant, as in "New here? Sign up".
        if ranked and ranked[0].seen and layout.elements[index := ranked[0].seen[0].element].kind == "text":
            part = resolution.parts(index)[0][0]
            ranked[0] = ranked[0]._replace(text=part, seen=(Seen(index, part),))
        return Candidates(ranked)

    def answer(self, screen: Screen, question: str) -> Candidates:
        resolution = self.resolver.resolve(screen, question)
        layout, found, guides, unanswered = resolution.layout, [], [], 0.0
        for form, chance, choice in _meanings(resolution, "answer", Clause(question)):
            if form.test == "explain" or (form.test == "guide" and choice.subject):
                unanswered += chance
                guides += [
                    Candidate(chance, one.text, (one,)) for one in choice.subject if form.test == "guide"
                ]
            elif candidate := _answer(layout, form, choice):
                found.append(candidate._replace(chance=chance))
        ranked = _pooled((c.text and (spelling(c.text), "-" in c.text), c) for c in found)
        return Candidates(ranked, unanswered, max(guides, default=None, key=lambda guide: guide.chance))


def tap_group(layout: Layout, index: int) -> Hashable:
    """Taps with one key do the same: on a row's title or its subtitle, on an icon or its caption."""
    label = layout.labels[index]
    if layout.elements[index].kind not in _CONTROLS:
        field = layout.fields.get(index)
        return layout.items[index] if field is None else ("control", field)
    captioned = label is not None and layout.elements[index].kind == "icon" and not layout.rows[index]
    return layout.items[label] if captioned and label is not None else ("control", index)


def _fitness(layout: Layout, request: str, candidate: Candidate) -> float:
    """Among taps that should do the same, a field goes first, and then what the request spells out."""
    if not candidate.seen or candidate.chance < _UNLIKELY:
        return candidate.chance
    element = layout.elements[candidate.seen[0].element]
    spelt = bool(element.text and find(element.text, request)) * (1 + (element.text in request))
    return 3 * (element.kind == "field") + spelt + candidate.chance


def _meanings(resolution: Resolution, task: Task, clause: Clause) -> Iterator[tuple[Form, float, Choice]]:
    for form, chance in resolution.forms(task, clause):
        if chance * clause.chance > _UNLIKELY:
            yield from ((form, clause.chance * chance * c.chance, c) for c in choices(resolution, form))


def _tally_of(outcome: Outcome) -> str:
    if outcome.truth is None:
        return "open" if outcome.basis == "open" else "unknown"
    if outcome.basis == "absent":
        return "absent" if outcome.truth else "missing"
    return "true" if outcome.truth else "false"


def _pooled(
    keyed: Iterable[tuple[Hashable, Candidate]],
    fitness: Callable[[Candidate], float] = lambda one: one.chance,
) -> list[Candidate]:
    """The fittest of each key, with the chance of them all. The likeliest key comes first."""
    groups = defaultdict(list)
    for key, candidate in keyed:
        groups[key].append(candidate)
    pooled = (
        max(own, key=fitness)._replace(chance=sum(one.chance for one in own)) for own in groups.values()
    )
    return sorted(pooled, key=lambda candidate: -candidate.chance)


def _answer(layout: Layout, form: Form, choice: Choice) -> Candidate | None:
    """None if this meaning gives no answer."""
    seen = choice.subject
    if (not seen and form.scope != "count") or (form.against == "element" and not choice.other):
        return Candidate(1, None)
    if choice.other:
        both = (*seen, choice.other)
        found = facts.amounts(layout, both)
        text = found and facts.written_like(layout, both, abs(found[0].value - found[1].value))
        return Candidate(1, text, both) if text else None
    if form.scope not in ("one", "all"):
        results = facts.summary(layout, form.scope, seen)
        shown = seen if form.scope in ("count", "sum") else tuple(results or ())
        return (
            Candidate(1, ", ".join(one.text for one in results), shown, form.scope == "count")
            if results
            else None
        )
    if form.test == "state" or (form.scope == "one" and layout.elements[seen[0].element].kind in TOGGLES):
        index = facts.bearer(layout, seen[0].element, "on")
        element, state = layout.elements[index], facts.state_of(layout, index, "on")
        if state is not None:
            words = ("off", "on") if element.kind in TOGGLES else ("not selected", "selected")
            return Candidate(1, words[state], (whole(layout, index),))
        if element.enabled is not None and element.kind == "button":
            return Candidate(1, "enabled" if element.enabled else "disabled", seen)
        if element.kind in TOGGLES:
            return None
    texts = [one.text for one in seen if one.text]
    return Candidate(1, ", ".join(texts), seen) if texts else None
