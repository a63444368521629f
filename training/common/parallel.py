"""Runs many small jobs on processes or threads, in order, with a progress bar.

joblib would not do: it runs ahead of a slow consumer without limit, and its workers outlive a killed parent.
"""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor
from contextlib import closing, contextmanager, nullcontext
from itertools import count
from typing import TypeVar

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from vga_common.errors import InputError

Result = TypeVar("Result")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def on_cores(label: str, jobs: Sequence[Callable[[], Result]], workers: int) -> Iterator[Result]:
    """With one worker, the jobs run in this process. With more, they must be picklable."""
    workers = min(workers, len(jobs) // 4)  # Starting a worker costs about as much as reading four screens.
    results = (job() for job in jobs)
    if workers > 1:
        # Workers are spawned, because ONNX Runtime hangs in a forked process.
        pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _become_worker)
        results = in_order(pool, jobs, ahead=8 * workers)
    try:
        with closing(results), progress(label, len(jobs)) as advance:
            for result in results:
                advance()
                yield result
    except BrokenExecutor:
        raise InputError(
            "A worker was killed, most likely for lack of memory. Run it again with fewer --workers."
        ) from None


def in_order(pool: Executor, jobs: Iterable[Callable[[], Result]], ahead: int) -> Generator[Result]:
    """Like `pool.map`, but with at most `ahead` jobs in flight, which bounds memory. Shuts the pool down."""
    pending: deque[Future[Result]] = deque()
    try:
        for job in jobs:
            pending.append(pool.submit(job))
            if len(pending) >= ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def progress(label: str, total: int, done: int = 0) -> Iterator[Callable[[], None]]:
    """Gives a function to call after each item. A terminal gets a bar, and a log a line for each tenth."""
    console = Console(stderr=True)
    bar = Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=console)
    task, finished = bar.add_task(label, total=total, completed=done), count(done + 1)

    def advance() -> None:
        bar.advance(task)
        if (number := next(finished)) % max(total // 10, 25) == 0 and not console.is_terminal:
            console.print(f"{label}: {number}/{total}")

    with bar if total else nullcontext():
        yield advance


def _become_worker() -> None:
    # Each worker has one core. The libraries read these variables as they load.
    os.environ.update(OMP_NUM_THREADS="1", OPENCV_FOR_THREADS_NUM="1", TOKENIZERS_PARALLELISM="false")
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # On Ctrl-C, the parent shuts the pool down.
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A pool's workers would otherwise wait for ever for a parent that was killed."""
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)
