"""The samples of a stage: read, checked and ranked from simple to complex."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from screens.language.query import Task
from training.common.cache import digest
from training.common.jsonfile import read_rows
from training.common.llava import Sample, check_form
from training.common.subsets import SUBSETS
from training.fac.config import Source
from vga_common.errors import InputError


class Example(NamedTuple):
    place: str
    image: Path | None
    exchanges: Sequence[tuple[str, str]]
    task: Task | None = None
    """Each question is worded as `/v1/ask` words it for this task. With None it is left as it is."""
    level: tuple[int, int] = (0, 0)
    """Sorts simple before complex: by its file's place in the stage, then by its subset's."""


class _Sample(Sample, frozen=True):
    task: Task | None = None
    subset: str | None = None


def read_examples(sources: Sequence[Source], data: Path, images: Path | None, seed: int) -> list[Example]:
    levels: dict[str | None, int] = {name: level for level, name in enumerate(SUBSETS)}
    examples = []
    for number, source in enumerate(sources):
        path = data / source.file
        if not path.is_file():
            raise InputError(f"There is no data file {path}. For a config's files, --data names the folder.")
        rows = read_rows(path)
        problems, found = check_form(rows, images or path.parent)
        if faults := [problem for problem in problems if problem.fatal]:
            raise InputError(f"{path}, {faults[0]} ({len(faults):,} in all; `vga data check` lists them).")
        kept = sorted(range(len(rows)), key=lambda index: digest(seed, index))[: source.limit]
        for index in sorted(kept):
            sample = rows[index].parse(_Sample)
            image = None if sample.image is None else found[index + 1].resolve()
            level = number, levels.get(sample.subset, len(levels))
            examples.append(Example(rows[index].place, image, sample.exchanges, sample.task, level))
    return examples
