"""What the verifier makes of the validation requests, before any threshold is applied."""

from collections.abc import Callable
from pathlib import Path

from screens.grounding.trust.signals import of_candidates
from screens.grounding.verifier import Candidates, Verifier
from screens.language.words import spelling
from screens.screen import Screen
from training.common.datasets import NO_ANSWER, Row, load
from training.evaluation.metrics import answer_f1
from training.shipped.verifier.data.pages import LABELS
from training.shipped.verifier.fitting import Attempt, Statement

Open = Callable[[Path], Screen]


def attempts(data: Path, open_screen: Open) -> tuple[list[Statement], list[Attempt], list[Attempt]]:
    verifier = Verifier()

    def rows(name: str) -> list[tuple[Row, Screen]]:
        found = load(LABELS / "validation" / f"{name}.jsonl", images=data).rows
        return [(row, screen) for row in found if (screen := open_screen(row.image)).elements]

    statements, taps, answers = [], [], []
    for row, screen in rows("statements"):
        query = verifier.parse(row.question, "check")
        statements.append(
            Statement(query, [verifier.weigh(screen, one) for one in query.clauses], bool(row.true))
        )
    for row, screen in rows("grounding"):
        found = verifier.locate(screen, row.question)
        best = found.best
        right = bool(best) and any(
            box.contains(*screen.elements[best.seen[0].element].tap) for box in row.boxes if best
        )
        taps.append(_attempt(verifier, screen, row, found, right, not row.boxes))
    for row, screen in rows("questions"):
        if (
            verifier.parse(row.question).task == "check"
        ):  # It is checked as a statement, with other thresholds.
            continue
        found = verifier.answer(screen, row.question)
        said = (found.best and found.best.text) or ""
        score = 1 if said and spelling(said) in map(spelling, row.answers) else answer_f1(said, row.answers)
        answers.append(_attempt(verifier, screen, row, found, score, NO_ANSWER in row.answers))
    return statements, taps, answers


def _attempt(
    verifier: Verifier, screen: Screen, row: Row, found: Candidates, score: float, absent: bool
) -> Attempt:
    return Attempt(of_candidates(found, verifier.layout(screen), row.question), float(score), absent)
