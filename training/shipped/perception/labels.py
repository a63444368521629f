"""A screen's labels, in the one form that rendered and real screens share. Boxes are the image's pixels."""

from pathlib import Path

from pydantic import BaseModel

from screens.geometry import Box, Size
from screens.perception.document import Kind, Region, Role
from training.common.jsonfile import read_rows

REAL_LABELS = Path(__file__).parents[1] / "labels" / "screens"


class LabelledElement(BaseModel):
    kind: Kind
    frame: Box | None = None
    """The outline of a button, field, tab or the like. None also where it is not known."""
    lines: list[Box] = []
    texts: list[str] = []
    """Of `lines`. The labels of real screens hold no text, which OCR supplies."""
    glyphs: list[Box] = []
    role: Role = ""
    checked: bool | None = None
    selected: bool | None = None
    enabled: bool = True
    covered: bool = False
    label: int | None = None
    """The index of the text element that names it."""
    row: int | None = None
    listing: int | None = None
    card: int | None = None
    group: Region | None = None

    @property
    def box(self) -> Box:
        return Box.around([*self.lines, *self.glyphs, *filter(None, [self.frame])])


class LabelledScreen(BaseModel):
    image: str
    size: Size
    elements: list[LabelledElement]


def real_screens(split: str) -> list[LabelledScreen]:
    """`image` is relative to the folder of screenshots."""
    return [row.parse(LabelledScreen) for row in read_rows(REAL_LABELS / f"{split}.jsonl")]
