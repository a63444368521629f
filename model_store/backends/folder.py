"""A store in a folder. Written on the standard library because obstore's local store never syncs."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from model_store.disk import make_folders, scratch, sync_folder, write_synced
from model_store.streams import Chunk, Meter, Source, read_range, sha256_of, tapped
from vga_common.errors import InputError


class FolderBackend:
    def __init__(self, root: Path) -> None:
        if root.exists() and not root.is_dir():
            raise InputError(f"The store {root} is a file, not a folder.")
        self.url = str(root)
        self._root = root

    def children(self, prefix: str) -> list[str]:
        try:
            return sorted(path.name for path in (self._root / prefix).iterdir())
        except (FileNotFoundError, NotADirectoryError):
            return []

    def size(self, key: str) -> int | None:
        with suppress(FileNotFoundError):
            return (self._root / key).stat().st_size
        return None

    def read(self, key: str) -> bytes | None:
        with suppress(FileNotFoundError):
            return (self._root / key).read_bytes()
        return None

    def stream(self, key: str, size: int) -> Iterator[Chunk]:
        return read_range(self._root / key, 0, size)

    def create(self, key: str, data: bytes) -> bool:
        path = self._root / key
        with scratch(self._root) as partial:
            write_synced(partial / "record", [data])
            make_folders(path.parent)
            try:
                # Unlike a rename, a link fails when the name is taken.
                os.link(partial / "record", path)
            except FileExistsError:
                return False
            sync_folder(path.parent)
        return True

    def put_blob(self, prefix: str, source: Source, meter: Meter) -> str:
        folder = self._root / prefix
        digest = hashlib.sha256()
        with scratch(self._root) as partial:
            write_synced(partial / "blob", tapped(meter(source.read()), digest.update))
            make_folders(folder)
            blob = folder / digest.hexdigest()
            if not blob.exists() or sha256_of(read_range(blob, 0, blob.stat().st_size)) != blob.name:
                (partial / "blob").replace(blob)
            sync_folder(folder)
        return blob.name
