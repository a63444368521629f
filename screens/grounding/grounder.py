"""Checking what a model said against what is on the screen."""

from collections.abc import Sequence

from screens.geometry import Box
from screens.grounding import answers, claims
from screens.grounding.finding import Finding, Status, Target
from screens.grounding.locate.locator import Locator
from screens.grounding.mentions import (
    Hit,
    Place,
    element_at,
    find_text,
    places,
    quotes,
    without_places,
    words,
)
from screens.language.query import Task
from screens.perception.document import Element
from screens.perception.text.ocr import can_spell
from screens.referents import describe, position
from screens.screen import HierarchyUse, Screen

NOT_ON_SCREEN = "That is not on this screen."
_UNREADABLE = "This screen or question is in a script that cannot be read, so nothing was found."
_BLANK = "The screenshot is blank, as that of a secure window is, so it shows nothing about the app."

# A point is only as good as the model that wrote it, so these are priors and not measurements.
_POINT_AND_LABEL = 0.95
_POINT_ON_ELEMENT = 0.85
_BARE_POINT = 0.5
_CONTRADICTED = 0.2
_MAX_POINTS = 8


class Grounder:
    def __init__(self, locator: Locator, coordinate_scale: int | None) -> None:
        self._locator = locator
        self._scale = coordinate_scale
        self._reader = answers.Reader()

    def read(self, screen: Screen, task: Task, said: str) -> HierarchyUse:
        """Reads as much of the screen as checking `said` takes: for a point, only the band around it."""
        pointed = self._points(screen, said) if task == "locate" else []
        for box in [place.box for place in pointed] or [Box(0, 0, *screen.size)]:
            screen.elements_near(box)
        return screen.hierarchy_use

    def locate(self, screen: Screen, request: str, said: str = "") -> Finding:
        """Finds what to tap. It tries the model's point, then a label that it quotes, then the locator."""
        pointed = self._points(screen, said)
        if pointed and (finding := self._follow_point(screen, said, pointed)):
            return finding
        refused = answers.is_refusal(said)
        ranked = self._locator.rank(screen, request)
        named = () if refused else _named(said, [element for element, _ in ranked])
        if named:
            # The target is wrong only if the model and the locator are both wrong, so their doubts multiply.
            doubt = (1 - dict(ranked).get(named[0].element, 0)) * (1 - _BARE_POINT)
            targets = tuple(_of_hit(screen, hit, 1 - doubt) for hit in named)
            sure = self._locator.locate(screen, request).element is not None and not named[0].element.dimmed
            return _finding(said, targets[0].text, "grounded" if sure else "unverified", targets)
        choice = self._locator.locate(screen, request)
        if choice.element is None or (refused and not choice.sure):
            return _absent(screen, request)
        target = _of_element(screen, choice.element, choice.confidence)
        answer = f"Tap {describe(choice.element, screen)}."
        others = [
            _of_hit(screen, hit, hit.likeness)
            for hit in _named(answer, screen.elements)
            if hit.text not in target.text
        ]
        status: Status = "grounded" if choice.sure else "unverified"
        return _finding(answer, target.text or choice.element.kind, status, (target, *others))

    def answer(
        self, screen: Screen, question: str, said: str, logprobs: Sequence[float], overrule: bool
    ) -> Finding:
        """Checks the model's answer. With `overrule`, a likelier one from the layout, or none, wins."""
        if screen.document.blank:
            return _finding(_BLANK, None, "unverified")
        pointed = self._points(screen, said)
        if pointed and (finding := self._follow_point(screen, said, pointed)):
            return finding
        opinion = self._reader.read(screen.elements, screen.size, question)
        reading = answers.compare(screen.elements, question, without_places(said), logprobs, opinion)
        legible = _is_legible(screen, question)
        if reading.refused and not (overrule and legible):
            return _finding(said, None, "not_on_screen" if legible else "unverified")
        if overrule and legible:
            source, confidence = answers.decide(reading, opinion)
        elif reading.complete:
            source, confidence = "model", (1 + opinion.support(reading.short)) / 2
        else:
            source, confidence = "model", _CONTRADICTED
        status: Status = "grounded" if confidence >= answers.SURE else "unverified"
        if source == "none":
            return _finding(NOT_ON_SCREEN, None, "not_on_screen")
        if source == "layout" and reading.rival:
            text = reading.rival.text
            return _finding(text, text, status, (_of_hit(screen, reading.rival, confidence),))
        targets = tuple(_of_hit(screen, hit, confidence) for hit in reading.hits)
        return _finding(said, reading.short or None, status if reading.complete else "unverified", targets)

    def check(self, screen: Screen, statement: str, model_odds: float, calibrated: bool) -> Finding:
        if screen.document.blank:
            return _finding(_BLANK, None, "unverified")
        signals = claims.gather(self._locator, self._reader, screen, statement)
        verdict, sure = claims.judge(signals, model_odds, calibrated)
        if verdict is None or not _is_legible(screen, statement):
            return _finding("That cannot be told from this screen.", None, "unverified")
        word = "Yes" if verdict else "No"
        if signals.subject:
            answer = f"{word}. See {describe(signals.subject, screen)}."
            targets = (_of_element(screen, signals.subject, signals.subject_confidence),)
            return _finding(answer, word.lower(), "grounded" if sure else "unverified", targets, verdict)
        if verdict == signals.negated:  # The verdict rests on something not being there.
            return _finding(f"{word}. {NOT_ON_SCREEN}", None, "not_on_screen", verdict=verdict)
        return _finding(f"{word}.", word.lower(), "unverified", verdict=verdict)

    def _points(self, screen: Screen, said: str) -> list[Place]:
        return places(said, self._scale, screen.size)[:_MAX_POINTS] if self._scale else []

    def _follow_point(self, screen: Screen, said: str, pointed: Sequence[Place]) -> Finding | None:
        """Checks the model's point against the elements near it. None if the label it quotes is elsewhere."""
        first, *rest = (_snap(screen, place.box) for place in pointed)
        target, element, near = first
        confidence = target.confidence
        if (labels := quotes(said)) and words(labels[0].text):
            label = min(labels, key=lambda quote: abs(quote.end - pointed[0].start)).text
            if element and (find_text(label, [element]) or words(label) == words(element.name)):
                confidence = _POINT_AND_LABEL
            elif element is None or element.text or not find_text(label, near):
                if find_text(label, screen.elements) and (element is None or not find_text(label, near)):
                    return None
                # An icon has no text to contradict the name that the model gives it.
                confidence = _CONTRADICTED if element and element.text else _BARE_POINT
        sure = confidence >= _POINT_ON_ELEMENT
        targets = (target.model_copy(update={"confidence": confidence}), *(other for other, _, _ in rest))
        return _finding(said, target.text or None, "grounded" if sure else "unverified", targets)


def _finding(
    answer: str,
    short: str | None,
    status: Status,
    targets: Sequence[Target] = (),
    verdict: bool | None = None,
) -> Finding:
    first = targets[0] if targets else None
    return Finding(
        answer=answer,
        short_answer=short,
        status=status,
        target=first,
        referents=list(targets),
        verdict=verdict,
    )


def _of_element(screen: Screen, element: Element, confidence: float) -> Target:
    return _target(screen, element, confidence, element.text or element.name, element.tap, element.box)


def _of_hit(screen: Screen, hit: Hit, confidence: float) -> Target:
    return _target(screen, hit.element, confidence, hit.text, hit.tap, hit.box)


def _target(
    screen: Screen, element: Element | None, confidence: float, text: str, tap: tuple[int, int], box: Box
) -> Target:
    """`element` is None when the model points where no element was found."""
    x, y = (min(max(value, 0), side - 1) for value, side in zip(tap, screen.size, strict=True))
    return Target(
        text=text,
        tap=(x, y),
        tap_normalized=(round(x / screen.size[0], 4), round(y / screen.size[1], 4)),
        bounds=box.clipped(screen.size),
        color=element.color if element else "",
        position=position(box, screen.size),
        evidence=element.evidence if element else "model",
        confidence=round(confidence, 3),
    )


def _snap(screen: Screen, box: Box) -> tuple[Target, Element | None, Sequence[Element]]:
    near = screen.elements_near(box)
    element = element_at(box, near, screen.size)
    if element is None:
        return _target(screen, None, _BARE_POINT, "", box.center, box), None, near
    # In a picture, a slider or a paragraph the exact spot matters, so the model's point is kept.
    wide = element.kind in ("image", "slider") or len(element.lines) > 1
    tap = box.center if wide and element.box.contains(*box.center) else element.tap
    confidence = _BARE_POINT if element.dimmed else _POINT_ON_ELEMENT
    return _target(screen, element, confidence, element.text or element.name, tap, element.box), element, near


def _named(said: str, elements: Sequence[Element]) -> tuple[Hit, ...]:
    """Finds the labels that `said` quotes. Empty if the first, which is the one to tap, is missing."""
    found = [find_text(quote.text, elements) for quote in quotes(said)[:8]]
    return tuple(hits[0] for hits in found if hits) if found and found[0] else ()


def _absent(screen: Screen, request: str) -> Finding:
    if _is_legible(screen, request):
        return _finding(NOT_ON_SCREEN, None, "not_on_screen")
    return _finding(_BLANK if screen.document.blank else _UNREADABLE, None, "unverified")


def _is_legible(screen: Screen, question: str) -> bool:
    """Whether OCR or a hierarchy gives the script of both. If not, finding nothing shows no absence."""
    return screen.legible and (can_spell(question) or screen.hierarchy_use == "used")
