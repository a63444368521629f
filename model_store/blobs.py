"""A version's files, on their way into the store and out of it. Every byte that leaves is checked."""

import errno
import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from model_store.backends.base import Backend
from model_store.disk import scratch, sync_folder, write_synced
from model_store.records import FileEntry, Manifest
from model_store.streams import Chunk, Meter, Source, read_range, sha256_of, tapped, transfer
from vga_common.errors import InputError


class Damaged(InputError):
    def __init__(self, backend: Backend, manifest: Manifest, faults: dict[str, str]) -> None:
        found = "; ".join(f"{path} {fault}" for path, fault in faults.items())
        super().__init__(
            f"{manifest.reference} is damaged in {backend.url}: {found}. "
            "Adding the original checkpoint again repairs it.",
            code="damaged_model",
        )
        self.faults = faults


def put(backend: Backend, name: str, sources: Sequence[Source]) -> tuple[FileEntry, ...]:
    def one(source: Source, meter: Meter) -> FileEntry:
        sha256 = backend.put_blob(f"{name}/blobs", source, meter)
        return FileEntry(path=source.path, sha256=sha256, size=source.size)

    return tuple(transfer(f"Adding {name}", sum(source.size for source in sources), sources, one))


def check_present(backend: Backend, manifest: Manifest) -> None:
    """Checks only the files' sizes, so that moving an alias stays instant."""
    found = {file.path: _size_fault(backend, manifest, file) for file in manifest.files}
    if faults := {path: fault for path, fault in found.items() if fault}:
        raise Damaged(backend, manifest, faults)


def verify(backend: Backend, manifest: Manifest) -> None:
    def one(file: FileEntry, meter: Meter) -> dict[str, str]:
        try:
            for _ in meter(_checked(backend, manifest, file)):
                pass
        except Damaged as damage:
            return damage.faults
        return {}

    results = transfer(f"Verifying {manifest.reference}", manifest.size, manifest.files, one)
    if faults := {path: fault for result in results for path, fault in result.items()}:
        raise Damaged(backend, manifest, faults)


def pull(
    backend: Backend, manifest: Manifest, files: Sequence[FileEntry], target: Path, replace: bool
) -> None:
    target = target.resolve()
    occupied = target.exists() and (not target.is_dir() or any(target.iterdir()))
    if occupied and _holds(target, files):
        return
    refusal = InputError(f"{target} already exists, and is not a sound copy of {manifest.reference}.")
    if occupied and not replace:
        raise refusal
    if target.is_mount() or target == Path.cwd():
        raise InputError(
            f"{target} is a mount point or the working directory, so it cannot be replaced in one step. "
            f"Pull into a folder inside it, such as {target / manifest.name}."
        )
    with scratch(target.parent) as partial:
        if occupied:
            target.rename(partial / "replaced")
        _download(backend, manifest, files, partial / "files")
        try:
            (partial / "files").rename(target)
        except OSError as error:
            if error.errno not in (errno.ENOTEMPTY, errno.EEXIST):
                raise
            # Another pull got there first, as when a gateway and an engine start together.
            if not _holds(target, files):
                raise refusal from error
        sync_folder(target.parent)


def _download(backend: Backend, manifest: Manifest, files: Sequence[FileEntry], folder: Path) -> None:
    def one(file: FileEntry, meter: Meter) -> None:
        write_synced(folder / file.path, meter(_checked(backend, manifest, file)))

    folder.mkdir()
    rest = [file for file in files if file.path != "config.json"]
    transfer(f"Pulling {manifest.reference}", sum(file.size for file in rest), rest, one)
    # Nothing loads without its config, so what a killed pull leaves behind cannot pass for a model.
    for file in set(files).difference(rest):
        one(file, iter)
    sync_folder(folder)


def _holds(folder: Path, files: Sequence[FileEntry]) -> bool:
    """Whether the folder has exactly these files."""

    def one(file: FileEntry, meter: Meter) -> bool:
        return sha256_of(meter(read_range(folder / file.path, 0, file.size))) == file.sha256

    expected = {folder / file.path: file.size for file in files}
    if not folder.is_dir() or {path: path.lstat().st_size for path in folder.iterdir()} != expected:
        return False
    return all(transfer("Verifying the local copy", sum(expected.values()), files, one))


def _checked(backend: Backend, manifest: Manifest, file: FileEntry) -> Iterator[Chunk]:
    if fault := _size_fault(backend, manifest, file):
        raise Damaged(backend, manifest, {file.path: fault})
    digest = hashlib.sha256()
    yield from tapped(backend.stream(_key(manifest, file), file.size), digest.update)
    if digest.hexdigest() != file.sha256:
        raise Damaged(backend, manifest, {file.path: "does not match its SHA-256"})


def _size_fault(backend: Backend, manifest: Manifest, file: FileEntry) -> str | None:
    size = backend.size(_key(manifest, file))
    if size is None:
        return "is missing"
    return None if size == file.size else f"has {size} bytes instead of {file.size}"


def _key(manifest: Manifest, file: FileEntry) -> str:
    return f"{manifest.name}/blobs/{file.sha256}"
