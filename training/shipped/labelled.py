"""The rows of `labels/*.jsonl`, which the shipped models are fitted on."""

import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, PositiveInt

from screens.geometry import Box
from training.common.jsonfile import read_rows

Kind = Literal["text", "intent", "icon", "referent", "absent"]


class Request(BaseModel):
    kind: Kind
    question: str
    boxes: list[Box]


class _Icon(BaseModel):
    name: str
    box: Box


class _Statement(BaseModel):
    text: str
    true: bool


class Question(BaseModel):
    question: str
    answer: str | None


class LabelledScreen(BaseModel):
    image: str
    requests: list[Request] = []
    statements: list[_Statement] = []
    questions: list[Question] = []


class BoxedScreen(LabelledScreen):
    """`size` is that of the image on which the boxes were drawn."""

    size: tuple[PositiveInt, PositiveInt]
    requests: list[Request]
    icons: list[_Icon] = []


def read_labelled(files: Sequence[Path]) -> list[LabelledScreen]:
    return [row.parse(LabelledScreen) for path in files for row in read_rows(path)]


def fold(image: str, folds: int) -> int:
    """The screen's cross-validation fold."""
    return zlib.crc32(image.encode()) % folds
