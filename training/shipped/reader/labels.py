"""The labelled questions and statements."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel

from screens.geometry import Box
from training.evaluation.datasets import NO_ANSWER, Row, load
from training.evaluation.statements import derive
from training.jsonfile import read_rows
from training.shipped.reader.spans import Question


class Claim(NamedTuple):
    image: str
    text: str
    true: bool


class _Request(BaseModel):
    kind: str
    question: str
    boxes: list[Box]


class _Question(BaseModel):
    question: str
    answer: str | None


class _Statement(BaseModel):
    text: str
    true: bool


class LabelledScreen(BaseModel):
    image: str
    requests: list[_Request] = []
    questions: list[_Question] = []
    statements: list[_Statement] = []


def read_labels(
    label_files: Sequence[Path], question_sets: Sequence[Path]
) -> tuple[list[Question], list[Claim]]:
    """The statements include ones derived from the requests and the questions."""
    rows = [row.parse(LabelledScreen) for path in label_files for row in read_rows(path)]
    asked = [
        Row("", Path(row.image), q.question, answers=(q.answer or NO_ANSWER,))
        for row in rows
        for q in row.questions
    ]
    asked += [row for path in question_sets for row in load(path).rows]
    requests = [
        Row("", Path(row.image), r.question, kind=r.kind, boxes=tuple(r.boxes))
        for row in rows
        for r in row.requests
    ]
    questions = [
        Question(row.image.name, row.question, tuple(a for a in row.answers if a != NO_ANSWER))
        for row in asked
    ]
    claims = [Claim(row.image, s.text, s.true) for row in rows for s in row.statements]
    derived = derive(requests, asked, seed=0)[: len(claims) // 2]
    return questions, claims + [Claim(s.source.image.name, s.text, s.true) for s in derived]
