"""Labelled requests, tied to the elements that the screen reader finds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel

from screens.geometry import Size
from screens.grounding.locate.aim import aimed
from screens.hierarchy import parse_hierarchy
from screens.image import decode
from screens.perception.document import Element
from screens.screen import Screen
from training.common.jsonfile import read_rows
from training.shipped.labelled import BoxedScreen, LabelledScreen, Question, Request
from vga_common.errors import InputError


class _Asked(BaseModel):
    image: str
    question: str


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

    row: BoxedScreen
    size: Size
    elements: tuple[Element, ...]

    def hits(self, request: Request) -> tuple[int, ...]:
        scale = self.size[0] / self.row.size[0], self.size[1] / self.row.size[1]
        areas = [box.scaled(*scale) for box in request.boxes]

        def is_hit(e: Element) -> bool:
            return any(a.intersect(e.box).area and a.contains(*aimed(e, request.question).tap) for a in areas)

        return tuple(i for i, element in enumerate(self.elements) if is_hit(element))

    @property
    def examples(self) -> list[Example]:
        return [Example(r.kind, r.question, self.hits(r)) for r in self.row.requests]


def read_labels(files: Sequence[Path]) -> list[BoxedScreen]:
    return [row.parse(BoxedScreen) for path in files for row in read_rows(path)]


def read_questions(files: Sequence[Path]) -> list[LabelledScreen]:
    """Question-answering rows, as screens that are labelled with one question and nothing else."""
    asked = [row.parse(_Asked) for path in files for row in read_rows(path)]
    return [
        LabelledScreen(image=Path(row.image).name, questions=[Question(question=row.question, answer=None)])
        for row in asked
    ]


def read_views(folder: Path, row: BoxedScreen) -> Iterator[View]:
    """Yields the screen as read from its pixels alone, and again with its hierarchy if it has one."""
    path = folder / row.image
    if not path.is_file():
        raise InputError(f"The labels name {row.image}, which is not in {folder}.")
    screen = Screen(decode(path.read_bytes()))
    yield View(row, screen.size, screen.elements)
    for source in filter(Path.is_file, (path.with_suffix(".json"), path.with_suffix(".xml"))):
        yield View(row, screen.size, screen.with_hierarchy(parse_hierarchy(source.read_bytes())).elements)
