"""The labelled questions and statements."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from training.common.datasets import NO_ANSWER, Row, load
from training.evaluation.statements import derive
from training.shipped.labelled import read_labelled
from training.shipped.reader.spans import Question


class Claim(NamedTuple):
    image: str
    text: str
    true: bool


def read_labels(
    label_files: Sequence[Path], question_sets: Sequence[Path]
) -> tuple[list[Question], list[Claim]]:
    """The statements include ones derived from the requests and the questions."""
    rows = read_labelled(label_files)
    asked, requests = [], []
    for screen in rows:
        image = Path(screen.image)
        asked += [Row("", image, q.question, answers=(q.answer or NO_ANSWER,)) for q in screen.questions]
        requests += [Row("", image, r.question, kind=r.kind, boxes=tuple(r.boxes)) for r in screen.requests]
    asked += [row for path in question_sets for row in load(path).rows]
    questions = [
        Question(row.image.name, row.question, tuple(a for a in row.answers if a != NO_ANSWER))
        for row in asked
    ]
    claims = [Claim(row.image, s.text, s.true) for row in rows for s in row.statements]
    derived = derive(requests, asked, seed=0)[: len(claims) // 2]
    return questions, claims + [Claim(s.source.image.name, s.text, s.true) for s in derived]
