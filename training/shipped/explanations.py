"""Open questions about real screens, with answers in sentences whose elements are slots.

In `goal| Throw it away | Tap {8 trash icon}.`, 8 is an element's index in `labels/screens`. An element with
no text of its own is given a name. A slot says nothing of colour or place, which are to be measured.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

_LABELS = Path(__file__).with_name("labels") / "explanations"
_SLOT = re.compile(r"\{(\d+)(?: ([^{}]+))?\}")


class Explanation(BaseModel):
    image: str
    kind: Literal["app", "screen", "function", "goal", "next", "content", "where", "absent"]
    """The first slot of a `goal` or a `next` is what to tap."""
    question: str
    answer: str

    @property
    def slots(self) -> list[tuple[int, str]]:
        return [(int(index), name) for index, name in _SLOT.findall(self.answer)]


def read_explanations() -> Iterator[Explanation]:
    for path in sorted(_LABELS.glob("*.txt")):
        for block in path.read_text("utf-8").strip().split("\n\n"):
            header, *lines = block.split("\n")
            for line in lines:
                kind, question, answer = (field.strip() for field in line.split("|"))
                fields = {"kind": kind, "question": question, "answer": answer}
                yield Explanation.model_validate(fields | {"image": header.removeprefix("# ")})
