"""The store: immutable versions, their evaluations, and aliases as append-only logs."""

import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from model_store import blobs
from model_store.backends.base import open_backend
from model_store.formats.checkpoint import modification_times, read_checkpoint
from model_store.gate import GateRefusal, check_promotion
from model_store.names import DEFAULT_ALIAS, check_alias, check_name, is_name, is_version, split_reference
from model_store.records import AliasEntry, Evaluation, Manifest, OwnScore, R, decode, encode, version_of
from vga_common.errors import InputError

_LOG_ENTRY = re.compile(r"([0-9]{6,})\.json")


class RaceLost(InputError):
    """Someone else moved the alias between our reading it and our writing it."""


class Store:
    def __init__(self, url: str | None = None) -> None:
        """`url` is a folder or an s3:// URL. The default is VGA_STORE, or else ~/.local/share/vga/store."""
        self._backend = open_backend(url)
        self.url = self._backend.url

    def add(self, folder: Path, name: str, parent: str | None = None, base: str | None = None) -> Manifest:
        """Stores a whole checkpoint. The same files give the same version again, and repair its copies.

        `parent` overrides the one in the checkpoint's lineage. `base` is used only if neither names one.
        """
        check_name(name)
        before = modification_times(folder)
        checkpoint = read_checkpoint(folder)
        lineage = checkpoint.lineage
        if parent := parent or (None if lineage.parent else base):
            # An alias moves on, so the lineage keeps the version that it means today.
            pinned = self.manifest(parent).reference if "@" in parent and "/" not in parent else parent
            lineage = lineage.model_copy(update={"parent": pinned})
        files = blobs.put(self._backend, name, checkpoint.sources)
        if modification_times(folder) != before:
            raise InputError(f"{folder} changed while it was being added. Add it once it is fully written.")
        manifest = Manifest(
            name=name,
            version=version_of(files),
            family=checkpoint.family,
            files=files,
            lineage=lineage,
            converted_from=checkpoint.converted_from,
        )
        # Written last: until the manifest exists, the version does not.
        self._backend.create(f"{name}/versions/{manifest.version}.json", encode(manifest))
        return self.manifest(manifest.reference)

    def names(self) -> list[str]:
        return [name for name in self._backend.children("") if is_name(name) and self._version_ids(name)]

    def versions(self, name: str) -> list[Manifest]:
        """Oldest first."""
        self._require_model(name)
        manifests = [self.manifest(f"{name}@{version}") for version in self._version_ids(name)]
        return sorted(manifests, key=lambda manifest: manifest.time)

    def aliases(self, name: str) -> dict[str, str]:
        """Each alias with the version that it points to."""
        aliases = filter(is_name, self._backend.children(f"{check_name(name)}/aliases"))
        return {alias: head.version for alias in aliases if (head := self._head(name, alias))}

    def manifest(self, reference: str) -> Manifest:
        name, version = split_reference(reference)
        if not is_version(version):
            if (head := self._head(name, version)) is None:
                self._require_model(name)
                known = ", ".join(self.aliases(name)) or "none yet; `vga models promote` makes one"
                raise InputError(f"{name} has no alias or version {version!r}. Its aliases: {known}.")
            version = head.version
        key = f"{name}/versions/{version}.json"
        if (data := self._backend.read(key)) is None:
            self._require_model(name)
            raise InputError(f"{name} has no version {version}. `vga models list` shows those that it has.")
        manifest = decode(Manifest, data, f"{self.url}/{key}")
        if (manifest.name, manifest.version) != (name, version):
            raise InputError(f"{self.url}/{key} is not valid: it describes {manifest.reference}.")
        return manifest

    def record(self, name: str, version: str, evaluation: Evaluation) -> None:
        log = f"{name}/evals/{self.manifest(f'{name}@{version}').version}"
        step = max(self._steps(log), default=0) + 1
        while not self._backend.create(_entry_key(log, step), encode(evaluation)):
            step += 1
        if evaluation.own:
            self._backend.create(_own_key(log, step), encode(evaluation.own))

    def evaluations(self, name: str, version: str) -> list[Evaluation]:
        """In the order recorded."""
        log = f"{name}/evals/{self.manifest(f'{name}@{version}').version}"

        def read(step: int) -> Evaluation:
            data = self._backend.read(key := _own_key(log, step))
            own = None if data is None else decode(OwnScore, data, f"{self.url}/{key}")
            return self._read_entry(Evaluation, log, step).model_copy(update={"own": own})

        return self._read_log(log, read)

    def history(self, name: str, alias: str = DEFAULT_ALIAS) -> list[AliasEntry]:
        log = _alias_log(name, alias)
        return self._read_log(log, lambda step: self._read_entry(AliasEntry, log, step))

    def promote(
        self, name: str, version: str, alias: str = DEFAULT_ALIAS, force: bool = False
    ) -> AliasEntry | None:
        """Points the alias at a version that passes the gate. None when it points there already."""
        manifest = self.manifest(f"{check_name(name)}@{version}")
        head = self._head(name, alias)
        current = head.version if head else None
        if current == manifest.version:
            return None
        overrode = None
        try:
            current_evaluations = self.evaluations(name, current) if current else []
            check_promotion(
                name, manifest.version, self.evaluations(name, manifest.version), current, current_evaluations
            )
        except GateRefusal as refusal:
            if not force:
                raise
            overrode = refusal.reason
        entry = AliasEntry(
            step=head.step + 1 if head else 1,
            action="promote",
            version=manifest.version,
            previous=current,
            forced=force,
            overrode=overrode,
        )
        return self._move(manifest, alias, entry)

    def rollback(self, name: str, alias: str = DEFAULT_ALIAS) -> AliasEntry:
        """Undoes the latest promotion that still stands, so a second rollback goes further back."""
        self._require_model(name)
        history = self.history(name, alias)
        standing: list[str] = []
        for entry in history:
            if entry.action == "promote":
                standing.append(entry.version)
            else:
                del standing[-1:]
        if len(standing) < 2:
            raise InputError(f"{name}@{alias} has no earlier version to roll back to.")
        head = history[-1]
        entry = AliasEntry(step=head.step + 1, action="rollback", version=standing[-2], previous=head.version)
        return self._move(self.manifest(f"{name}@{entry.version}"), alias, entry)

    def verify(self, reference: str) -> Manifest:
        manifest = self.manifest(reference)
        blobs.verify(self._backend, manifest)
        return manifest

    def pull(self, reference: str, target: Path, *, weights: bool = True, replace: bool = False) -> Manifest:
        """Makes `target` a verified copy of a version. Unless `replace`, it never overwrites other files."""
        manifest = self.manifest(reference)
        files = [file for file in manifest.files if weights or not file.path.endswith(".safetensors")]
        blobs.pull(self._backend, manifest, files, target, replace)
        return manifest

    def _move(self, manifest: Manifest, alias: str, entry: AliasEntry) -> AliasEntry:
        blobs.check_present(self._backend, manifest)
        if not self._backend.create(_entry_key(_alias_log(manifest.name, alias), entry.step), encode(entry)):
            raise RaceLost(
                f"Someone else moved {manifest.name}@{alias} first, so this {entry.action} did nothing. "
                f"See `vga models show {manifest.name}@{alias}`, then try again."
            )
        return entry

    def _require_model(self, name: str) -> None:
        if not self._version_ids(check_name(name)):
            known = ", ".join(self.names()) or "nothing yet"
            raise InputError(f"There is no model {name!r} in the store {self.url}, which holds: {known}.")

    def _version_ids(self, name: str) -> list[str]:
        stems = (child.removesuffix(".json") for child in self._backend.children(f"{name}/versions"))
        return list(filter(is_version, stems))

    def _head(self, name: str, alias: str) -> AliasEntry | None:
        log = _alias_log(name, alias)
        steps = self._steps(log)
        return self._read_entry(AliasEntry, log, steps[-1]) if steps else None

    def _steps(self, log: str) -> list[int]:
        matches = map(_LOG_ENTRY.fullmatch, self._backend.children(log))
        return sorted(int(match[1]) for match in matches if match)

    def _read_log(self, log: str, read: Callable[[int], R]) -> list[R]:
        with ThreadPoolExecutor(16) as pool:
            return list(pool.map(read, self._steps(log)))

    def _read_entry(self, kind: type[R], log: str, step: int) -> R:
        key = _entry_key(log, step)
        return decode(kind, self._backend.read(key) or b"", f"{self.url}/{key}")


def _alias_log(name: str, alias: str) -> str:
    return f"{check_name(name)}/aliases/{check_alias(alias)}"


def _entry_key(log: str, step: int) -> str:
    return f"{log}/{step:06d}.json"


def _own_key(log: str, step: int) -> str:
    return f"{log}/{step:06d}.own.json"
