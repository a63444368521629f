"""The things that a sentence names, and the referents that it gives each: colour, position, neighbour, point.

This reads plain English by pattern. What it cannot tie to a thing is left unchecked, never guessed.
"""

import re
from bisect import bisect_right
from dataclasses import dataclass, field
from typing import Literal

from screens.geometry import Box, Size
from screens.grounding.mentions import places
from screens.grounding.proposal import is_refusal
from screens.language.query import COLORS
from screens.language.words import quotes, words

SYNONYMS = {
    "grey": ("gray",),
    "teal": ("green", "blue"),
    "cyan": ("green", "blue"),
    "turquoise": ("green", "blue"),
    "navy": ("blue",),
    "violet": ("purple",),
    "magenta": ("pink", "purple"),
    "gold": ("yellow", "orange"),
}

# Quotations and coordinates are masked with these, so that nothing inside them is read as grammar.
_QUOTE, _PLACE, _FILL = "\x01", "\x02", "\x03"
_COLOR = "|".join([*COLORS, *SYNONYMS])
_SHAPE = "round|rounded|circular|square|rectangular|oval"
_CONTROL = "icon|switch|toggle|checkbox|radio button|slider|button|field|spinner|progress bar|badge"
_NOUN = f"{_CONTROL}|text field|input field|text|label|tab|link|key|option|heading|title"
_CALLED = r"labell?ed(?: as)?|that says|that reads|reading|saying|titled|named|with the (?:text|label)"
_THING = re.compile(
    rf"(?:\b(?P<before>{_NOUN}),? (?:{_CALLED}) )?(?P<quote>{_QUOTE}{_FILL}*)"
    rf"(?:\.\.\.)?(?: (?P<after>{_NOUN})\b)?"
    rf"|\b(?P<bare>{_CONTROL})\b",
    re.IGNORECASE,
)
_STOP = "the|an?|any|this|its|no|is|are|of|to|on|in|at|and|or|with|for|by|below|above|under|beside|beneath"
_LEAD = re.compile(
    rf"(?:\b(?:the|an?|any|this|its) )?((?:\b(?!(?:{_STOP}) )[a-z-]+,? ){{0,4}})$", re.IGNORECASE
)
_ADJECTIVE = re.compile(rf"{_COLOR}|{_SHAPE}|small|large|big|dark|light|bright|shaped")
_RELATION = re.compile(r"\b(next to|beside|below|under|beneath|above|left of|right of) $", re.IGNORECASE)
_CLAUSE_END = re.compile(r"[.,;:!?\n]| but ")
_PREDICATE = re.compile(r" (?:is|are|does|can)[^.,;:!?\n\x01]{0,40}")
_TYPED = re.compile(r"\b(?:typ(?:e|ing)(?: in)?|enter(?:ing)?|search for|such as|e\.g\.,?) $", re.IGNORECASE)
_ATTRIBUTE = re.compile(
    rf"(?P<place>{_PLACE}{_FILL}*)"
    r"|(?P<position>\b(?:at|in|on|near) the (?:top|upper|bottom|lower|middle|cent(?:er|re)|left|right)"
    r"(?:[ -](?:left|right|cent(?:er|re)|middle))?\b(?:[ -]hand)?(?: corner| side| part)?)"
    r"(?P<of> of (?!the (?:screen|page)))?"
    rf"|\b(?P<ink>{_COLOR})(?= (?:text|lettering|letters|font)\b)|(?<=drawn in )(?P<drawn>{_COLOR})\b"
    rf"|\b(?P<background>{_COLOR})(?= background\b)"
    rf"|\b(?P<color>{_COLOR})(?=[.,;]|$| and | with | in colou?r)",
    re.IGNORECASE,
)
# What may stand between a thing and something said of it.
_LINK = re.compile(
    r"(?:[\s,:()\x02\x03]|\b(?:is|are|it|its|which|that|and|an?|the|with|has|on|in|at|of|screen|page|located|found|"
    r"positioned|placed|sits|appears|visible|shown|drawn|can|be|you|will|find|just|directly|right|to|dark|light|"
    r"text|lettering|letters|font|background|colou?r|bounds|coordinates?)\b)*+",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"[.!?;](?=\s|$)|\n")
_BRACKETED = re.compile(r"<\s*-?[\d.]+\s*(?:,\s*-?[\d.]+\s*)+>")
_ANY_REFERENT = re.compile(
    rf"{_PLACE}|\b(?:{_COLOR}|{_SHAPE}|top|bottom|upper|lower|left|right|middle|cent(?:er|re)|corner|"
    r"next to|beside|below|under|beneath|above|between)\b",
    re.IGNORECASE,
)

Kind = Literal["place", "position", "color", "ink", "background", "neighbor"]
Span = tuple[int, int]


@dataclass(frozen=True)
class Claim:
    kind: Kind
    value: str
    span: Span | None
    """Where in the text a correction would go, or None if the claim may be about something else."""
    box: Box | None = None
    other: "Thing | None" = None
    """For a neighbour claim, the neighbour. Otherwise a neighbour just named, which may be what is meant."""


@dataclass(eq=False)
class Thing:
    span: Span = (0, 0)
    label: str = ""
    """The quoted text, if any."""
    label_span: Span | None = None
    noun: str = ""
    name: str = ""
    """The words that say which icon."""
    denied: bool = False
    landmark: bool = False
    claims: list[Claim] = field(default_factory=list)


@dataclass(frozen=True)
class References:
    things: list[Thing]
    bad_places: list[str]
    """Coordinates that are not a point or a box from 0 to 1."""
    has_referent: bool
    opening: str
    """The first sentence, without what it quotes."""

    @property
    def subject(self) -> Thing | None:
        return next((thing for thing in self.things if not thing.landmark), None)


def references(text: str, size: Size, topic: Thing | None = None) -> References:
    """`topic` is what the question named, and so what "it" means until something else is named."""
    masked = re.sub("[\x01-\x03]", " ", text)
    labels = {quote.start: quote for quote in quotes(masked)}
    masked = _masked(masked, [(quote.start, quote.end) for quote in labels.values()], _QUOTE)
    found = [place for place in places(masked, 1, size) if _is_coordinate(masked[place.start : place.end])]
    masked = _masked(masked, [(place.start, place.end) for place in found], _PLACE)
    parser = _Parser(masked, {start: (text[start:end], box) for box, start, end in found}, topic)
    parser.read({start: quote.text for start, quote in labels.items()})
    opening = _SENTENCE_END.split(masked, maxsplit=1)[0]
    return References(parser.things, _BRACKETED.findall(masked), bool(_ANY_REFERENT.search(masked)), opening)


def _is_coordinate(text: str) -> bool:
    values = [float(value) for value in text[1:-1].split(",")]
    upright = len(values) == 2 or (values[0] <= values[2] and values[1] <= values[3])
    return upright and (text[0] == "<" or "." in text)  # "(1,000)" is a count.


def _masked(text: str, spans: list[Span], mark: str) -> str:
    characters = list(text)
    for start, end in spans:
        characters[start:end] = mark + _FILL * (end - start - 1)
    return "".join(characters)


class _Parser:
    """Collects the things and their claims in one pass from left to right."""

    def __init__(self, text: str, places: dict[int, tuple[str, Box]], topic: Thing | None) -> None:
        self.things: list[Thing] = []
        self._text, self._places = text, places
        self._starts = [0, *(match.end() for match in _SENTENCE_END.finditer(text))]
        self._topic = topic and Thing(label=topic.label, noun=topic.noun, name=topic.name)
        self._subject: Thing | None = None
        self._landmark: Thing | None = None
        self._linked_to = 0  # The end of the last words that were about the subject.

    def read(self, labels: dict[int, str]) -> None:
        done = 0
        for match in _THING.finditer(self._text):
            lead = _LEAD.search(self._text, max(done, match.start() - 80), match.start())
            assert lead
            self._attributes(done, lead.start())
            self._thing(match, lead, labels, done)
            done = match.end()
        self._attributes(done, len(self._text))

    def _thing(self, match: re.Match[str], lead: re.Match[str], labels: dict[int, str], done: int) -> None:
        before = self._text[max(done, lead.start() - 60) : lead.start()]
        noun = (match["before"] or match["after"] or match["bare"] or "").lower()
        if match["quote"] and not noun and _TYPED.search(before + lead[0]):
            return
        thing = Thing((lead.start(), match.end()), noun=noun)
        if match["quote"] and words(label := labels[match.start("quote")]):
            thing.label, thing.label_span = label, (match.start("quote") + 1, match.end("quote") - 1)
        adjectives = list(re.finditer(r"[a-z]+(?:-(?!shaped)[a-z]+)*", lead[1].lower()))
        thing.name = " ".join(word[0] for word in adjectives if not _ADJECTIVE.fullmatch(word[0]))
        for word in [word for word in adjectives if re.fullmatch(_COLOR, word[0])][-1:]:
            span = lead.start(1) + word.start(), lead.start(1) + word.end()
            thing.claims.append(Claim("color", word[0], span))
        previous = self.things[-1] if self.things else None
        predicate = _PREDICATE.match(self._text, match.end())
        thing.denied = bool(
            is_refusal(_CLAUSE_END.split(before)[-1])
            or (predicate and is_refusal(predicate[0]))
            or (previous and previous.denied and before.strip(" ,") in ("or", "nor", ""))
        )
        relation = _RELATION.search(before)
        start = lead.start() - len(relation[0]) if relation else 0
        owner, linked = self._owner(start) if relation else (None, False)
        if relation and owner and linked:
            self._claim(owner, Claim("neighbor", relation[1].lower(), None, other=thing))
        if relation:
            self._landmark = thing
        else:
            self._subject, self._landmark = thing, None
        thing.landmark = bool(relation)
        self._linked_to = match.end() if linked or not relation else self._linked_to
        self.things.append(thing)

    def _attributes(self, start: int, end: int) -> None:
        for match in _ATTRIBUTE.finditer(self._text, start, end):
            if match["of"]:
                continue  # "At the top of the list" is no position on the screen.
            group = match.lastgroup or ""
            owner, linked = self._owner(match.start())
            value, box = self._places.get(match.start(), (match[0].lower(), None))
            if box and (owner is None or (not linked and any(claim.box for claim in owner.claims))):
                self.things.append(Thing(match.span(), claims=[Claim("place", value, None, box)]))
            elif owner and (linked or box):
                kind: Kind = "ink" if group == "drawn" else group  # type: ignore[assignment]
                near = self._landmark_before(match.start())
                span = match.span() if linked and not near else None
                self._claim(owner, Claim(kind, value, span, box, near))
                self._linked_to = match.end()

    def _owner(self, at: int) -> tuple[Thing | None, bool]:
        """What the words at `at` would be about, and whether nothing but grammar lies between."""
        start = self._starts[bisect_right(self._starts, at) - 1]
        if self._subject and self._subject.span[1] > start:
            return self._subject, bool(_LINK.fullmatch(self._text, self._linked_to, at))
        opening = self._text[start:at].strip().lower()
        if re.search(r"^its?\b|\bfind it\b", opening[:40]) or (not self.things and self._text[at] == _PLACE):
            linked = _LINK.fullmatch(self._text, max(start, self._linked_to), at)
            return self._subject or self._topic, bool(linked)
        return None, False

    def _landmark_before(self, at: int) -> Thing | None:
        """The neighbour that was just named, unless a comma or a full stop closed its phrase."""
        closed = self._landmark and re.search(r"[,.;\n]", self._text[self._landmark.span[1] : at])
        return None if closed else self._landmark

    def _claim(self, owner: Thing, claim: Claim) -> None:
        if owner is self._topic and not owner.claims:
            self.things.append(owner)
        owner.claims.append(claim)
