"""What the builder keeps on disk: the cache and the spool."""

import hashlib
import json
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vga_common.outputs import replacing


def digest(*parts: object) -> str:
    """A key, and a shuffle that does not depend on what else is being shuffled."""
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


@dataclass(frozen=True)
class Cache:
    """JSON values, a file each, so that any number of processes can share it."""

    folder: Path

    def get(self, key: str) -> Any:
        """None when it is missing, or was torn by a power cut."""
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
        """The ticket to get it back with."""
        ticket = self._file.seek(0, os.SEEK_END)
        self._file.write(json.dumps(value).encode() + b"\n")
        return ticket

    def get(self, ticket: int) -> Any:
        self._file.seek(ticket)
        return json.loads(self._file.readline())

    def close(self) -> None:
        self._file.close()
