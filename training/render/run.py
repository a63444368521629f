"""Renders a folder of screens."""

import hashlib
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import get_args

from training.common.parallel import on_cores
from training.render.browser import assets
from training.render.browser.chromium import find_chromium, open_chromium
from training.render.content.words import Strings, read_strings
from training.render.folder import Folder, Job
from training.render.studio import Studio
from training.render.style import fonts
from training.render.truth import Split
from vga_common.errors import InputError

# Each batch starts its own Chromium. That bounds its memory, but takes a few seconds.
_SMALLEST_BATCH, _LARGEST_BATCH = 25, 250


def render(
    out: Path,
    count: int,
    seed: int,
    split: Split,
    strings: Path,
    *,
    twins: float = 0.1,
    workers: int = 1,
) -> int:
    """Renders those of screens 0 to `count` - 1 that `out` lacks, and returns how many those were.

    `twins` is the share of screens that also get a twin with one bug.
    """
    if split not in get_args(Split):
        raise InputError(f"The split must be one of {', '.join(get_args(Split))}, not {split!r}.")
    if count < 1 or workers < 1:
        raise InputError("The count and the number of workers must be at least 1.")
    if not 0 <= twins <= 1:
        raise InputError("The share of twins must be from 0 to 1.")
    words = read_strings(strings, fonts.drawable())
    digest = hashlib.sha256(strings.read_bytes()).hexdigest()
    folder = Folder(out, Job(split=split, seed=seed, twins=twins, strings_sha256=digest))
    folder.check()
    missing = [index for index in range(count) if folder.lacks(index)]
    if not missing:
        return 0
    find_chromium()
    kits = assets.install()
    folder.claim()
    # `on_cores` starts a worker only for every four jobs.
    size = min(_LARGEST_BATCH, max(_SMALLEST_BATCH, len(missing) // (4 * workers)))
    batches = [missing[start : start + size] for start in range(0, len(missing), size)]
    jobs = [partial(_render_batch, folder, words, kits, batch) for batch in batches]
    return sum(on_cores(f"Rendering batches of {size}", jobs, workers))


def _render_batch(folder: Folder, strings: Strings, kits: Path, indices: Sequence[int]) -> int:
    with open_chromium(kits) as chromium:
        studio = Studio(chromium, strings, folder.job)
        for index in indices:
            folder.write(index, studio.shoot(index))
    return len(indices)
