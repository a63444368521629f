"""LLaVA JSON, the format of the paper's dataset, and where the images that it names are found."""

from itertools import product
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, Field, model_validator

from training.jsonfile import read_rows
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


def read_samples(path: Path) -> list[Sample]:
    return [row.parse(Sample) for row in read_rows(path)]


def find_image(name: str, folder: Path) -> Path:
    """`name` under `folder`.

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
