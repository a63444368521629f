"""The samples of a stage: read, checked and ranked from simple to complex."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from screens.language.task import Task
from training.data.files import digest
from training.data.subsets import SUBSETS
from training.data.verification.check import check
from training.fac.config import Source
from training.jsonfile import read_rows
from training.llava import Sample, find_image
from vga_common.errors import InputError


class Lesson(NamedTuple):
    place: str
    image: Path | None
    exchanges: Sequence[tuple[str, str]]
    task: Task | None = None
    """Put each question as `/v1/ask` does for this task. None leaves it as chat would."""
    level: tuple[int, int] = (0, 0)
    """Its file's place in the stage, then its subset's place in the paper's order."""


class _Sample(Sample, frozen=True):
    task: Task | None = None
    subset: str | None = None


def read_lessons(sources: Sequence[Source], data: Path, images: Path | None, seed: int) -> list[Lesson]:
    levels: dict[str | None, int] = {name: level for level, name in enumerate(SUBSETS)}
    lessons = []
    for number, source in enumerate(sources):
        path = data / source.file
        if not path.is_file():
            raise InputError(f"There is no data file {path}. For a config's files, --data names the folder.")
        folder = images or path.parent
        if faults := [problem for problem in check(path, folder, referents=False)[1] if problem.fatal]:
            raise InputError(f"{path}, {faults[0]} ({len(faults):,} in all; `vga data check` lists them).")
        rows = read_rows(path)
        kept = sorted(range(len(rows)), key=lambda index: digest(seed, index))[: source.limit]
        for row in (rows[index] for index in sorted(kept)):
            sample = row.parse(_Sample)
            image = None if sample.image is None else find_image(sample.image, folder).resolve()
            level = number, levels.get(sample.subset, len(levels))
            lessons.append(Lesson(row.place, image, sample.exchanges, sample.task, level))
    return lessons
