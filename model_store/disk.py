"""Local files that survive a crash: written out of sight, synced, then given their name."""

import errno
import fcntl
import os
import shutil
import socket
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from model_store.streams import Chunk


def write_synced(path: Path, chunks: Iterable[Chunk]) -> None:
    with path.open("xb") as file:
        for chunk in chunks:
            start = file.tell()
            file.write(chunk)
            if hasattr(os, "posix_fadvise"):
                # Starts the write to disk now, so that it overlaps with hashing instead of following it.
                os.posix_fadvise(file.fileno(), start, len(chunk), os.POSIX_FADV_DONTNEED)
        file.flush()
        os.fsync(file.fileno())


def sync_folder(folder: Path) -> None:
    """Makes the names in a folder durable, which syncing their files does not."""
    with _opened(folder) as descriptor:
        os.fsync(descriptor)


def make_folders(folder: Path) -> None:
    if not folder.is_dir():
        make_folders(folder.parent)
        folder.mkdir(exist_ok=True)
        sync_folder(folder.parent)


@contextmanager
def scratch(parent: Path) -> Iterator[Path]:
    """A hidden folder in `parent`, removed afterwards. Also removes those that killed processes left.

    A folder in use is locked. Locks may not work across a network, so each host removes only its own folders.
    """
    prefix = f".vga-partial-{zlib.crc32(socket.gethostname().encode()):08x}-"
    try:
        with ExitStack() as stack:
            make_folders(parent)
            for other in parent.glob(f"{prefix}*"):
                with suppress(OSError), _locked(other, fcntl.LOCK_NB):
                    _remove(other)
            folder = None
            # Another sweep can take a new folder in the moment before it is locked.
            while folder is None or not folder.exists():
                folder = Path(tempfile.mkdtemp(prefix=prefix, dir=parent))
                with suppress(FileNotFoundError):
                    stack.enter_context(_locked(folder))
            stack.callback(_remove, folder)
            yield folder
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise OSError(
            f"The disk is full or over a limit at {parent} ({error.strerror}). Free some space and try again."
        ) from error


def _remove(folder: Path) -> None:
    """The file that makes a folder look like a checkpoint goes first, in case we are killed on the way."""
    with suppress(OSError):
        for config in folder.rglob("config.json"):
            config.unlink()
    shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _opened(folder: Path) -> Iterator[int]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


@contextmanager
def _locked(folder: Path, flags: int = 0) -> Iterator[None]:
    with _opened(folder) as descriptor:
        fcntl.flock(descriptor, fcntl.LOCK_EX | flags)
        yield
