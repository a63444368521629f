"""Checking any LLaVA JSON: its form, its images, and each answer against its screen."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from training.data.drafts import with_screen
from training.data.files import Cache
from training.data.parallel import on_cores
from training.data.sources import Opened
from training.data.subsets import MISS, Exchange
from training.data.verification.screen_index import Evidence
from training.data.verification.verify import verify
from training.jsonfile import RawRow, read_rows
from training.llava import IMAGE_MARK, Sample, find_image
from vga_common.errors import InputError

# Worth knowing, but training works all the same.
_WARNINGS = ("no_referent", "duplicate_id")


class Problem(NamedTuple):
    item: int
    """The sample's number in the file, from 1."""
    id: str
    cause: str
    message: str

    @property
    def fatal(self) -> bool:
        return self.cause not in _WARNINGS

    def __str__(self) -> str:
        name = f"item {self.item}" + (f" (id {self.id})" if self.id else "")
        line = f"{name}: {'' if self.fatal else 'warning: '}{self.cause}: {self.message}"
        return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in line)


class _Item(NamedTuple):
    number: int
    id: str
    miss: bool
    exchanges: list[tuple[str, str]]


class _Job(NamedTuple):
    image: Path
    cache: Cache | None
    items: Sequence[_Item]


def check(
    path: Path, images: Path, *, cache: Cache | None = None, workers: int = 1, referents: bool = True
) -> tuple[int, list[Problem]]:
    """How many samples there are, and their problems in the file's order."""
    rows = read_rows(path)
    problems: list[Problem] = []
    by_image = defaultdict(list)
    first_use: dict[str, int] = {}
    for number, row in enumerate(rows, 1):
        name = "" if row.fields.get("id") is None else str(row.fields["id"])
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
            image = None if sample.image is None else find_image(sample.image, images)
        except (InputError, OSError) as error:
            problems.append(Problem(number, name, "image", str(error)))
            continue
        if image and referents and not flaws:
            by_image[image].append(_Item(number, name, row.fields.get("subset") == MISS, sample.exchanges))
    jobs = [_Job(image, cache, items) for image, items in by_image.items()]
    for found in on_cores("Checking screens", _check_screen, jobs, workers):
        problems += found
    return len(rows), sorted(problems, key=lambda problem: problem.item)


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


def _check_screen(job: _Job) -> list[Problem]:
    def work(_: Opened, evidence: Evidence) -> list[Problem]:
        return [
            Problem(item.number, item.id, fault.cause, f"answer {turn}: {fault.message}")
            for item in job.items
            for turn, exchange in enumerate(item.exchanges, 1)
            for fault in verify(evidence, Exchange(*exchange), miss=item.miss).faults
        ]

    found = with_screen(job.image, job.cache, work)
    if isinstance(found, str):
        return [Problem(item.number, item.id, "image", f"{job.image}: {found}") for item in job.items]
    return found
