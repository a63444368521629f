"""Labelled files of every shape, read into one kind of row."""

import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    FiniteFloat,
    JsonValue,
    StrictBool,
    StringConstraints,
    model_validator,
)

from screens.geometry import Box
from screens.grounding.replies.schemas import read_schema
from screens.image import content_id
from training.common.jsonfile import RawRow, read_rows
from training.common.llava import Sample, find_image
from vga_common.errors import InputError

Shape = Literal["grounding", "screenqa", "statements", "extract", "gui-bench", "llava"]

TASKS: dict[Shape, str] = {
    "grounding": "locate",
    "screenqa": "answer",
    "statements": "check",
    "extract": "extract",
}
"""The task to send for each shape. The shapes that are not listed mix tasks."""
NO_ANSWER = "<no answer>"
_SCREENSPOT_IMAGES = "screenspotv2_image"  # The folder that its published archive unpacks to.


@dataclass(frozen=True)
class Row:
    place: str
    image: Path
    question: str
    hierarchy: Path | None = None
    history: tuple[tuple[str, str], ...] = ()
    kind: str | None = None
    boxes: tuple[Box, ...] = ()
    answers: tuple[str, ...] = ()
    true: bool | None = None
    group: str | None = None
    """Like `kind`, it breaks the scores down. It is no part of the digest."""
    schema: dict[str, Any] | None = None
    data: JsonValue = None


@dataclass(frozen=True)
class Dataset:
    name: str
    shape: Shape
    rows: tuple[Row, ...]
    digest: str
    """A hash of the labels and the screens' bytes, which moving or re-saving the file does not change."""
    notes: tuple[str, ...]
    """What a reader of the scores must know."""
    files: tuple[Path, ...]
    """The dataset's own file, and those that its rows name."""


Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
_Tag = Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True)]


class _Labels(BaseModel):
    """Other keys are ignored, since published and home-made files carry their own."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    image: Text
    hierarchy: str | None = None
    kind: _Tag | None = None
    group: _Tag | None = None
    question: Text

    def labels(self) -> dict[str, Any]:
        """Gives the fields of the `Row` that hold the question and its right answer."""
        return self.model_dump(exclude={"image", "hierarchy"})


class _Grounding(_Labels):
    boxes: list[tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]]

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.kind and (self.kind == "absent") == bool(self.boxes):
            raise ValueError('rows of kind "absent", and only those, have no boxes')
        if any(x2 - x1 <= 1 or y2 - y1 <= 1 for x1, y1, x2, y2 in self.boxes):
            raise ValueError("a box is [x1, y1, x2, y2] in pixels, with x1 < x2 and y1 < y2")
        return self

    def labels(self) -> dict[str, Any]:
        boxes = tuple(Box(*map(round, box)) for box in self.boxes)
        kind = self.kind or ("present" if boxes else "absent")
        return {"question": self.question, "boxes": boxes, "kind": kind}


class _ScreenSpot(_Labels):
    image: Text = Field(alias="img_filename")
    question: Text = Field(alias="instruction")
    # ScreenSpot-Pro has no `data_type`, and its `bbox` is two corners, so this field must be required.
    kind: _Tag = Field(alias="data_type")
    group: _Tag | None = Field(None, alias="data_source")
    bbox: tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]

    @model_validator(mode="after")
    def _in_pixels(self) -> Self:
        if min(self.bbox[2:]) < 0 or max(self.bbox) <= 1:
            raise ValueError("`bbox` is [x, y, width, height] in pixels")
        return self

    def labels(self) -> dict[str, Any]:
        x, y, width, height = map(round, self.bbox)
        # Its own scoring counts a tap on the far edges.
        return {"question": self.question, "boxes": (Box(x, y, x + width + 1, y + height + 1),)}


class _ScreenQA(_Labels):
    answers: tuple[str, ...] = Field(min_length=1)


class _Element(BaseModel):
    text: str


class _Rating(BaseModel):
    ui_elements: list[_Element]

    def __str__(self) -> str:
        return " ".join(element.text for element in self.ui_elements) or NO_ANSWER


class _PublishedScreenQA(_Labels):
    image: Text = Field(alias="image_id")
    ground_truth: list[str | _Rating] = Field(min_length=1)

    def labels(self) -> dict[str, Any]:
        return {"question": self.question, "answers": tuple(map(str, self.ground_truth))}


class _Statement(_Labels):
    question: Text = Field(alias="statement")
    true: StrictBool


class _Extract(_Labels):
    question: str = ""
    data_schema: dict[str, Any] = Field(alias="schema")
    data: JsonValue

    @model_validator(mode="after")
    def _can_be_filled(self) -> Self:
        try:
            read_schema(self.data_schema)
        except InputError as error:
            raise ValueError(str(error)) from None
        return self

    def labels(self) -> dict[str, Any]:
        return {"question": self.question, "schema": self.data_schema, "data": self.data}


class _Bench(_Labels):
    reference: Text

    def labels(self) -> dict[str, Any]:
        return {"question": self.question, "answers": (self.reference,)}


class _PublishedBench(_Bench):
    reference: Text = Field(alias="answer")


# A file's shape is decided by the first of these keys that its first row has.
_SHAPES: dict[str, tuple[Shape, type[_Labels] | type[Sample]]] = {
    "conversations": ("llava", Sample),
    "statement": ("statements", _Statement),
    "answers": ("screenqa", _ScreenQA),
    "ground_truth": ("screenqa", _PublishedScreenQA),
    "boxes": ("grounding", _Grounding),
    "img_filename": ("grounding", _ScreenSpot),
    "reference": ("gui-bench", _Bench),
    "answer": ("gui-bench", _PublishedBench),
    "schema": ("extract", _Extract),
}


def load(
    path: Path, *, images: Path | None = None, limit: int | None = None, hierarchies: bool = True
) -> Dataset:
    """The first `limit` questions. Every file that they name is checked now, before any work."""
    raw = read_rows(path)
    key = next((key for key in _SHAPES if key in raw[0].fields), None)
    if key is None:
        raise InputError(f"{raw[0].place}: not a known dataset; a row needs one of {', '.join(_SHAPES)}.")
    shape, model = _SHAPES[key]
    if model is _ScreenSpot and not images and (path.parent / _SCREENSPOT_IMAGES).is_dir():
        images = path.parent / _SCREENSPOT_IMAGES
    rows: list[Row] = []
    notes = []
    text_only = 0
    for source in raw:
        found = list(_rows(source, model, images or path.parent, hierarchies))
        text_only += not found
        rows += found
        if limit and len(rows) >= limit:
            del rows[limit:]
            break
    if not rows:
        raise InputError(f"No sample of {path} has an image.")
    if text_only:
        notes.append(f"Samples left out because they have no image: {text_only}.")
    if key == "ground_truth" and isinstance(raw[0].fields[key][0], dict):
        notes.append(
            "Scored against the marked elements' text. The official F1 needs the short_answers files."
        )
    return assemble(path.name, shape, rows, notes, [path])


def assemble(
    name: str, shape: Shape, rows: Sequence[Row], notes: Sequence[str], sources: Sequence[Path]
) -> Dataset:
    """`sources` are the files that the rows came from."""
    named = dict.fromkeys(file for row in rows for file in (row.image, row.hierarchy) if file)
    return Dataset(name, shape, tuple(rows), _digest(shape, rows), tuple(notes), (*sources, *named))


def _rows(
    source: RawRow, model: type[_Labels] | type[Sample], folder: Path, hierarchies: bool
) -> Iterator[Row]:
    parsed: _Labels | Sample = source.parse(model)  # type: ignore[assignment]
    if parsed.image is None:
        return
    try:
        row = Row(source.place, find_image(parsed.image, folder), "")
    except InputError as error:
        raise InputError(f"{source.place}: {error}") from None
    if isinstance(parsed, Sample):
        exchanges = tuple(parsed.exchanges)
        for turn, (question, answer) in enumerate(exchanges):
            yield replace(row, question=question, answers=(answer,), history=exchanges[:turn])
        return
    hierarchy = folder / parsed.hierarchy.replace("\\", "/") if hierarchies and parsed.hierarchy else None
    if hierarchy and not hierarchy.is_file():
        raise InputError(f"{source.place}: the hierarchy {hierarchy} does not exist.")
    yield replace(replace(row, hierarchy=hierarchy, kind=parsed.kind, group=parsed.group), **parsed.labels())


def _digest(shape: Shape, rows: Sequence[Row]) -> str:
    file_id: Callable[[Path | None], str | None] = cache(lambda path: path and content_id(path.read_bytes()))
    digest = hashlib.sha256(shape.encode())
    for row in rows:
        labels: list[object] = [row.question, row.history, row.kind, row.boxes, row.answers, row.true]
        labels += [row.schema, row.data] if shape == "extract" else []
        digest.update(json.dumps([file_id(row.image), file_id(row.hierarchy), *labels]).encode())
    return digest.hexdigest()
