"""Labelled requests, tied to the elements that the screen reader finds."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import BaseModel, PositiveInt

from screens.geometry import Box, Size
from screens.grounding.locate.aim import aimed
from screens.hierarchy import parse_hierarchy
from screens.image import decode
from screens.perception.elements import Element
from screens.screen import Screen
from training.jsonfile import read_rows
from vga_common.errors import InputError

KINDS = ("text", "intent", "icon", "referent", "absent")


class _Request(BaseModel):
    kind: Literal["text", "intent", "icon", "referent", "absent"]
    question: str
    boxes: list[Box]


class _Icon(BaseModel):
    name: str
    box: Box


class _Statement(BaseModel):
    text: str


class _Question(BaseModel):
    question: str


class _Asked(_Question):
    image: str


class Labelled(BaseModel):
    """One row of a label file."""

    image: str
    size: tuple[PositiveInt, PositiveInt]
    requests: list[_Request]
    icons: list[_Icon] = []
    statements: list[_Statement] = []
    questions: list[_Question] = []


class Example(NamedTuple):
    kind: str
    request: str
    targets: tuple[int, ...]
    """The elements whose tap is right: none for an absent target, or for one that the reader missed."""

    @property
    def is_absent(self) -> bool:
        return self.kind.endswith("absent")


@dataclass(frozen=True)
class View:
    """One screen's elements, with or without its hierarchy."""

    row: Labelled
    size: Size
    elements: tuple[Element, ...]

    def hits(self, request: _Request) -> tuple[int, ...]:
        scale = self.size[0] / self.row.size[0], self.size[1] / self.row.size[1]
        areas = [box.scaled(*scale) for box in request.boxes]
        return tuple(
            i
            for i, e in enumerate(self.elements)
            if any(
                area.intersect(e.box).area and area.contains(*aimed(e, request.question).tap)
                for area in areas
            )
        )

    @property
    def examples(self) -> list[Example]:
        return [Example(r.kind, r.question, self.hits(r)) for r in self.row.requests]


def read_labels(files: Sequence[Path]) -> list[Labelled]:
    return [row.parse(Labelled) for path in files for row in read_rows(path)]


def read_questions(files: Sequence[Path]) -> list[Labelled]:
    """Question-answering rows, as screens that are labelled with one question and nothing else."""
    asked = [row.parse(_Asked) for path in files for row in read_rows(path)]
    return [Labelled(image=Path(row.image).name, size=(1, 1), requests=[], questions=[row]) for row in asked]


def fold(image: str, folds: int) -> int:
    return zlib.crc32(image.encode()) % folds


def read_views(folder: Path, row: Labelled) -> Iterator[View]:
    """From the pixels alone, then with the hierarchy of the same stem if there is one."""
    path = folder / row.image
    if not path.is_file():
        raise InputError(f"The labels name {row.image}, which is not in {folder}.")
    screen = Screen(decode(path.read_bytes()))
    yield View(row, screen.size, screen.elements)
    for source in filter(Path.is_file, (path.with_suffix(".json"), path.with_suffix(".xml"))):
        yield View(row, screen.size, screen.with_hierarchy(parse_hierarchy(source.read_bytes())).elements)
