"""Requests made from any document by rule, for what needs many exact examples: order, counts, states."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from random import Random

from screens.grounding import facts
from screens.grounding.choices import whole
from screens.grounding.layout import Layout, members
from screens.language.query import COLORS
from screens.perception.document import TOGGLES
from training.shipped.verifier.data.absences import absence_lines
from training.shipped.verifier.data.lists import list_lines
from training.shipped.verifier.data.notation import NotationError, Request, parse_request
from training.shipped.verifier.data.pages import Page
from training.shipped.verifier.data.places import layout_lines
from training.shipped.verifier.data.vocabulary import NUMBER_WORDS
from training.shipped.verifier.data.wordings import wording_lines

_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh")
_NOUNS = {
    "switch": ("switch:switches", "toggle:toggles"),
    "checkbox": ("checkbox:checkboxes", "tick box:tick boxes"),
    "radio": ("radio button:radio buttons", "radio option:radio options"),
    "field": ("text field:text fields", "input:inputs", "field:fields"),
    "tab": ("tab:tabs",),
    "slider": ("slider:sliders",),
    "button": ("button:buttons",),
}
_ITEMS = ("item:items", "row:rows", "entry:entries")
_COUNTS = {
    "=": ("There are [{n}] {things}", "I see exactly [{n}] {things}", "[{n}] {things} are shown",
          "The screen has [{n}] {things}", "The number of {things} is [{n}]", "Only [{n}] {things} appear"),
    ">": ("There are more than [{n}] {things}", "Over [{n}] {things} are visible"),
    ">=": ("There are at least [{n}] {things}", "[{n}] or more {things} are shown",
           "No fewer than [{n}] {things}"),
    "<": ("Fewer than [{n}] {things} are shown", "There are less than [{n}] {things}"),
    "<=": ("At most [{n}] {things} are visible", "There are no more than [{n}] {things}"),
}  # fmt: skip
_STATES = {
    "switch": (("on", "turned on", "switched on", "enabled", "active"), ("off", "turned off", "disabled")),
    "checkbox": (("checked", "ticked", "selected"), ("unchecked", "unticked", "clear")),
    "radio": (("selected", "chosen", "picked"), ("unselected",)),
    "tab": (("selected", "active", "highlighted", "the current one"), ("inactive", "unselected")),
    "field": (("filled in", "populated"), ("empty", "blank")),
    "button": (("enabled", "clickable", "available"), ("disabled", "greyed out", "unavailable")),
}
_ENTERED = (
    "What {} was entered?",
    "Which {} is filled in?",
    "What is typed in the {} field?",
    "What is the {}?",
)
_PLACES = {
    "above": ("above", "higher than", "listed over"),
    "below": ("below", "under", "further down than", "beneath"),
    "left": ("to the left of", "left of"),
    "right": ("to the right of", "right of"),
    "before": ("before", "ahead of"),
    "after": ("after", "later than"),
}
_BOUNDS = {">": ("over", "more than", "above"), "<": ("under", "less than", "below"), ">=": ("at least",),
           "<=": ("at most", "no more than")}  # fmt: skip


def templated(page: Page, strangers: Sequence[str], random: Random, count: int) -> list[Request]:
    """`strangers` are labels from other screens."""
    layout = Layout(page.document)
    writer = _Writer(layout, random)
    lines = [*writer.of_lists(), *writer.of_controls(), *writer.of_pairs(), *writer.of_values()]
    shown = [element for element in layout.elements if element.layer == "app"]
    lines += [*layout_lines(layout, random), *list_lines(layout, random)]
    lines += [*absence_lines(shown, strangers, random), *wording_lines(shown, strangers, random)]
    requests = []
    for line in random.sample(lines, min(count, len(lines))):
        with suppress(NotationError):  # A screen's text may hold the notation's own brackets.
            # The tag only marks a statement here: whether it is true is not worked out.
            requests.append(replace(parse_request(line), true=None))
    return requests


class _Writer:
    def __init__(self, layout: Layout, random: Random) -> None:
        self._layout, self._random, self._elements = layout, random, layout.elements
        self._pick = random.choice
        self._shown = [i for i, element in enumerate(layout.elements) if element.layer == "app"]
        texts = [element.text.casefold() for element in layout.elements]
        self._unique = [i for i in self._shown if 2 < len(texts[i]) < 30 and texts.count(texts[i]) == 1]

    def of_lists(self) -> Iterator[str]:
        layout = self._layout
        titled = [i for i in self._shown if layout.rows[i] and layout.series[i] and layout.titles[i] == i]
        if len({layout.series[i] for i in titled}) == 1 and len(titled) > 1:
            items = [i for i in titled if self._elements[i].text]
            if len(items) == len(titled):
                yield from self._of_series(items, self._pick(_ITEMS), " in the list")
                thing, place = self._pick(_ITEMS).split(":")[0], self._random.randrange(min(len(items), 7))
                claimed = self._elements[self._pick(items)].text[:40]
                yield f"T| The {_ORDINALS[place]} {thing} is [{claimed}] | = {items[place] + 1}"
                end, side = self._pick([(0, "at the top of"), (-1, "at the bottom of"), (0, "first in")])
                yield f"ask| Which {thing} is {side} the list? | read {items[end] + 1}"
                yield f"T| [{claimed}] is the last {thing} | = {items[-1] + 1}"

    def of_controls(self) -> Iterator[str]:
        for kind, own in members([self._elements[i].kind for i in self._shown]).items():
            found = [self._shown[i] for i in own]
            if kind not in _NOUNS:
                continue
            noun = self._pick(_NOUNS[str(kind)])
            if kind != "button":
                yield from self._of_series(found, noun, "")
            if kind not in _STATES:
                continue
            (thing, things), ids = noun.split(":"), _ids(found)
            state = {"field": "filled", "button": "enabled"}.get(str(kind), "on")
            yes, no = (self._pick(some) for some in _STATES[str(kind)])
            for text, program in self._random.sample(
                [
                    (f"All {things} are {yes}", "all"), (f"Every {thing} is {no}", "not any"),
                    (f"No {thing} is {yes}", "not any"), (f"None of the {things} is {no}", "all"),
                    (f"At least one {thing} is {yes}", "any"), (f"Some {thing} is {no}", "not all"),
                    (f"Not all {things} are {yes}", "not all"), (f"All of the {things} are {no}", "not any"),
                ],
                2,
            ):  # fmt: skip
                yield f"T| {text} | {program} {state} {ids}"
            wanted = self._random.random() < 0.5
            some = _ids([i for i in found if facts.state_of(self._layout, i, state) is wanted])  # type: ignore[arg-type]
            yield f"ask| How many {things} are {yes if wanted else no}? | count read {some}"
            yield f"T| [{self._number(len(found))}] {things} are {yes if wanted else no} | count = {some}"
            index = self._pick(found)
            name = self._elements[index].label
            if 2 < len(name) < 40 and [e.label for e in self._elements].count(name) == 1:
                said, negated = self._pick(
                    [
                        (f"is {yes}", ""),
                        (f"is {no}", "not "),
                        (f"is not {yes}", "not "),
                        (f"isn't {no}", ""),
                        (f"should be {no}", "not "),
                    ]
                )
                subject = self._pick([f'The "{name}" {thing}', f"The {name} {thing}", name])
                yield f"T| {subject} {said} | {negated}{state} {index + 1}"
                if kind == "field" and (value := self._elements[index].value):
                    yield f"ask| {self._pick(_ENTERED).format(name.lower())} | read {index + 1}"
                    verb = self._pick(["holds", "shows", "reads"])
                    yield f"T| The {name} field {verb} [{value[:40]}] | = {index + 1}"
                if kind in TOGGLES:
                    locked = self._pick(["greyed out", "not tappable", "grayed out"])
                    yield f"T| {subject} is {locked} | not enabled {index + 1}"

    def of_pairs(self) -> Iterator[str]:
        if len(self._unique) < 2:
            return
        a, b = self._random.sample(self._unique, 2)
        first, second = (self._pick(['"{}"', "{}"]).format(self._elements[i].text) for i in (a, b))
        place, negated = self._pick(list(_PLACES)), self._random.random() < 0.15
        verb = self._pick(["is", "appears", "comes", "is shown"])
        verb = "is not" if negated else verb
        where = self._pick(_PLACES[place])
        yield f"T| {first} {verb} {where} {second} | {'not ' * negated}{place} {a + 1} {b + 1}"
        yield f"T| {first} is {'not ' * negated}[{self._pick(COLORS)}] | {'not ' * negated}color {a + 1}"
        for index in self._layout.mates(a):
            icon = self._elements[index]
            if icon.kind == "icon" and icon.name and self._layout.rows[index]:
                near = self._pick(["next to", "beside", "for", "in the row of"])
                yield f"tap| the {icon.name} icon {near} {first} | tap {index + 1}"
        gone = self._pick(["gone", "not shown", "no longer there", "hidden", "missing"])
        yield f"T| {first} is {gone} | not exists {a + 1}"
        shown = self._pick(["shown", "visible", "still there", "displayed"])
        yield f"T| {second} is {shown} | exists {b + 1}"

    def of_values(self) -> Iterator[str]:
        layout = self._layout
        values = [
            i for i in self._shown if layout.labels[i] in self._unique and self._elements[i].kind == "text"
        ]
        values = [i for i in values if [layout.labels[j] for j in values].count(layout.labels[i]) == 1]
        amounts = [i for i in values if facts.amounts(layout, [whole(layout, i)])]
        if values:
            index = self._pick(values)
            name, claimed = self._elements[index].label, self._elements[self._pick(values)].text[:40]
            verb, negated = self._pick(
                [("is", ""), ("shows", ""), ("=", ""), ("is not", "not "), ("isn't", "not ")]
            )
            yield f"T| {name} {verb} [{claimed}] | {negated}= {index + 1}"
            question = self._pick(
                [name, name.lower(), f"What is the {name.lower()}?", f"What is {name} set to?"]
            )
            yield f"ask| {question} | read {index + 1}"
        if len(amounts) > 1:
            (a, b), sign = self._random.sample(amounts, 2), self._pick(list(_BOUNDS))
            first, second, bound = self._elements[a].label, self._elements[b].label, self._pick(_BOUNDS[sign])
            yield f"T| {first} is {bound} [{self._elements[b].text}] | {sign} {a + 1}"
            if bound not in ("above", "below", "over", "under"):
                yield f"T| {first} is {bound} {second} | {sign} {a + 1} {b + 1}"
            verb = self._pick(["equals", "is the same as", "matches"])
            yield f"T| {first} {verb} {second} | = {a + 1} {b + 1}"

    def _of_series(self, found: list[int], noun: str, where: str) -> Iterator[str]:
        thing, things = noun.split(":")
        place = self._random.randrange(min(len(found) + 1, 7))
        ordinal = self._pick([_ORDINALS[place]] * 3 + [f"{place + 1}{_ORDINALS[place][-2:]}"])
        verb = self._pick(["the", "tap the", "select the", "open the"])
        where = where or self._pick(["", "", " from the top"] if thing != "tab" else ["", " from the left"])
        yield f"tap| {verb} {ordinal} {thing}{where} | tap {_ids(found[place : place + 1])}"
        where = where * ("list" in where)
        back = self._random.randrange(min(len(found), 2))
        ending = self._pick([["last", "bottom", "final"], ["second to last", "last but one"]][back])
        yield f"tap| {verb} {ending} {thing}{where} | tap {found[-1 - back] + 1}"
        yield f"ask| How many {things} are there{where}? | count read {_ids(found)}"
        sign = self._pick(["=", "=", "=", *_COUNTS])
        text = self._pick(_COUNTS[sign]).format(n=self._number(len(found)), things=things + where)
        yield f"T| {text} | count {sign} {_ids(found)}"

    def _number(self, near: int) -> str:
        number = self._pick([near, near + 1, max(near - 1, 0), self._random.randrange(21)])
        spelt = NUMBER_WORDS[0] if self._random.random() < 0.7 else self._pick(NUMBER_WORDS)
        return (
            self._pick(spelt[number]) if number < len(spelt) and self._random.random() < 0.7 else str(number)
        )


def _ids(indices: list[int]) -> str:
    return ",".join(str(index + 1) for index in indices) or "none"
