"""Checking any LLaVA JSON: its form, its images, and each answer against its screen."""

from collections import defaultdict
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from training.common.cache import Cache
from training.common.jsonfile import RawRow, read_rows
from training.common.llava import Problem, Sample, check_form, sample_id
from training.common.parallel import on_cores
from training.common.subsets import MISS, Exchange
from training.data.drafts import with_screen
from training.data.verification.screen_index import ScreenIndex
from training.data.verification.verify import verify


def check(
    path: Path, images: Path, *, cache: Cache | None = None, workers: int = 1, referents: bool = True
) -> tuple[int, list[Problem]]:
    """Gives the number of samples, and their problems in the file's order."""
    rows = read_rows(path)
    problems, sound = check_form(rows, images)
    by_image: dict[Path, dict[int, RawRow]] = defaultdict(dict)
    for number, image in sound.items() if referents else ():
        by_image[image][number] = rows[number - 1]
    jobs = [partial(_check_screen, image, cache, items) for image, items in by_image.items()]
    for found in on_cores("Checking screens", jobs, workers):
        problems += found
    return len(rows), sorted(problems, key=lambda problem: problem.item)


def _check_screen(image: Path, cache: Cache | None, rows: Mapping[int, RawRow]) -> list[Problem]:
    def work(index: ScreenIndex) -> list[Problem]:
        return [
            Problem(number, sample_id(row), fault.cause, f"answer {turn}: {fault.message}")
            for number, row in rows.items()
            for turn, exchange in enumerate(row.parse(Sample).exchanges, 1)
            for fault in verify(index, Exchange(*exchange), miss=row.fields.get("subset") == MISS).faults
        ]

    found = with_screen(image, cache, work)
    if isinstance(found, str):
        return [Problem(number, sample_id(row), "image", f"{image}: {found}") for number, row in rows.items()]
    return found
