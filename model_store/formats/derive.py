"""A copy of a checkpoint with some tensors changed. Their names stay, so whatever loaded it still does."""

from collections.abc import Mapping
from pathlib import Path

from model_store.disk import scratch, sync_folder, write_synced
from model_store.formats.checkpoint import LINEAGE, small_files
from model_store.formats.tensors import Tensor
from model_store.formats.weights import INDEX_FILE, all_tensors, read_shards, rewritten
from model_store.streams import Source
from vga_common.errors import InputError

NOTES = (LINEAGE, "README.md")
"""The files that describe a model, and so are never copied from its base."""

_WRAPPERS = ("base_model", "model", "vision_model")


def layout_free(name: str) -> str:
    """A tensor's name without the wrappers that differ between the file, transformers and PEFT."""
    parts = [part for part in name.split(".") if part not in _WRAPPERS]
    return ".".join(parts).replace("language_model.lm_head", "lm_head")


def derive(base: Path, changed: Mapping[str, Tensor], notes: Path, out: Path) -> None:
    """Writes the copy to `out`. `changed` is keyed by `layout_free` names; `notes` holds the `NOTES`."""
    sources = _sources(base, changed, notes)
    with scratch(out.parent) as partial:
        (folder := partial / "checkpoint").mkdir()
        for source in sources:
            write_synced(folder / source.path, source.read())
        sync_folder(folder)
        try:
            folder.rename(out)
        except OSError:
            if not (out / "config.json").is_file():
                raise
        sync_folder(out.parent)


def is_whole(base: Path, notes: Path, out: Path) -> bool:
    """Whether `out` has every file that `derive` writes, at its size. Changing a tensor keeps its size."""
    try:
        return all((out / file.path).stat().st_size == file.size for file in _sources(base, {}, notes))
    except (FileNotFoundError, NotADirectoryError):
        return False


def _sources(base: Path, changed: Mapping[str, Tensor], notes: Path) -> list[Source]:
    shards = read_shards(base)
    if unknown := changed.keys() - set(map(layout_free, all_tensors(shards))):
        raise InputError(f"{base} has no tensor that matches {min(unknown)}.")
    weights = {
        file: {name: changed.get(layout_free(name), tensor) for name, tensor in shard.items()}
        for file, shard in shards.items()
    }
    paths = [path for path in small_files(base) if path.name not in (*NOTES, INDEX_FILE)]
    paths += [notes / name for name in NOTES if (notes / name).is_file()]
    return [*(Source.of_file(path.name, path) for path in paths), *rewritten(weights)]
