"""Writing a command's files without losing any of the user's.

A file that the user named may be replaced, unless it is an input. A file whose name the command chose may be
replaced only if the same command wrote it, and nobody has changed it since.
"""

import hashlib
import os
import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from vga_common.errors import InputError

STAMPS = ".vga-outputs"
"""The hidden folder in which an output folder keeps who wrote each file, and its hash."""


def check_output(path: Path, inputs: Iterable[Path | None]) -> None:
    """Checks an output that the user named. Call it before the work, and then write with `replacing`."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give the name of a file.")
    _refuse_inputs([path], inputs)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A path to write, with the same suffix. It takes the place of `path` only when it is whole."""
    if path.exists() and not path.is_file():  # A pipe or a device has nothing to lose.
        yield path
        return
    target = path.resolve()
    with _beside(target, path.suffix) as partial:
        yield partial
        _rename(partial, target)


class OutputFolder:
    """The files that a command writes into a folder, under names of its own choosing."""

    def __init__(
        self,
        path: Path,
        command: str,
        names: Iterable[str],
        inputs: Iterable[Path | None] = (),
        recognize: Callable[[Path], bool] = lambda _: False,
    ) -> None:
        """Raises, before writing anything, if one of `names` is taken. A name may be a whole folder.

        `recognize` knows the command's files by their content. It is asked about those with no stamp, which
        an earlier release or a copy leaves. It may fail on a file of another form.
        """
        # `new/..` would hide the files that are there until the command has made `new`.
        self.path = path = path.resolve() if ".." in path.parts else path
        self._command = command
        self._recognized: dict[str, str] = {}
        names = list(names)
        _refuse_inputs([path / name for name in names], inputs)
        for name in names:
            if (path / name).exists() and not self._stamp(name).exists():
                with suppress(OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
                    if recognize(path / name):
                        self._recognized[name] = self._mark(path / name)
            self._require_ours(name)

    @contextmanager
    def writing(self, name: str) -> Iterator[Path]:
        """Like `replacing`. The file is checked again, since the user may have edited it during the work."""
        # Stamp these first: `recognize` looks at the neighbouring files, which are about to change.
        while self._recognized:
            self._write_stamp(*self._recognized.popitem())
        target = self.path / name
        with _beside(target, target.suffix) as partial:
            yield partial
            old, new = self._require_ours(name), self._mark(partial)
            # A kill may leave either file, so the stamp holds both until the new one is in place.
            self._write_stamp(name, old, new)
            _rename(partial, target)
            self._write_stamp(name, new)

    def _require_ours(self, name: str) -> str:
        """Raises unless the name is free or the file is ours. Returns the file's mark, if it exists."""
        path, stamp = self.path / name, self._stamp(name)
        if not os.path.lexists(path):
            return ""
        known = stamp.read_text("utf-8").splitlines() if stamp.exists() else []
        known += [self._recognized[name]] if name in self._recognized else []
        if known and not path.is_symlink() and (mark := self._mark(path)) in known:
            return mark
        raise InputError(
            f"{path} would be replaced, but `{self._command}` did not write it, or it has been changed "
            "since. Move it away, or give another --out."
        )

    def _mark(self, path: Path) -> str:
        digest = hashlib.sha256()
        for file in _files(path):
            digest.update(os.fsencode(file.relative_to(path)) + b"\0")
            with file.open("rb") as opened:
                digest.update(hashlib.file_digest(opened, "sha256").digest())
        return f"{digest.hexdigest()} {self._command}"

    def _stamp(self, name: str) -> Path:
        return self.path / STAMPS / f"{name}.stamp"

    def _write_stamp(self, name: str, *marks: str) -> None:
        with replacing(self._stamp(name)) as partial:
            partial.write_text("".join(f"{mark}\n" for mark in marks if mark), "utf-8")


def _refuse_inputs(outputs: Iterable[Path], inputs: Iterable[Path | None]) -> None:
    """Refuses an output that is also an input. Inodes see through links, `..` and differences of case."""
    # Resolved first, because `new/../a` names nothing until the command has made `new`.
    taken = {_inode(file): output for output in outputs for file in _files(output.resolve())}
    for source in inputs if taken else ():
        if source and source.is_file() and (output := taken.get(_inode(source))):
            raise InputError(f"Writing {output} would overwrite the input {source}. Write somewhere else.")


def _inode(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


def _files(path: Path) -> list[Path]:
    return [file for file in (sorted(path.rglob("*")) if path.is_dir() else [path]) if file.is_file()]


@contextmanager
def _beside(path: Path, suffix: str) -> Iterator[Path]:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".partial-{uuid.uuid4().hex}{suffix}")
    try:
        yield partial
    finally:
        if partial.is_dir():
            shutil.rmtree(partial)
        partial.unlink(missing_ok=True)


def _rename(partial: Path, target: Path) -> None:
    """A rename, unlike a write in place, leaves the old file's other hard links as they were."""
    with suppress(FileNotFoundError):
        shutil.copymode(target, partial)
    if target.is_dir():
        with _beside(target, "") as old:
            target.rename(old)
            partial.rename(target)
    else:
        partial.replace(target)
