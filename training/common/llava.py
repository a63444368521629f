"""LLaVA JSON, the format of the paper's dataset, and where the images that it names are found."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import Literal, NamedTuple, Self

from pydantic import BaseModel, Field, model_validator

from training.common.jsonfile import RawRow
from vga_common.errors import InputError

IMAGE_MARK = "<image>"


class Turn(BaseModel, frozen=True):
    speaker: Literal["human", "gpt"] = Field(alias="from")
    value: str


class Sample(BaseModel, frozen=True):
    """Other keys are ignored, since published files carry their own."""

    id: str | int | None = None
    image: str | None = None
    """None for a sample of text alone."""
    conversations: tuple[Turn, ...] = Field(min_length=2)

    @model_validator(mode="after")
    def _alternates(self) -> Self:
        speakers = [turn.speaker for turn in self.conversations]
        if speakers != ["human", "gpt"] * (len(speakers) // 2):
            raise ValueError("turns must alternate, starting with human and ending with gpt")
        return self

    @property
    def exchanges(self) -> list[tuple[str, str]]:
        """Question and answer, without the image's mark."""
        pairs = zip(self.conversations[::2], self.conversations[1::2], strict=True)
        return [(human.value.replace(IMAGE_MARK, "").strip(), gpt.value) for human, gpt in pairs]


class Problem(NamedTuple):
    item: int
    """The sample's number in the file, from 1."""
    id: str
    cause: str
    message: str

    @property
    def fatal(self) -> bool:
        return self.cause not in ("no_referent", "duplicate_id")  # Training works in spite of these two.

    def __str__(self) -> str:
        name = f"item {self.item}" + (f" (id {self.id})" if self.id else "")
        line = f"{name}: {'' if self.fatal else 'warning: '}{self.cause}: {self.message}"
        return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in line)


def to_turns(exchanges: Iterable[tuple[str, str]]) -> list[dict[str, str]]:
    """The `conversations` of a sample about an image."""
    turns = []
    for question, answer in exchanges:
        turns += [{"from": "human", "value": question}, {"from": "gpt", "value": answer}]
    turns[0]["value"] = f"{IMAGE_MARK}\n{turns[0]['value']}"
    return turns


def check_form(rows: Sequence[RawRow], images: Path) -> tuple[list[Problem], dict[int, Path]]:
    """Gives the problems that show without reading a screen, and the image of each sound row by number."""
    problems: list[Problem] = []
    sound = {}
    first_use: dict[str, int] = {}
    for number, row in enumerate(rows, 1):
        name = sample_id(row)
        if name and first_use.setdefault(name, number) != number:
            problems.append(Problem(number, name, "duplicate_id", f"item {first_use[name]} has the same id"))
        try:
            sample = RawRow("", row.fields).parse(Sample)
        except InputError as error:
            problems.append(Problem(number, name, "format", str(error)))
            continue
        flaws = [Problem(number, name, "format", flaw) for flaw in _flaws(sample)]
        problems += flaws
        try:
            if sample.image is not None and (image := find_image(sample.image, images)) and not flaws:
                sound[number] = image
        except (InputError, OSError) as error:
            problems.append(Problem(number, name, "image", str(error)))
    return problems, sound


def sample_id(row: RawRow) -> str:
    return "" if row.fields.get("id") is None else str(row.fields["id"])


def _flaws(sample: Sample) -> Iterator[str]:
    values = [turn.value for turn in sample.conversations]
    for number, value in enumerate(values, 1):
        if not value.replace(IMAGE_MARK, "").strip():
            yield f"turn {number} is empty"
    marks = sum(value.count(IMAGE_MARK) for value in values)
    if sample.image is None:
        if marks:
            yield f"it has {IMAGE_MARK} but no image"
    elif marks != 1 or IMAGE_MARK not in values[0]:
        yield f"{IMAGE_MARK} must be in the first turn, once, and nowhere else"


def find_image(name: str, folder: Path) -> Path:
    """Finds `name` under `folder`.

    Only a Rico id is also looked for under other spellings, because the paper's `location/0000002.jpg`,
    ScreenQA's `2` and Rico's own `2.jpg` are one screen. For any other name that would be a guess.
    """
    path = Path(name.replace("\\", "/"))
    candidates = [path]
    if path.stem.isascii() and path.stem.isdigit():
        number = path.stem.lstrip("0") or "0"
        parents = [path.parent, Path()] if len(path.stem) == 7 else [path.parent]
        spellings = product(parents, [number, number.zfill(7)], [path.suffix or ".jpg", ".jpg", ".png"])
        candidates += [parent / (stem + suffix) for parent, stem, suffix in spellings]
    for candidate in candidates:
        if (folder / candidate).is_file():
            return folder / candidate
    raise InputError(f"The image {name!r} is not in {folder}; --images names the folder of the screens.")
