"""Every step of a stage, decided before a model loads, so that a bad sample costs no training."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from random import Random
from typing import NamedTuple

from screens.image import decode
from screens.prompt.prompter import Picture
from screens.screen import Screen
from training.data.files import Cache, digest
from training.data.sources import open_screen
from training.fac.batches.encoding import Encoder
from training.fac.batches.packing import Pack, Shown, groups, pack
from training.fac.batches.samples import Lesson
from training.fac.config import Showing, Stage
from training.fac.distributed import Team
from vga_common.errors import InputError

Batch = Sequence[Pack]


class Packed(NamedTuple):
    pack: Pack
    lessons: Sequence[Lesson]


@dataclass(frozen=True)
class Plan:
    stage: Stage
    batches: Sequence[Batch]

    def __str__(self) -> str:
        packs = [pack for batch in self.batches for pack in batch]
        return (
            f"{self.stage.name}: {sum(len(p.lengths) for p in packs):,} samples in {len(packs):,} passes and "
            f"{len(self.batches):,} steps; {sum(len(p.ids) for p in packs):,} tokens, "
            f"{sum(len(p.targets) for p in packs):,} of them answers"
        )


class _Job(NamedTuple):
    lessons: Sequence[Lesson]
    model: Path
    config: Showing
    cache: Cache
    max_samples: int


class _Result(NamedTuple):
    packed: Sequence[Packed] = ()
    too_long: Sequence[str] = ()
    error: str = ""


def pack_lessons(
    lessons: Sequence[Lesson], model: Path, config: Showing, cache: Path, max_samples: int, team: Team
) -> tuple[list[Packed], list[str]]:
    """The packs, and the over-long samples that the config allows to be left out."""
    by_screen = defaultdict(list)
    for lesson in lessons:
        by_screen[lesson.image or lesson.place].append(lesson)
    jobs = [_Job(group, model, config, Cache(cache), max_samples) for group in by_screen.values()]
    results = team.map("Checking samples", _pack_screen, jobs)
    if errors := [result.error for result in results if result.error]:
        raise InputError(errors[0])
    too_long = [sample for result in results for sample in result.too_long]
    packed = [item for result in results for item in result.packed]
    if too_long and (config.too_long == "refuse" or not packed):
        raise InputError(
            f"{too_long[0]}, over max_tokens ({config.max_tokens:,}); {len(too_long):,} in all. "
            "Samples are never cut: shorten them, raise max_tokens, or set `too_long: skip`."
        )
    return packed, too_long


def batches(packed: Sequence[Packed], stage: Stage, seed: int) -> Iterator[Batch]:
    """Whole packs, as near to the batch size as they come."""
    for epoch in range(stage.epochs):
        order = Random(digest(seed, stage.name, epoch)).sample(packed, len(packed))
        if stage.progression:
            # A screen waits for its hardest task, and brings its simpler ones along.
            order.sort(key=lambda item: max(lesson.level for lesson in item.lessons))
        batch: list[Pack] = []
        size = 0
        for item in order:
            if batch and size + len(item.lessons) / 2 > stage.batch_size:
                yield batch
                batch, size = [], 0
            batch.append(item.pack)
            size += len(item.lessons)
        yield batch


def data_digest(plans: Sequence[Plan]) -> str:
    """Of the screens' bytes and of every token, in the order trained."""
    total = hashlib.sha256()
    for item in (item for plan in plans for batch in plan.batches for item in batch):
        total.update(repr(item.shown and item.shown[1:]).encode())
        total.update(item.ids.tobytes() + item.sources.tobytes() + item.targets.tobytes())
    return total.hexdigest()


_encoder = lru_cache(maxsize=1)(Encoder)


def _pack_screen(job: _Job) -> _Result:
    """Errors are returned, so that every process of a team ends on the same one."""
    first, limit = job.lessons[0], job.config.max_tokens
    try:
        picture, shown = show(first.image, job.config, job.cache) if first.image else (None, None)
        encoded = [(lesson, _encoder(job.model).encode(lesson, picture)) for lesson in job.lessons]
    except (InputError, OSError) as error:
        return _Result(error=f"{first.place}: {error}")
    lessons = [lesson for lesson, sample in encoded if len(sample.ids) <= limit]
    samples = [sample for _, sample in encoded if len(sample.ids) <= limit]
    return _Result(
        [Packed(pack(shown, samples[run]), lessons[run]) for run in groups(samples, limit, job.max_samples)],
        [f"{lesson.place} takes {len(s.ids):,} tokens" for lesson, s in encoded if len(s.ids) > limit],
    )


def show(image: Path, config: Showing, cache: Cache) -> tuple[Picture, Shown]:
    screen = Screen(decode(image.read_bytes()))
    # Drawn by screen, so that all of its samples can share a pass, in every stage.
    single = Random(digest(config.seed, screen.shot.id)).random() < config.one_view_share
    if single:
        screen = open_screen(image, cache).screen
    return Picture(screen, single, with_text=single), Shown(image, screen.shot.id, single)
