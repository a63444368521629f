"""From what the verifier makes of a request, and what a model proposes, to the reply."""

from typing import NamedTuple

from screens.grounding import calibration
from screens.grounding.calibration import Thresholds
from screens.grounding.choices import Seen, whole
from screens.grounding.finding import Finding, Status, finding, target_at, target_of
from screens.grounding.layout import Layout
from screens.grounding.logic import called, holder, unmatched
from screens.grounding.mentions import element_at
from screens.grounding.proposal import Proposal, is_refusal
from screens.grounding.verdict import Opinion, decide
from screens.grounding.verifier import Candidate, Candidates, Verifier, tap_group
from screens.language.numbers import numbers
from screens.language.query import Clause, Query
from screens.language.values import compare
from screens.language.words import find, quotes
from screens.perception.text.ocr import can_spell
from screens.referents import describe
from screens.screen import Screen

NOT_ON_SCREEN = "That is not on this screen."
_CANNOT_TELL = "That cannot be told from this screen."
_NOTHING_FITS = "No element of the screen fits the request."
_UNSURE = "It is the likeliest element, but not sure enough."
_UNCONFIRMED = "The screen's elements do not confirm the model's reply."
_BLANK = "The screenshot is blank, as that of a secure window is, so it shows nothing about the app."
_UNREADABLE = "The screen or the request is in a script that cannot be read, so an absence cannot be shown."

_RULED_OUT = 0.01
_MAX_REFERENTS = 50


class Grounded(NamedTuple):
    finding: Finding
    settled: bool = True
    """False if a model's proposal could improve it."""


class Grounder:
    """Thread-safe."""

    def __init__(self, verifier: Verifier) -> None:
        self.verifier = verifier
        self.calibration = calibration.shipped()

    def check(self, screen: Screen, query: Query, opinion: Opinion | None = None) -> Grounded:
        if screen.document.blank:
            return Grounded(finding(_CANNOT_TELL, None, "unverified", _BLANK))
        clauses = [self.verifier.weigh(screen, readings) for readings in query.clauses]
        verdict = decide(query, clauses, self.calibration, opinion)
        truth, reason, seen, basis = verdict.outcome
        reason = reason[0].upper() + reason[1:]
        absent = any(clause.chances["absent"] > 0.5 for clause in clauses) if truth else basis == "absent"
        if absent and not _is_legible(screen, query.clauses[0][0].text):
            truth, reason = None, _UNREADABLE
        targets = [target_of(screen, one, max(verdict.chance, 1 - verdict.chance)) for one in _shown(seen)]
        if truth is None:
            return Grounded(finding(_CANNOT_TELL, None, "unverified", reason, targets), basis != "open")
        word, status = "Yes" if truth else "No", _status(verdict.proved)
        found = finding(f"{word}. {reason}", word.lower(), status, reason, targets)
        return Grounded(found.model_copy(update={"verdict": truth}))

    def locate(self, screen: Screen, request: str, proposal: Proposal | None = None) -> Grounded:
        if screen.document.blank:
            return Grounded(finding(_CANNOT_TELL, None, "unverified", _BLANK))
        limits, layout = self.calibration.locate, self.verifier.layout(screen)
        candidates = self.verifier.locate(screen, request)
        best = _best(candidates, limits)
        pointed = (
            self._pointed(screen, request, candidates, proposal) if proposal and proposal.points else None
        )
        if pointed:
            return Grounded(pointed)
        if not best:
            return Grounded(_absent(screen, request), False)
        element = screen.elements[best.seen[0].element]
        doubt = _obstacle(layout, best.seen[0].element) or _misspelt(layout, request)
        if proposal and (proposal.points or is_refusal(proposal.said)):
            doubt = doubt or "The model disagrees."
        doubt = doubt or (_UNSURE if best.chance < limits.sure else None)
        target = target_of(screen, best.seen[0], limits.confidence(best.chance))
        answer = f"Tap {describe(element, screen)}."
        return Grounded(
            finding(answer, target.text or element.kind, _status(not doubt), doubt, [target]), not doubt
        )

    def answer(
        self, screen: Screen, question: str, proposal: Proposal | None = None, follows: bool = False
    ) -> Grounded:
        """A question that `follows` others may lean on them, and only the model has seen those."""
        if screen.document.blank:
            return Grounded(finding(_CANNOT_TELL, None, "unverified", _BLANK))
        limits, layout = self.calibration.answer, self.verifier.layout(screen)
        candidates = self.verifier.answer(screen, question)
        best, explain = _best(candidates, limits), candidates.open > 0.5
        if proposal and proposal.words:
            refused = is_refusal(proposal.words)
            agreed = next((c for c in candidates.ranked if _says(layout, proposal.words, c)), None)
            if agreed and agreed.chance >= limits.agreed and not explain:
                return Grounded(self._answered(screen, question, agreed, limits.agreed, proposal))
            # The screen overrules a model where it is sure, and a refusal where it has an answer at all.
            overruled = (
                best.chance >= (0 if refused else 0.5)
                if best
                else not explain and candidates.none >= limits.sure
            )
            if proposal.sent or follows or explain or not overruled:
                return Grounded(
                    self._unconfirmed(screen, question, candidates, proposal, refused and not best)
                )
        if explain and not proposal:
            return Grounded(finding(_CANNOT_TELL, None, "unverified", "It asks for an explanation."), False)
        if not best:
            return Grounded(_absent(screen, question), candidates.none >= limits.sure)
        return Grounded(self._answered(screen, question, best, limits.sure), best.chance >= 0.5)

    def _answered(
        self, screen: Screen, question: str, best: Candidate, enough: float, proposal: Proposal | None = None
    ) -> Finding:
        assert best.text
        layout = self.verifier.layout(screen)
        doubt = _misspelt(layout, question) or (_UNSURE if best.chance < enough else None)
        # A model's sentence is kept only if its other numbers and quotations are on the screen too.
        wrong = proposal and unmatched(layout, Clause(proposal.words, find(best.text, proposal.words)))
        said = proposal.said if proposal and (proposal.sent or not wrong) else best.text
        if wrong and said != best.text:
            doubt = f'"{wrong}" is not on this screen.'
        confidence = self.calibration.answer.confidence(best.chance)
        return finding(
            said,
            best.text,
            _status(not doubt),
            doubt,
            [target_of(screen, s, confidence) for s in _shown(best.seen)],
        )

    def _unconfirmed(
        self, screen: Screen, question: str, candidates: Candidates, proposal: Proposal, absent: bool
    ) -> Finding:
        """The model's own words, with the elements that they name."""
        if absent and candidates.open <= 0.5:
            return _absent(screen, question).model_copy(update={"answer": proposal.said})
        phrases = [quote.text for quote in quotes(proposal.words)[:8]] or [proposal.words[:200]]
        named = filter(None, (holder(self.verifier.layout(screen), phrase) for phrase in phrases))
        guide = candidates.guide.seen if candidates.guide and candidates.guide.chance > 0.5 else ()
        targets = [target_of(screen, seen, 0.5) for seen in _shown((*guide, *named))]
        short = proposal.words.rstrip(".") if len(proposal.words.split()) <= 12 else None
        return finding(proposal.said, short, "unverified", _UNCONFIRMED, targets)

    def _pointed(
        self, screen: Screen, request: str, candidates: Candidates, proposal: Proposal
    ) -> Finding | None:
        """The model's point, held against the request. None if the screen rules it out."""
        box, limits, layout = proposal.points[0], self.calibration.locate, self.verifier.layout(screen)
        element = element_at(box, screen.elements, screen.size)
        if element is None:
            reason = "The model points where no element was found."
            return finding(
                proposal.said, None, "unverified", reason, [target_at(screen, None, box, box.center, "", 0.5)]
            )
        index = element.id - 1
        group = tap_group(layout, index)
        support = sum(
            c.chance for c in candidates.ranked if c.seen and tap_group(layout, c.seen[0].element) == group
        )
        # An icon may well be something that we have no name for.
        if (
            support < _RULED_OUT
            and element.text
            and candidates.ranked
            and candidates.ranked[0].chance >= limits.sure
        ):
            return None
        doubt = _obstacle(layout, index) or _misspelt(layout, request)
        doubt = doubt or (_UNCONFIRMED if support < limits.agreed else None)
        # In a picture, a slider or a paragraph the exact spot matters, so the model's point is kept.
        wide = element.kind in ("image", "slider") or len(element.lines) > 1
        tap = box.center if wide and element.box.contains(*box.center) else element.tap
        text = whole(layout, index).text
        target = target_at(screen, element, element.box, tap, text, max(limits.confidence(support), 0.5))
        return finding(proposal.said, text or None, _status(not doubt), doubt, [target])


def _status(sure: bool) -> Status:
    return "grounded" if sure else "unverified"


def _best(candidates: Candidates, limits: Thresholds) -> Candidate | None:
    """None if what was asked for is not on the screen."""
    return candidates.best if candidates.none < limits.absent else None


def _shown(seen: tuple[Seen, ...]) -> list[Seen]:
    return [one for one in dict.fromkeys(seen) if one.element >= 0][:_MAX_REFERENTS]


def _says(layout: Layout, said: str, candidate: Candidate) -> bool:
    if not candidate.text or compare(candidate.text, "=", said.rstrip("."), layout.comma):
        return bool(candidate.text)
    # The words may match where a sign does not.
    signs = {number.negative for number in numbers(candidate.text)} <= {
        number.negative for number in numbers(said)
    }
    return signs and find(candidate.text, said) is not None


def _obstacle(layout: Layout, index: int) -> str | None:
    """Why a tap there would do nothing."""
    element, name = layout.elements[index], called(layout, index)
    problem = "covered" if element.covered else "disabled" if element.enabled is False else ""
    return f"{name[0].upper()}{name[1:]} is {problem}." if problem else None


def _misspelt(layout: Layout, request: str) -> str | None:
    lacking = unmatched(layout, Clause(request))
    return lacking and f'"{lacking[:60]}" is not on this screen as written.'


def _absent(screen: Screen, request: str) -> Finding:
    if _is_legible(screen, request):
        return finding(NOT_ON_SCREEN, None, "not_on_screen", _NOTHING_FITS)
    return finding(_CANNOT_TELL, None, "unverified", _UNREADABLE)


def _is_legible(screen: Screen, request: str) -> bool:
    """Whether OCR or a hierarchy gives the script of both. If not, finding nothing shows no absence."""
    return screen.legible and (can_spell(request) or screen.hierarchy_use == "used")
