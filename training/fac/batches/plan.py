"""Every step of a stage, decided before a model loads, so that a bad sample costs no training."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from random import Random
from typing import NamedTuple

from screens.image import decode
from screens.prompt.prompter import Picture
from screens.screen import Screen
from training.common.cache import Cache, digest
from training.common.sources import open_screen
from training.fac.batches.encoding import Encoder
from training.fac.batches.packing import ImageRef, Pack, groups, pack
from training.fac.batches.samples import Example
from training.fac.config import PromptConfig, Stage
from training.fac.distributed import World
from vga_common.errors import InputError

Batch = Sequence[Pack]


class Packed(NamedTuple):
    pack: Pack
    examples: Sequence[Example]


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


def pack_examples(
    examples: Sequence[Example],
    model: Path,
    config: PromptConfig,
    cache: Path,
    max_samples: int,
    world: World,
) -> tuple[list[Packed], list[str]]:
    """The packs, and the over-long samples that the config allows to be left out."""
    by_screen = defaultdict(list)
    for example in examples:
        by_screen[example.image or example.place].append(example)
    pack_screen = partial(_pack_screen, model, config, Cache(cache), max_samples)
    results = world.run("Checking samples", [partial(pack_screen, group) for group in by_screen.values()])
    packed, too_long = [], []
    for result in results:
        if isinstance(result, str):
            raise InputError(result)
        packed += result[0]
        too_long += result[1]
    if too_long and (config.too_long == "refuse" or not packed):
        raise InputError(
            f"{too_long[0]}, over max_tokens ({config.max_tokens:,}); {len(too_long):,} in all. "
            "Samples are never cut: shorten them, raise max_tokens, or set `too_long: skip`."
        )
    return packed, too_long


def batches(packed: Sequence[Packed], stage: Stage, seed: int) -> Iterator[Batch]:
    """Groups whole packs into batches whose sample counts are as near the batch size as possible."""
    for epoch in range(stage.epochs):
        order = Random(digest(seed, stage.name, epoch)).sample(packed, len(packed))
        if stage.progression:
            # A pack's samples train together, so the pack is ranked by its most complex one.
            order.sort(key=lambda item: max(example.level for example in item.examples))
        batch: list[Pack] = []
        size = 0
        for item in order:
            if batch and size + len(item.examples) / 2 > stage.batch_size:
                yield batch
                batch, size = [], 0
            batch.append(item.pack)
            size += len(item.examples)
        yield batch


def data_digest(plans: Sequence[Plan]) -> str:
    """A hash of the screens' bytes and of every token, in the order trained."""
    total = hashlib.sha256()
    for item in (item for plan in plans for batch in plan.batches for item in batch):
        total.update(repr(item.image and item.image[1:]).encode())
        total.update(item.ids.tobytes() + item.sources.tobytes() + item.targets.tobytes())
    return total.hexdigest()


_encoder = lru_cache(maxsize=1)(Encoder)


def _pack_screen(
    model: Path, config: PromptConfig, cache: Cache, max_samples: int, given: Sequence[Example]
) -> tuple[list[Packed], list[str]] | str:
    """Gives the packs and the over-long samples, or an error message that every process then raises."""
    first, limit = given[0], config.max_tokens
    try:
        picture, image_ref = load_picture(first.image, config, cache) if first.image else (None, None)
        encoded = [(example, _encoder(model).encode(example, picture)) for example in given]
    except (InputError, OSError) as error:
        return f"{first.place}: {error}"
    examples = [example for example, sample in encoded if len(sample.ids) <= limit]
    samples = [sample for _, sample in encoded if len(sample.ids) <= limit]
    runs = groups(samples, limit, max_samples)
    too_long = [f"{e.place} takes {len(s.ids):,} tokens" for e, s in encoded if len(s.ids) > limit]
    return [Packed(pack(image_ref, samples[run]), examples[run]) for run in runs], too_long


def load_picture(image: Path, config: PromptConfig, cache: Cache) -> tuple[Picture, ImageRef]:
    screen = Screen(decode(image.read_bytes()))
    # The view is chosen once for each screen, so that all its samples can share a forward pass.
    single = Random(digest(config.seed, screen.shot.id)).random() < config.one_view_share
    if single:
        screen = open_screen(image, cache).screen
    return Picture(screen, single, with_text=single), ImageRef(image, screen.shot.id, single)
