"""The Referent check: each thing that an answer names must be on the screen, as the answer describes it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Literal, NamedTuple

from screens.geometry import Box
from screens.grounding.mentions import Hit
from screens.grounding.proposal import is_refusal
from screens.grounding.verifier import tap_group
from screens.language.parser import whole_numbers
from screens.language.values import compare
from screens.language.words import find, spelling, words
from screens.perception.document import Element
from screens.perception.regions import grown
from screens.referents import extent, gap, label
from training.common.llava import IMAGE_MARK
from training.common.subsets import Exchange
from training.data.verification.color_names import Names, certain
from training.data.verification.references import SYNONYMS, Claim, References, Span, Thing, references
from training.data.verification.screen_index import ScreenIndex, is_well_read
from training.data.writing import wording
from training.data.writing.goals import ICONS

MAX_CHARS = 20_000

Cause = Literal[
    "label",
    "coordinates",
    "color",
    "position",
    "neighbor",
    "present",
    "target",
    "covered",
    "no_referent",
    "format",
]

_CAUSES: dict[str, Cause] = {"place": "coordinates", "position": "position", "neighbor": "neighbor"}
_KINDS = {"toggle": "switch", "radio button": "radio", "progress bar": "progress"}
_KINDS |= {kind: kind for kind in ("switch", "checkbox", "spinner", "badge")}
_CLASSES = {spoken: name for name, spoken in ICONS.items()} | {name: name for name in ICONS}
_ROUNDING = 0.011  # of the screen: coordinates are often written with two decimals
_MAX_NEIGHBORS = 50


class Fault(NamedTuple):
    cause: Cause
    message: str
    repair: tuple[Span, str] | None = None


@dataclass(frozen=True)
class Verdict:
    faults: tuple[Fault, ...]
    answer: str | None
    """The answer with every fault repaired, or None if one cannot be."""
    boxes: tuple[Box, ...] = ()
    """The boxes of the elements that the answer names."""
    refuses: bool = False


def verify(index: ScreenIndex, exchange: Exchange, *, miss: bool = False) -> Verdict:
    """With `miss`, any refusal is taken to claim that a control is absent, however the question is put."""
    verdict = _Check(index).run(exchange, miss)
    if verdict.faults and verdict.answer:
        again = _Check(index).run(exchange._replace(answer=verdict.answer), miss)
        return replace(again, faults=verdict.faults, answer=None if again.faults else verdict.answer)
    return verdict


class _Check:
    def __init__(self, index: ScreenIndex) -> None:
        self._index = index
        self._screen = index.screen
        self._size = index.screen.size
        self._named: list[tuple[Thing, Hit]] = []

    def run(self, exchange: Exchange, miss: bool) -> Verdict:
        question, answer = exchange
        if problem := _malformed(exchange):
            return Verdict((Fault("format", problem),), None)
        asked = references(question, self._size)
        said = references(answer, self._size, asked.subject)
        refuses = is_refusal(said.opening) or bool(said.subject and said.subject.denied)
        faults = [
            Fault("coordinates", f"{place} is not a point or a box from 0 to 1")
            for place in asked.bad_places + said.bad_places
        ]
        if refuses:
            faults += self._refusal(question, asked.subject, miss)
        elif len(asked.things) == 1 and said.subject and not (asked.things[0].label or asked.things[0].noun):
            # "What is at <x, y>?" is answered by the first thing named.
            said.subject.claims += asked.things[0].claims
        for thing in said.things:
            faults += self._thing(thing, asked)
        if not refuses:
            faults += self._aim(question, asked)
        if self._named and not said.has_referent:
            thing, hit = self._named[0]
            title, stop = _title(thing), "" if answer.rstrip()[-1] in ".!?" else "."
            added = (
                f"{stop} {title[0].upper()}{title[1:]} is {wording.region(_visible_box(hit), self._size)}."
            )
            repair = (len(answer.rstrip()), len(answer)), added
            only = len(self._candidates(thing)) == 1
            faults.append(Fault("no_referent", f"{title} has no referent", repair if only else None))
        boxes = tuple(dict.fromkeys(_visible_box(hit) for thing, hit in self._named if not thing.landmark))
        return Verdict(tuple(faults), _repaired(answer, faults), boxes, refuses)

    def _refusal(self, question: str, wanted: Thing | None, miss: bool) -> Iterator[Fault]:
        if not miss and not self._index.asks_for_a_tap(question):
            return
        if wanted and self._is_there(wanted):
            yield Fault("present", f"{_title(wanted)} is called missing, but is on the screen")
            return
        found = self._index.locate(question)
        if found.target and found.target.id:
            name = label(self._screen.elements[found.target.id - 1])
            yield Fault("present", f"the answer finds nothing, but the {name} is on the screen")
        elif found.status != "not_on_screen":
            yield Fault("present", f"the answer finds nothing, which cannot be confirmed. {found.reason}")

    def _aim(self, question: str, asked: References) -> Iterator[Fault]:
        """If the question asks for a tap, the answer must name what it means, and that must be in reach."""
        named = [(thing, hit.element) for thing, hit in self._named if not thing.landmark]
        if not named or not self._index.asks_for_a_tap(question):
            return
        if all(element.covered for _, element in named):
            yield Fault("covered", f"{_title(named[0][0])} is covered")
            return
        # A question that names the same thing leaves nothing to understand.
        if {_title(thing) for thing in asked.things} & {_title(thing) for thing, _ in named}:
            return
        found = self._index.locate(question)
        if found.status == "grounded" and found.target and found.target.id:
            layout, meant = self._index.grounder.verifier.layout(self._screen), found.target.id - 1
            indices = [element.id - 1 for _, element in named]
            if not any(
                i in layout.surroundings(meant) or tap_group(layout, i) == tap_group(layout, meant)
                for i in indices
            ):
                name = label(layout.elements[meant])
                yield Fault("target", f"the question means the {name}, not {_title(named[0][0])}")

    def _is_there(self, thing: Thing) -> bool:
        return _is_specific(thing) and any(self._fits(thing, hit) for hit in self._candidates(thing))

    def _thing(self, thing: Thing, asked: References) -> Iterator[Fault]:
        if thing.denied:
            if self._is_there(thing):
                yield Fault("present", f"{_title(thing)} is called missing, but is on the screen")
            return
        if not _is_specific(thing) and (not thing.claims or self._is_region(thing)):
            return
        hits = self._candidates(thing)
        if not hits:
            if not self._runs_on(thing.label):
                yield Fault("label", f"{_title(thing)} is not on the screen")
            return
        hit = min(hits, key=lambda hit: len(self._failed(thing, hit)))
        failed = self._failed(thing, hit)
        if _is_specific(thing):
            self._named.append((thing, hit))
        if hit.likeness < 1 and is_well_read(hit.element):
            repair = (thing.label_span, hit.text) if thing.label_span and '"' not in hit.text else None
            yield Fault("label", f'the screen says "{hit.text}", not "{thing.label}"', repair)
        # With two things wrong, or another element that fits, it may be the name that is wrong.
        one_fault = len(hits) == len(failed) == 1
        sure = one_fault and _is_specific(thing) and not self._may_be_another(thing, asked)
        for claim in failed:
            truth = self._truth(claim, thing, hit)
            if _is_specific(thing):
                message = f"{_title(thing)} is not {_stated(claim)}" + f", but {truth}" * bool(truth)
            else:
                message = f"no {thing.noun or 'element'} that fits is {_stated(claim)}"
            repair = (claim.span, truth) if sure and claim.span and truth else None
            yield Fault(_CAUSES.get(claim.kind, "color"), message, repair)

    def _candidates(self, thing: Thing) -> list[Hit]:
        elements = self._screen.elements
        if thing.label and (hits := self._index.saying(thing.label)):
            return [hit for hit in hits if hit.likeness == hits[0].likeness or hit.likeness == 1]
        if _is_specific(thing):
            name = thing.label.lower() or thing.name
            wanted = [spelling(name), spelling(_CLASSES.get(name, name))]
            found = [
                e for e in elements if any(spelling(n) in wanted and chance > 0.1 for n, chance in e.names)
            ]
            # An icon may also be called by its caption.
            captions = [] if thing.label else self._index.saying(name)
            return [*map(_whole, found), *captions]
        alike = [element for element in elements if element.kind == _KINDS.get(thing.noun)]
        return [_whole(element) for element in alike or elements]

    def _runs_on(self, phrase: str) -> bool:
        """A sentence that wraps may have been read as several elements."""
        text = self._index.text
        at = find(phrase, text) if len(words(phrase)) > 3 else None
        return at is not None and compare(text[slice(*whole_numbers(text, *at))], "=", phrase) is not False

    def _is_region(self, thing: Thing) -> bool:
        """Bare bounds may be a container's, which is no element."""
        box = None if thing.noun else thing.claims[0].box
        return box is not None and any(self._same(box, node) for node in self._index.node_boxes)

    def _may_be_another(self, thing: Thing, asked: References) -> bool:
        if thing.label and any(spelling(other.label) == spelling(thing.label) for other in asked.things):
            return False
        return any(claim.box for claim in thing.claims) and any(
            self._fits(thing, _whole(element)) for element in self._screen.elements
        )

    def _fits(self, thing: Thing, hit: Hit) -> bool:
        return not self._failed(thing, hit)

    def _failed(self, thing: Thing, hit: Hit) -> list[Claim]:
        return [claim for claim in thing.claims if not self._holds(claim, thing, hit)]

    def _holds(self, claim: Claim, thing: Thing, hit: Hit) -> bool:
        others = self._candidates(claim.other)[:_MAX_NEIGHBORS] if claim.other else []
        if claim.kind == "neighbor":
            # A neighbour that is not on the screen at all is reported separately.
            vague = not others or not (claim.other and _is_specific(claim.other))
            return vague or any(self._beside(claim.value, hit, other) for other in others)
        if claim.other and any(self._holds(replace(claim, other=None), claim.other, h) for h in others):
            return True
        if claim.box:
            return self._is_at(claim.box, hit)
        if claim.kind == "position":
            return any(self._is_in(claim.value, box) for box in (_visible_box(hit), hit.element.content))
        return bool(self._colors(claim, thing, hit.element) & {claim.value, *SYNONYMS.get(claim.value, ())})

    def _is_at(self, box: Box, hit: Hit) -> bool:
        element = hit.element
        if box.area == 1:
            return self._index.aimed_at(box) is element or element.box.contains(*box.center)
        return any(self._same(box, own) for own in (hit.box, element.box, element.content)) or any(
            self._is_own(node, element) for node in self._index.node_boxes if self._same(box, node)
        )

    def _is_own(self, node: Box, element: Element) -> bool:
        """Whether the node is the element's own view, which may be larger than it, and not a container."""
        labels = (e for e in self._screen.elements if e.text and node.contains(*e.content.center))
        return node.contains(*element.content.center) and len(list(labels)) < 3

    def _same(self, box: Box, other: Box) -> bool:
        sides = zip(box.normalized(self._size), other.normalized(self._size), strict=True)
        return box.iou(other) > 0.6 or all(abs(a - b) <= _ROUNDING for a, b in sides)

    def _is_in(self, phrase: str, box: Box) -> bool:
        """More lenient than the thirds that `position` cuts, since people draw those lines elsewhere."""
        x, y = (value / side for value, side in zip(box.center, self._size, strict=True))
        tests = {"top": y < 0.42, "upper": y < 0.5, "bottom": y > 0.58, "lower": y > 0.5}
        tests |= {"left": x < 0.48, "right": x > 0.52}
        sides = [side for side in tests if side in phrase]
        if re.search("cent|middle", phrase):
            across, down = 0.25 < x < 0.75, 0.25 < y < 0.75
            if not (down if not sides or sides[0] in ("left", "right") else across):
                return False
        return all(tests[side] for side in sides)

    def _beside(self, relation: str, hit: Hit, landmark: Hit) -> bool:
        if hit.element is landmark.element:
            return not (hit.whole or landmark.whole)
        boxes = product(
            *({_visible_box(h), h.element.content if h.whole else h.box} for h in (hit, landmark))
        )
        return any(self._lies(relation, own, other) for own, other in boxes)

    def _lies(self, relation: str, own: Box, other: Box) -> bool:
        if relation in ("next to", "beside"):
            touches = grown(own, min(self._size) // 16).intersect(other).area > 0
            return touches or self._lies("left of", own, other) or self._lies("right of", own, other)
        if relation in ("left of", "right of"):
            return gap(own, other, "right" if relation == "left of" else "left") is not None
        upper, lower = (own, other) if relation == "above" else (other, own)
        return upper.center[1] < lower.y1 or upper.y2 < lower.center[1]

    def _colors(self, claim: Claim, thing: Thing, element: Element) -> Names:
        colors = self._index.colors(element)
        if claim.kind == "background":
            return colors.background
        if claim.kind == "ink" or thing.noun in ("text", "label", "link", "heading", "title"):
            return colors.ink
        if element.kind == "button":
            return colors.whole if element.color == element.background else colors.whole | colors.background
        if element.kind == "icon" and not element.shape:
            return colors.ink
        # This may be an undetected control's label or a glyph on a disc, so either colour may name it.
        return colors.whole | colors.ink | colors.background

    def _truth(self, claim: Claim, thing: Thing, hit: Hit) -> str:
        if claim.box:
            point = claim.box.area == 1
            return (
                wording.point(hit.tap, self._size) if point else wording.bounds(_visible_box(hit), self._size)
            )
        if claim.kind == "position":
            return wording.region(_visible_box(hit), self._size)
        return "" if claim.kind == "neighbor" else certain(self._colors(claim, thing, hit.element))


def _stated(claim: Claim) -> str:
    if claim.kind == "neighbor" and claim.other:
        return f"{claim.value} {_title(claim.other)}"
    return {"background": "on ", "place": "at "}.get(claim.kind, "") + claim.value


def _malformed(exchange: Exchange) -> str:
    for part, text in zip(("question", "answer"), exchange, strict=True):
        if not text.strip():
            return f"the {part} is empty"
        if IMAGE_MARK in text:
            return f"the {part} holds a stray {IMAGE_MARK}"
        if len(text) > MAX_CHARS:
            return f"the {part} has {len(text):,} characters; the limit is {MAX_CHARS:,}"
        if re.search("[\ud800-\udfff]", text):
            return f"the {part} holds half of a surrogate pair"
    return ""


def _is_specific(thing: Thing) -> bool:
    """Whether it has a name that can be looked for."""
    return bool(thing.label) or (thing.noun == "icon" and thing.name in _CLASSES)


def _title(thing: Thing) -> str:
    if thing.label:
        return f'"{thing.label}"'
    return " ".join(filter(None, ("the", thing.name, thing.noun)))


def _whole(element: Element) -> Hit:
    return Hit(element, element.text, 1, whole=True)


def _visible_box(hit: Hit) -> Box:
    return extent(hit.element) if hit.whole else hit.box


def _repaired(answer: str, faults: Sequence[Fault]) -> str | None:
    repairs = [fault.repair for fault in faults if fault.repair]
    if len(repairs) < len(faults):
        return None
    for (start, end), text in sorted(repairs, reverse=True):
        article = "an" if text[0] in "aeiou" else "a"
        before = re.sub(r"\b(a)n? $", rf"\1{article[1:]} ", answer[:start], flags=re.IGNORECASE)
        answer = before + text + answer[end:]
    return answer
