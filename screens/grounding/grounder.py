"""From what the verifier makes of a request, and what a model proposes, to the reply."""

from screens.grounding.finding import Grounded, finding, target_of
from screens.grounding.proposal import Proposal
from screens.grounding.replies.answers import answer
from screens.grounding.replies.taps import locate
from screens.grounding.replies.wording import CANNOT_TELL, UNREADABLE, is_legible, referents, status, unusable
from screens.grounding.trust import calibration
from screens.grounding.trust.signals import of_clause
from screens.grounding.verdict import Opinion, decide
from screens.grounding.verifier import Verifier
from screens.language.query import Query
from screens.screen import Screen

_LEANING = 0.15


class Grounder:
    """Thread-safe."""

    def __init__(self, verifier: Verifier) -> None:
        self.verifier = verifier
        self.calibration = calibration.shipped()

    def locate(self, screen: Screen, request: str, proposal: Proposal | None = None) -> Grounded:
        return unusable(screen) or locate(self.verifier, self.calibration.locate, screen, request, proposal)

    def answer(
        self, screen: Screen, question: str, proposal: Proposal | None = None, follows: bool = False
    ) -> Grounded:
        """A question that `follows` others may lean on them, and only the model has seen those."""
        limits = self.calibration.answer
        # A yes-or-no question is a statement to be checked.
        if (
            not follows
            and not (proposal and proposal.sent)
            and (query := self.verifier.parse(question)).task == "check"
        ):
            checked = self.check(screen, query, guess=True).finding
            if checked.short_answer or not proposal:
                return Grounded(checked.model_copy(update={"verdict": None}), bool(checked.short_answer))
        return unusable(screen) or answer(self.verifier, limits, screen, question, proposal, follows)

    def check(
        self, screen: Screen, query: Query, opinion: Opinion | None = None, guess: bool = False
    ) -> Grounded:
        """`guess` answers a question that has no verdict with the likelier word, as `unverified`."""
        if nothing := unusable(screen):
            return nothing
        clauses = [self.verifier.weigh(screen, readings) for readings in query.clauses]
        chances = [calibration.chance_of(self.calibration.clause, of_clause(clause)) for clause in clauses]
        verdict = decide(query, clauses, chances, self.calibration, opinion)
        truth, reason, seen, basis = verdict.outcome
        reason = reason[0].upper() + reason[1:]
        absent = any(clause.chances["absent"] > 0.5 for clause in clauses) if truth else basis == "absent"
        if absent and not is_legible(screen, query.clauses[0][0].text):
            truth, reason = None, UNREADABLE
        targets = [target_of(screen, one, max(verdict.chance, 1 - verdict.chance)) for one in referents(seen)]
        if truth is None and guess and reason != UNREADABLE and abs(verdict.chance - 0.5) > _LEANING:
            word = "yes" if verdict.chance > 0.5 else "no"
            return Grounded(finding(f"Probably {word}.", word, "unverified", reason, targets))
        if truth is None:
            return Grounded(finding(CANNOT_TELL, None, "unverified", reason, targets), basis != "open")
        word = "Yes" if truth else "No"
        found = finding(f"{word}. {reason}", word.lower(), status(verdict.proved), reason, targets)
        return Grounded(found.model_copy(update={"verdict": truth}))
