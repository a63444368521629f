"""Whether a statement about a screen is true."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from screens.grounding.answers import Reader
from screens.grounding.locate.locator import Locator
from screens.grounding.logistic import Features, chance, log_odds
from screens.grounding.mentions import Hit, find_text, numbers, quotes, words
from screens.grounding.phrases import content_words, nearness, share_shown
from screens.perception.color import COLORS
from screens.perception.document import Element
from screens.referents import position
from screens.screen import Screen
from vga_common.types import Json

# A wrong pass is the worst mistake, so `true` needs a margin. Between the two there is no verdict.
_TRUE_ABOVE = 0.62
_FALSE_BELOW = 0.5
_SURE = 0.85
_PAIR_CHARS = 80

_NEGATION = re.compile(
    r"\b(?:not|no|never|none|neither|cannot|without|absent|missing|hidden|gone)\b|n['\u2019]t\b", re.I
)
_COLOR = re.compile(rf"\b({'|'.join(COLORS)}|grey)\b", re.I)
_STATE = re.compile(
    r"(?<![\w-])(?P<off>off|disabled|unchecked|unticked|unselected|inactive)\b"
    r"|\b(?:enabled|checked|ticked|selected|active|highlighted|on(?=\W*$))\b",
    re.I,
)
_RELATION = re.compile(r"\b(above|below|under|beneath|(?:to the )?(?:left|right) of)\b", re.I)
_SIDE = re.compile(r"\b(top|bottom|left|right)\b(?! (?:bar|of\b))", re.I)
_NAME = re.compile(r"(?<=\s)[A-Z]\w+(?:\s[A-Z]\w*)*")
_COUNT = re.compile(
    r"\b(?:one|two|three|four|five|six|seven|eight|nine|ten|both|all|every|number of)\b", re.I
)
_WHOLE_SCREEN = re.compile(r"\b(?:background|theme)\b", re.I)
_TOP_BAR = re.compile(r"\b(?:header|toolbar|(?:app|top|title|action) bar)\b", re.I)


@dataclass(frozen=True)
class ClaimSignals:
    """What the screen shows for and against a statement."""

    features: Features
    subject: Element | None
    """The element that the statement is about, or None if it is not on the screen."""
    subject_confidence: float
    negated: bool
    contradicted: bool
    """Whether the screen lacks a text or number that the statement gives, or a toggle disagrees with it."""


def yes_odds(logprobs: Sequence[Json]) -> float:
    """The log-odds of "yes" against "no" as a reply's first token, from entries in OpenAI's shape."""
    chances = {"yes": 1e-4, "no": 1e-4}
    for entry in logprobs[0]["top_logprobs"] if logprobs else ():
        if (word := entry["token"].strip().lower()) in chances:
            chances[word] += math.exp(entry["logprob"])
    return math.log(chances["yes"] / chances["no"])


def judge(signals: ClaimSignals, model_odds: float, calibrated: bool) -> tuple[bool | None, bool]:
    """The verdict, and whether it is sure. `calibrated`: the weights were fitted on this model."""
    # An uncalibrated model's log-odds are added to the screen's as they are.
    said = log_odds("claim", {"model": model_odds, "model_asked": 1}) if calibrated else model_odds
    truth = chance(log_odds("claim", signals.features) + said)
    if truth < _FALSE_BELOW:
        return False, 1 - truth > _SURE
    if truth < _TRUE_ABOVE or (signals.contradicted and not signals.negated):
        return None, False
    return True, truth > _SURE


def gather(locator: Locator, reader: Reader, screen: Screen, statement: str) -> ClaimSignals:
    """Tests each condition of the statement on the screen. A negation flips the sign of every feature."""
    elements = [element for element in screen.elements if element.layer != "navigation_bar"]
    quoted = [quote.text for quote in quotes(statement) if not _STATE.fullmatch(quote.text)]
    plain = statement
    for text in quoted:
        plain = plain.replace(text, " ")
    negations = _negations(plain, elements)
    subject_words = " ".join(content_words(_STATE.sub(" ", _COLOR.sub(" ", _NEGATION.sub(" ", plain)))))
    subject_phrase = " ".join([*quoted, _SIDE.sub(" ", subject_words)]).strip() or statement
    ranked = locator.rank(screen, subject_phrase)
    subject, confidence = ranked[0] if ranked else (None, 0.0)

    literals = {
        "quote": quoted,
        "number": [] if _COUNT.search(plain) else numbers(plain),
        "count": numbers(plain) if _COUNT.search(plain) else [],
        "name": _NAME.findall(plain),
    }
    hits = {
        kind: [find_text(text, elements) for text in texts[:8]] for kind, texts in literals.items() if texts
    }
    tests = {kind: float(all(found)) for kind, found in hits.items()}
    # The value that a statement claims usually comes last, as in "The total is $24.50".
    kind = max(
        hits, key=lambda kind: statement.rfind(literals[kind][-1]) + len(literals[kind][-1]), default=""
    )
    values = hits[kind][-1] if hits else []
    if values and (near := _beside_its_label(values, subject_words, elements)) is not None:
        tests["beside"] = near
    if values and (label := content_words(" ".join(statement.rsplit(literals[kind][-1], 1)).casefold())):
        opinion = reader.read(screen.elements, screen.size, f"What is the {' '.join(label)}?")
        tests[f"read_{kind}"] = opinion.support(values[0].text) / (1.01 - opinion.none - opinion.other)
    attributes = dict(_attributes(locator, screen, plain, subject))
    # A statement that only says that something is there has its own features, since presence decides it.
    scope = "with" if attributes or _COUNT.search(plain) or _STATE.search(plain) else "only"
    presence = sum(p for _, p in ranked)
    tests |= attributes | {
        f"present_{scope}{'_literal' if hits else ''}": presence,
        f"shown_{scope}{'_literal' if hits else ''}": share_shown(subject_phrase, elements),
    }
    if _COUNT.search(plain) and not numbers(plain):
        tests["uncounted"] = 1
    sign = -1 if negations % 2 else 1
    features = {"bias": 1.0, "negated": float(sign < 0)}
    for name, met in tests.items():
        features |= {f"{name}_met": sign * met, f"{name}_unmet": sign * (1 - met)}
    contradicted = not all(tests.get(name, 1) for name in ("quote", "number", "toggle"))
    return ClaimSignals(features, subject if presence > 0.5 else None, confidence, sign < 0, contradicted)


def _negations(text: str, elements: Sequence[Element]) -> int:
    """Counts negations, except those that start a label on the screen, such as "No thanks"."""
    starts = (found.start() for found in _NEGATION.finditer(text))
    pairs = Counter(tuple(words(text[start : start + _PAIR_CHARS])[:2]) for start in starts)
    return sum(n for pair, n in pairs.items() if len(pair) < 2 or not find_text(" ".join(pair), elements))


def _beside_its_label(values: Sequence[Hit], subject: str, elements: Sequence[Element]) -> float | None:
    """How near the value stands to its label, since it may belong to another. None if no label shows."""
    label = " ".join(word for word in words(subject) if word not in words(values[0].text))
    if not share_shown(label, elements):
        return None
    return max(nearness(hit.element, label, elements) for hit in values[:8])


def _attributes(
    locator: Locator, screen: Screen, text: str, subject: Element | None
) -> Iterator[tuple[str, float]]:
    if color := _COLOR.search(text):
        named = color[1].lower().replace("grey", "gray")
        app = [element for element in screen.elements if element.layer == "app"]
        if app and (_TOP_BAR.search(text) or _WHOLE_SCREEN.search(text)):
            sample = app[:3] if _TOP_BAR.search(text) else app
            yield "ground_color", sum(element.background == named for element in sample) / len(sample)
        elif subject:
            is_backdrop = named == subject.background != "white"
            yield "color", float(named in (subject.color, subject.ink) or is_backdrop)
    if subject is None:
        return
    if state := _STATE.search(text):
        how, on = _is_on(subject, screen.elements)
        yield how, float(on != bool(state["off"]))
    if relation := _RELATION.search(text):
        first, second = (
            locator.locate(screen, half).element
            for half in (text[: relation.start()], text[relation.end() :])
        )
        if first and second and first is not second:
            (x, y), (other_x, other_y), way = first.tap, second.tap, relation[1].lower()
            ahead = x < other_x if way.endswith(" of") else y < other_y
            yield "relation", float(ahead == (way == "above" or "left" in way))
    elif sides := _SIDE.findall(text):
        yield "side", float(all(side.lower() in position(subject.content, screen.size) for side in sides))


def _is_on(subject: Element, elements: Sequence[Element]) -> tuple[str, bool]:
    """The test used, and its result: a toggle in its row, its own state, or a colour unlike its peers'."""
    x, y = subject.content.center
    toggles = [other for other in elements if other.checked is not None and other.layer == subject.layer]
    toggle = min(
        toggles,
        key=lambda other: (abs(other.content.center[1] - y) // 20, abs(other.tap[0] - x)),
        default=None,
    )
    if toggle and abs(toggle.content.center[1] - y) < subject.content.height + toggle.content.height:
        return "toggle", bool(toggle.checked)
    if subject.selected:
        return "toggle", True
    texts = [
        other for other in elements if other.text and other is not subject and other.layer == subject.layer
    ]
    row = [other for other in texts if other.content.y1 <= y < other.content.y2]
    peers = row or [
        other for other in texts if abs(other.content.x1 - subject.content.x1) < subject.content.height
    ]
    alike = sum((other.ink, other.background) == (subject.ink, subject.background) for other in peers)
    return "stands_out", bool(peers) and alike == 0 and (len(peers) > 1 or subject.ink != "gray")
