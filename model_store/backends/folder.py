"""A store in a folder. Written on the standard library because obstore's local store never syncs."""

import os
from collections.abc import Iterator
from pathlib import Path

from model_store.disk import make_folders, scratch, sync_folder, write_synced
from model_store.streams import Chunk, Hashed, Meter, Source, read_range, sha256_of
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
        try:
            return (self._root / key).stat().st_size
        except FileNotFoundError:
            return None

    def read(self, key: str) -> bytes | None:
        try:
            return (self._root / key).read_bytes()
        except FileNotFoundError:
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
        chunks = Hashed(meter(source.read()))
        with scratch(self._root) as partial:
            write_synced(partial / "blob", chunks)
            make_folders(folder)
            blob = folder / chunks.sha256
            if not blob.exists() or sha256_of(read_range(blob, 0, blob.stat().st_size)) != chunks.sha256:
                (partial / "blob").replace(blob)
            sync_folder(folder)
        return chunks.sha256
