"""Long runs of small jobs: on every core, in order, with a progress bar."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor
from typing import TypeVar

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from vga_common.errors import InputError

Job = TypeVar("Job")
Result = TypeVar("Result")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def on_cores(
    label: str, work: Callable[[Job], Result], jobs: Sequence[Job], workers: int
) -> Iterator[Result]:
    """One worker means this process."""
    workers = min(workers, len(jobs) // 4)  # Starting one costs about as much as four screens.
    if workers < 2:
        yield from shown(label, map(work, jobs), len(jobs))
        return
    # Not forked: a copy of ONNX Runtime's threads would hang.
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _become_worker)
    try:
        yield from shown(label, in_order(pool, work, jobs, ahead=8 * workers), len(jobs))
    except BrokenExecutor:
        raise InputError(
            "A worker was killed, most likely for lack of memory. Run it again with fewer --workers."
        ) from None


def in_order(
    pool: Executor, work: Callable[[Job], Result], jobs: Iterable[Job], ahead: int
) -> Generator[Result, None, None]:
    """Like `pool.map`, which would take every job at once. Shuts the pool down."""
    pending: deque[Future[Result]] = deque()
    try:
        for job in jobs:
            pending.append(pool.submit(work, job))
            if len(pending) >= ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def shown(label: str, results: Iterable[Result], total: int) -> Iterator[Result]:
    """A bar on a terminal; in a log, a line for each tenth."""
    if not total:
        return
    console = Console(stderr=True)
    with Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=console) as progress:
        for done, result in enumerate(progress.track(results, total, description=label), 1):
            if not console.is_terminal and done % max(total // 10, 25) == 0:
                console.print(f"{label}: {done}/{total}")
            yield result


def _become_worker() -> None:
    # Set before the libraries load: each worker has one core.
    os.environ.update(OMP_NUM_THREADS="1", OPENCV_FOR_THREADS_NUM="1", TOKENIZERS_PARALLELISM="false")
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides.
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A pool's workers would otherwise wait for ever for a parent that was killed."""
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)
