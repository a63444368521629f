"""What is kept on disk to save work and memory: the cache and the spool."""

import hashlib
import json
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vga_common.outputs import replacing

CACHE = "cache"  # The cache's folder inside a built dataset.


def own_cache(dataset: Path) -> Path | None:
    """The cache of a folder that `vga data build` wrote, or None for any other folder."""
    return dataset / CACHE if (dataset / "screens.jsonl").is_file() else None


def digest(*parts: object) -> str:
    """A cache key. Sorting by it also shuffles, in an order that other items do not affect."""
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


@dataclass(frozen=True)
class Cache:
    """One JSON file for each value, so processes can share it. Users' paid replies are kept this way."""

    folder: Path

    def get(self, key: str) -> Any:
        """Gives None if the value is missing, or was only partly written before a power cut."""
        try:
            return json.loads(self._path(key).read_bytes())
        except (FileNotFoundError, ValueError):
            return None

    def put(self, key: str, value: object) -> None:
        with replacing(self._path(key)) as partial:
            partial.write_text(json.dumps(value, separators=(",", ":")), "utf-8")

    def _path(self, key: str) -> Path:
        return self.folder / key[:2] / f"{key}.json"


class Spool:
    """JSON values parked in a nameless file, so that memory does not grow with the dataset."""

    def __init__(self, folder: Path) -> None:
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115

    def add(self, value: object) -> int:
        """Gives the offset that `get` takes."""
        offset = self._file.seek(0, os.SEEK_END)
        self._file.write(json.dumps(value).encode() + b"\n")
        return offset

    def get(self, offset: int) -> Any:
        self._file.seek(offset)
        return json.loads(self._file.readline())

    def close(self) -> None:
        self._file.close()
