"""Renders a folder of screens."""

import hashlib
import multiprocessing
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import get_args

from training.render.browser import assets
from training.render.browser.chromium import find_chromium, open_chromium
from training.render.content.words import Strings, read_strings
from training.render.folder import Folder, Job
from training.render.studio import Studio
from training.render.style import fonts
from training.render.truth import Split
from vga_common.errors import InputError

# Chromium is restarted after this many screens, which bounds its memory.
_BATCH = 500


def render(
    out: Path,
    count: int,
    seed: int,
    split: Split,
    strings: Path,
    *,
    twins: float = 0.1,
    workers: int = 1,
    progress: Callable[[int, int], None] = lambda done, total: None,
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
    size = min(_BATCH, -(-len(missing) // workers))
    batches = [missing[start : start + size] for start in range(0, len(missing), size)]
    work = partial(_render_batch, folder, words, kits)
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn")) as pool:
        for done in accumulate(pool.map(work, batches) if workers > 1 else map(work, batches)):
            progress(done, len(missing))
    return len(missing)


def _render_batch(folder: Folder, strings: Strings, kits: Path, indices: Sequence[int]) -> int:
    with open_chromium(kits) as chromium:
        studio = Studio(chromium, strings, folder.job)
        for index in indices:
            folder.write(index, studio.shoot(index))
    return len(indices)
