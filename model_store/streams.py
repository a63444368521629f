"""Files as streams of chunks: read, hashed and moved several at a time, in bounded memory."""

import hashlib
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, CancelledError, ThreadPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path
from typing import Self, TypeVar

from vga_common.errors import InputError

CHUNK_BYTES = 2 * 2**20
WORKERS = 4

Chunk = bytes | memoryview
Meter = Callable[[Iterable[Chunk]], Iterator[Chunk]]
T = TypeVar("T")
U = TypeVar("U")


@dataclass(frozen=True)
class Source:
    """A file to store. It need not exist on disk, and `read` may be called more than once."""

    path: str
    size: int
    read: Callable[[], Iterable[Chunk]]

    @classmethod
    def of_file(cls, path: str, file: Path) -> Self:
        size = file.stat().st_size
        return cls(path, size, lambda: read_range(file, 0, size))

    @classmethod
    def of_bytes(cls, path: str, data: bytes) -> Self:
        return cls(path, len(data), lambda: [data])


def read_range(path: Path, start: int, size: int, chunk_bytes: int = CHUNK_BYTES) -> Iterator[bytes]:
    with path.open("rb") as file:
        file.seek(start)
        while size:
            if not (chunk := file.read(min(size, chunk_bytes))):
                raise InputError(f"{path} shrank while it was being read.")
            size -= len(chunk)
            yield chunk


def sha256_of(chunks: Iterable[Chunk]) -> str:
    digest = hashlib.sha256()
    for chunk in chunks:
        digest.update(chunk)
    return digest.hexdigest()


def tapped(chunks: Iterable[Chunk], observe: Callable[[Chunk], object]) -> Iterator[Chunk]:
    """Passes chunks through, and shows each to `observe`, such as a hash's `update`."""
    for chunk in chunks:
        observe(chunk)
        yield chunk


def transfer(title: str, total: int, items: Sequence[T], work: Callable[[T, Meter], U]) -> list[U]:
    """Runs `work` on items in parallel, with a progress bar on a terminal.

    Chunks that pass through the meter move the bar. It also stops them after an error or Ctrl-C.
    """
    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn, TransferSpeedColumn

    console = Console(stderr=True)
    columns = (
        "{task.description}",
        BarColumn(),
        DownloadColumn(),
        TransferSpeedColumn(),
        TimeRemainingColumn(),
    )
    progress = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    bar = progress.add_task(title, total=total)
    stopped = threading.Event()

    def meter(chunks: Iterable[Chunk]) -> Iterator[Chunk]:
        for chunk in chunks:
            if stopped.is_set():
                raise CancelledError
            yield chunk
            progress.advance(bar, len(chunk))

    with progress, ThreadPoolExecutor(WORKERS) as pool:
        try:
            futures = [pool.submit(work, item, meter) for item in items]
            for future in wait(futures, return_when=FIRST_EXCEPTION).done:
                future.result()
            return [future.result() for future in futures]
        finally:
            stopped.set()
            pool.shutdown(cancel_futures=True)
