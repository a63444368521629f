"""Turns a user's name for a model into files that can be loaded, and the version of those files."""

import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from model_store import disk
from model_store.backends.base import user_folder
from model_store.formats.checkpoint import fingerprint, is_adapter
from model_store.names import VERSION_DIGITS, check_name
from model_store.records import Evaluation, Manifest
from model_store.store import Store
from vga_common.errors import InputError


@dataclass(frozen=True)
class ResolvedModel:
    name: str
    version: str
    source: str
    """What to hand to a loader: a folder, or a Hugging Face id whose revision is `version`."""
    folder: Path
    """Holds the config, tokenizer, processor and chat template, and the weights if they were asked for."""
    evaluations: tuple[Evaluation, ...] = ()


def resolve(model: str, store_url: str | None = None, weights: bool = True) -> ResolvedModel:
    """`model` is a checkpoint's or an adapter's folder, `NAME@ALIAS`, `NAME@VERSION` or a Hugging Face id."""
    if not model:
        raise InputError("The model is empty. Give a folder, NAME@ALIAS, NAME@VERSION or a Hugging Face id.")
    path = Path(model).expanduser()
    if path.is_dir():
        return _from_folder(path.resolve(), store_url, weights)
    if path.exists() or model.startswith(("/", ".", "~")) or model.count("/") > 1:
        raise InputError(f"There is no model folder at {model}.")
    if "@" in model:
        return _from_store(model, store_url, weights)
    from model_store.hub import snapshot

    folder = snapshot(model, weights)
    return ResolvedModel(model, folder.name, model, folder)


def add_model(store: Store, folder: Path, name: str, parent: str | None = None) -> Manifest:
    """Like `Store.add`, but it also takes an adapter, which it first merges into its base."""
    if not is_adapter(folder):
        return store.add(folder, name, parent)
    from model_store.formats.adapter import base_of

    check_name(name)  # A bad name should not cost a merge.
    return store.add(resolve(str(folder.resolve()), store.url).folder, name, parent, base_of(folder))


def _from_folder(folder: Path, store_url: str | None, weights: bool) -> ResolvedModel:
    if is_adapter(folder):
        return _from_adapter(folder, store_url, weights)
    return ResolvedModel(folder.name, fingerprint(folder, weights)[:VERSION_DIGITS], str(folder), folder)


def _from_adapter(folder: Path, store_url: str | None, weights: bool) -> ResolvedModel:
    """Merges it into its base in the cache, once. If no weights are wanted, the base's configs will do."""
    from model_store.formats import adapter, derive

    base = resolve(adapter.base_of(folder), store_url, weights)
    version = adapter.fingerprint(folder, base.version)[:VERSION_DIGITS]
    merged = user_folder() / "merged" / version
    if weights and not derive.is_whole(base.folder, folder, merged):
        if merged.exists():
            # Another process may be clearing the same damaged copy away.
            with disk.scratch(merged.parent) as trash, suppress(FileNotFoundError):
                merged.rename(trash / "damaged")
        print(f"Merging {folder.name} into {base.name}, once.", file=sys.stderr)
        adapter.merge(base.folder, folder, merged)
    return ResolvedModel(folder.name, version, str(merged), merged if weights else base.folder)


def _from_store(reference: str, store_url: str | None, weights: bool) -> ResolvedModel:
    store = Store(store_url)
    # The alias is read once, so a promotion during the pull cannot mix two versions.
    manifest = store.manifest(reference)
    name, version = manifest.name, manifest.version
    folder = user_folder() / "models" / name / (version if weights else f"{version}-config")
    store.pull(manifest.reference, folder, weights=weights, replace=True)
    return ResolvedModel(name, version, str(folder), folder, tuple(store.evaluations(name, version)))
