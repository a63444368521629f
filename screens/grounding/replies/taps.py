"""What to tap: the verifier's choice, or a model's where the screen does not rule that out."""

from screens.geometry import Box
from screens.grounding.choices import whole
from screens.grounding.finding import Finding, Grounded, finding, target_at, target_of
from screens.grounding.layout import Layout
from screens.grounding.logic import called, holder, unmatched
from screens.grounding.mentions import element_at
from screens.grounding.proposal import Proposal
from screens.grounding.replies.wording import UNCONFIRMED, UNSURE, absent, not_shown, status
from screens.grounding.trust.calibration import Thresholds
from screens.grounding.verifier import Candidates, Verifier, tap_group
from screens.language.numbers import numbers
from screens.language.query import Clause
from screens.perception.document import MODAL, Element
from screens.referents import describe
from screens.screen import Screen

_RULED_OUT, _CERTAIN = 0.01, 0.9
_UNKNOWN = 0.5

_NO_ELEMENT = "The model points where no element was found."
_TRUSTED = "Only the model vouches for it, and such points of this version were measured to be right."
ONLY_THE_MODEL = (UNCONFIRMED, _NO_ELEMENT, _TRUSTED)
"""The reasons given for a point that the screen neither confirms nor rules out. `vga eval` counts those."""


def locate(
    verifier: Verifier, limits: Thresholds, screen: Screen, request: str, proposal: Proposal | None
) -> Grounded:
    layout, candidates = verifier.layout(screen), verifier.locate(screen, request)
    trust = limits.trust(candidates, layout, request)
    spot = _proposed(layout, proposal) if proposal else None
    if proposal and spot and (held := _held(layout, limits, screen, request, candidates, proposal, spot)):
        return Grounded(_trusted(held, proposal.trust))
    best = candidates.best
    if not best or trust.absent:
        return Grounded(absent(screen, request), False)
    index = best.seen[0].element
    doubt = _obstacle(layout, index, request)
    if proposal and (spot or proposal.refused):
        doubt = doubt or "The model disagrees."
    doubt = doubt or (None if trust.sure else UNSURE)
    target, element = target_of(screen, best.seen[0], trust.confidence), screen.elements[index]
    answer = f"Tap {describe(element, screen)}."
    return Grounded(
        finding(answer, target.text or element.kind, status(not doubt), doubt, [target]), not doubt
    )


def _proposed(layout: Layout, proposal: Proposal) -> Box | None:
    """Its point, or else where the label that it names stands."""
    if proposal.points:
        return proposal.points[0]
    named = holder(layout, proposal.label) if proposal.label else None
    return layout.elements[named.element].content if named else None


def _held(
    layout: Layout,
    limits: Thresholds,
    screen: Screen,
    request: str,
    candidates: Candidates,
    proposal: Proposal,
    spot: Box,
) -> Finding | None:
    """The model's spot, held against the request. None if the screen rules it out."""
    element = element_at(spot, screen.elements, screen.size) or _beside(layout, limits, candidates, spot)
    if element is None:
        target = target_at(screen, None, spot, spot.center, "", _UNKNOWN)
        answer = "Tap where the model points." if proposal.structured else proposal.said
        return finding(
            answer,
            None,
            "unverified",
            _unseen_obstacle(screen, layout, request, spot) or _NO_ELEMENT,
            [target],
        )
    index = element.id - 1
    group = tap_group(layout, index)
    support = sum(
        c.chance for c in candidates.ranked if c.seen and tap_group(layout, c.seen[0].element) == group
    )
    # An icon may well be something that we have no name for.
    if support < _RULED_OUT and element.text and candidates.ranked and candidates.ranked[0].chance > _CERTAIN:
        return None
    doubt = _obstacle(layout, index, request) or (UNCONFIRMED if support < limits.agreed else None)
    # In a picture, a slider or a paragraph the exact spot matters, so the model's point is kept.
    wide = element.kind in ("image", "slider") or len(element.lines) > 1
    tap = spot.center if wide and element.box.contains(*spot.center) else element.tap
    text = whole(layout, index).text
    target = target_at(screen, element, element.box, tap, text, max(support, _UNKNOWN))
    answer = f"Tap {describe(element, screen)}." if proposal.structured else proposal.said
    return finding(answer, text or None, status(not doubt), doubt, [target])


def _beside(layout: Layout, limits: Thresholds, candidates: Candidates, spot: Box) -> Element | None:
    """The middle of a row is often empty. A point there means the row's words, if the request does too."""
    best = candidates.best
    if not best or best.chance < limits.agreed:
        return None
    index = best.seen[0].element
    element, (x, y) = layout.elements[index], spot.center
    mates = [layout.elements[i].box for i in layout.mates(index)]
    row = Box.around(mates)
    listed = layout.rows[index] or layout.series[index]
    level = (e for e in layout.elements if e.box.y1 <= y < e.box.y2 and not e.covered)
    alone = all(other.box in mates for other in level)
    inside = row.y1 <= y < row.y2 and x >= row.x1 and alone
    return element if listed and inside and element.kind in ("text", "button") else None


def _trusted(held: Finding, trust: float | None) -> Finding:
    if trust is None or held.reason not in ONLY_THE_MODEL or not held.target:
        return held
    target = held.target.model_copy(update={"confidence": round(trust, 3)})
    return finding(held.answer, held.short_answer, "grounded", _TRUSTED, [target])


def _unseen_obstacle(screen: Screen, layout: Layout, request: str, spot: Box) -> str | None:
    """Like `_obstacle`, where no element says whether the spot can be used."""
    modal = any(group.kind in MODAL for group in screen.document.groups)
    beside = (e for e in layout.elements if e.box.y1 <= spot.center[1] < e.box.y2)
    if modal or any(e.covered for e in layout.elements) or any(e.enabled is False for e in beside):
        return f"{_NO_ELEMENT} What is there may be covered or disabled."
    return not_shown(unmatched(layout, Clause(request)))


def _obstacle(layout: Layout, index: int, request: str) -> str | None:
    """Why a tap there would do nothing, or may not be what was asked for."""
    element, name = layout.elements[index], called(layout, index)
    if problem := "covered" if element.covered else "disabled" if element.enabled is False else "":
        return f"{name[0].upper()}{name[1:]} is {problem}."
    # A request may quote what is to be typed, or name a number that is yet to be set.
    lacking = unmatched(layout, Clause(request)) if element.kind not in ("field", "slider") else None
    numbered = any(numbers(layout.elements[i].text) for i in layout.surroundings(index))
    return not_shown(lacking) if lacking and (numbered or not lacking[-1].isdigit()) else None
