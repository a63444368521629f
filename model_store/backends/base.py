"""What the store asks of a place that holds bytes, and the choice of place from a URL."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

from model_store.streams import Chunk, Meter, Source
from vga_common.errors import InputError


class Backend(Protocol):
    """Keys are relative paths. A write is durable once it returns, and is never seen half done."""

    url: str

    def children(self, prefix: str) -> list[str]:
        """The names one level below a prefix, sorted."""

    def size(self, key: str) -> int | None:
        """None when there is no such key."""

    def read(self, key: str) -> bytes | None:
        """A small object, or None when there is no such key."""

    def stream(self, key: str, size: int) -> Iterator[Chunk]:
        """A large object, whose size the caller has checked."""

    def create(self, key: str, data: bytes) -> bool:
        """Writes unless the key exists. Of any number of racing writers, exactly one gets True."""

    def put_blob(self, prefix: str, source: Source, meter: Meter) -> str:
        """Leaves a sound copy of the source at `prefix/<sha256>`, and returns the hash."""


def open_backend(url: str | None) -> Backend:
    url = url or os.environ.get("VGA_STORE") or str(user_folder("XDG_DATA_HOME", ".local/share") / "store")
    if url.startswith("s3://"):
        from model_store.backends.s3 import S3Backend

        return S3Backend(url)
    if "://" in url:
        raise InputError(f"The store must be a folder or an s3:// URL, not {url.partition('://')[0]}://.")
    from model_store.backends.folder import FolderBackend

    return FolderBackend(Path(url).expanduser().absolute())


def user_folder(variable: str = "XDG_CACHE_HOME", fallback: str = ".cache") -> Path:
    """Our folder in one of the user's XDG directories, by default the cache."""
    return Path(os.environ.get(variable) or Path.home() / fallback) / "vga"
