"""The answer to a question: read or computed from the screen, or a model's where the screen has none."""

from screens.grounding.finding import Finding, Grounded, finding, target_of
from screens.grounding.layout import Layout
from screens.grounding.logic import holder, unmatched
from screens.grounding.proposal import Proposal
from screens.grounding.replies.wording import (
    CANNOT_TELL,
    UNCONFIRMED,
    UNSURE,
    absent,
    not_shown,
    referents,
    status,
)
from screens.grounding.trust.calibration import Thresholds
from screens.grounding.verifier import Candidate, Candidates, Verifier
from screens.language.numbers import numbers
from screens.language.query import Clause
from screens.language.values import compare
from screens.language.words import find, quotes
from screens.screen import Screen

_LIKELY, _CERTAIN = 0.5, 0.95
_SHORT_WORDS = 12


def answer(
    verifier: Verifier,
    limits: Thresholds,
    screen: Screen,
    question: str,
    proposal: Proposal | None,
    follows: bool,
) -> Grounded:
    layout, candidates = verifier.layout(screen), verifier.answer(screen, question)
    trust = limits.trust(candidates, layout, question)
    best = None if trust.absent else candidates.best
    explain = candidates.open > _LIKELY

    def answered(chosen: Candidate, sure: bool, agreeing: Proposal | None = None) -> Finding:
        assert chosen.text
        doubt = not_shown(unmatched(layout, Clause(question))) or (None if sure else UNSURE)
        said = chosen.text
        if agreeing:
            # A model's sentence is kept only if its other numbers and quotations are on the screen too.
            wrong = unmatched(layout, Clause(agreeing.words, find(chosen.text, agreeing.words)))
            if agreeing.sent or not (wrong or agreeing.structured):
                said, doubt = agreeing.said, doubt or not_shown(wrong)
        confidence = trust.confidence if chosen is candidates.best else chosen.chance
        targets = [target_of(screen, seen, confidence) for seen in referents(chosen.seen)]
        return finding(said, chosen.text, status(not doubt), doubt, targets)

    if proposal and proposal.words:
        agreed = next((c for c in candidates.ranked if _says(layout, proposal.words, c)), None)
        if agreed and agreed.chance >= limits.agreed and not explain:
            return Grounded(answered(agreed, True, proposal))
        # The screen overrules a model where it is fairly sure, and a refusal where it has an answer at all.
        overruled = (proposal.refused or best.chance >= _LIKELY) if best else candidates.none >= _CERTAIN
        if proposal.sent or follows or explain or not overruled:
            if proposal.refused and not (best or explain):
                return Grounded(absent(screen, question).model_copy(update={"answer": proposal.said}))
            return Grounded(_unconfirmed(layout, screen, candidates, proposal))
    if explain:
        return Grounded(finding(CANNOT_TELL, None, "unverified", "It asks for an explanation."), False)
    if not best:
        return Grounded(absent(screen, question), candidates.none >= _CERTAIN)
    found = answered(best, trust.sure)
    if proposal and proposal.words and not found.reason:
        found = found.model_copy(
            update={"reason": f"The screen shows {best.text}, which is not what the model said."}
        )
    return Grounded(found, best.chance >= _LIKELY)


def _unconfirmed(layout: Layout, screen: Screen, candidates: Candidates, proposal: Proposal) -> Finding:
    """The model's own words, with the elements that they name."""
    phrases = [quote.text for quote in quotes(proposal.words)[:8]] or [proposal.words[:200]]
    named = filter(None, (holder(layout, phrase) for phrase in phrases))
    guide = candidates.guide.seen if candidates.guide and candidates.guide.chance > _LIKELY else ()
    targets = [target_of(screen, seen, _LIKELY) for seen in referents((*guide, *named))]
    short = proposal.words.rstrip(".") if len(proposal.words.split()) <= _SHORT_WORDS else None
    said = proposal.words if proposal.structured and not proposal.sent else proposal.said
    return finding(said, short, "unverified", UNCONFIRMED, targets)


def _says(layout: Layout, said: str, candidate: Candidate) -> bool:
    if not candidate.text or compare(candidate.text, "=", said.rstrip("."), layout.comma):
        return bool(candidate.text)
    # The words may match where a sign or a currency does not.
    wanted, written = (
        {(n.digits, n.negative, n.symbol) for n in numbers(text)} for text in (candidate.text, said)
    )
    return wanted <= written and find(candidate.text, said) is not None
