"""Decides whether a folder is a loadable checkpoint, and which files make up its version."""

import codecs
import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from model_store.formats import llava_names
from model_store.formats.weights import INDEX_FILE, Shards, all_tensors, check_fit, read_shards, rewritten
from model_store.names import check_path
from model_store.records import Lineage, json_object, validate
from model_store.streams import Source
from screens.prompt.families import family_name, load_family
from vga_common.errors import InputError

MAX_JSON_BYTES = 128 * 2**20
LINEAGE = "lineage.json"
ADAPTER_CONFIG = "adapter_config.json"
ADAPTER_WEIGHTS = "adapter_model.safetensors"

_KEPT_SUFFIXES = (".json", ".jinja", ".txt", ".model", ".md")
_KEPT_NAMES = ("LICENSE", "NOTICE")
_CONFIGS = (
    "tokenizer_config.json",
    "processor_config.json",
    "preprocessor_config.json",
    "chat_template.json",
)
# The JSON files that a loader parses. They are checked here, and the others are only carried along.
_PARSED = (
    *_CONFIGS,
    "config.json",
    "generation_config.json",
    "tokenizer.json",
    "special_tokens_map.json",
    "added_tokens.json",
    INDEX_FILE,
    LINEAGE,
)
_SAMPLE_BYTES = 4096


@dataclass(frozen=True)
class Checkpoint:
    family: str
    sources: list[Source]
    lineage: Lineage
    converted_from: str | None


def read_checkpoint(folder: Path) -> Checkpoint:
    if is_adapter(folder):
        raise InputError(f"{folder} is an adapter, not a whole checkpoint. `vga models add` merges it.")
    config = _read_config(folder)
    is_original = llava_names.is_original(config)
    files = {path.name: _source(path) for path in small_files(folder)}
    documents = {name: _document(files[name], folder) for name in _PARSED if name in files}
    shards = read_shards(folder)
    changed: Shards | None = None
    converted_from = None
    if is_original:
        from model_store.formats.llava_import import convert

        converted_from = config["model_type"]
        changed, files = convert(folder, shards, files, documents)
        documents = {name: _document(files[name], folder) for name in _PARSED if name in files}
        config = documents["config.json"]
    elif config.get("model_type") == "llava_next" and (changed := llava_names.for_vllm(shards)):
        converted_from = "transformers 5 tensor names"
    family = family_name(config)
    check_fit(_with_decoder_named(changed or shards), config, folder)
    _check_processor(files, documents, folder)
    if not is_original:
        load_family(folder)  # This refuses a config that lacks the image geometry.
    if changed:
        files.pop(INDEX_FILE, None)
    weights = rewritten(changed) if changed else [Source.of_file(name, folder / name) for name in shards]
    sources = sorted([*files.values(), *weights], key=lambda source: check_path(source.path))
    lineage = validate(Lineage, documents.get(LINEAGE, {}), str(folder / LINEAGE))
    return Checkpoint(family, sources, lineage, converted_from)


def _with_decoder_named(shards: Shards) -> Shards:
    """Qwen2.5-VL's files call the language model just `model`."""
    return {
        file: {re.sub(r"^model\.(?=layers\.)", "language_model.", name): one for name, one in shard.items()}
        for file, shard in shards.items()
    }


def is_adapter(folder: Path) -> bool:
    return (folder / ADAPTER_CONFIG).exists()


def modification_times(folder: Path) -> dict[str, int]:
    _read_config(folder)
    return {
        path.name: path.stat().st_mtime_ns for path in [*small_files(folder), *folder.glob("*.safetensors")]
    }


def fingerprint(folder: Path, need_weights: bool) -> str:
    """A hash of the configs and the start of every tensor: quick, and the same for a copy of the folder."""
    if llava_names.is_original(_read_config(folder)):
        raise InputError(
            f"{folder} is in the original LLaVA layout, which no engine loads. `vga models add` converts it."
        )
    digest = hashlib.sha256()
    for path in small_files(folder):
        if path.name in _PARSED or path.suffix == ".jinja":
            digest.update(path.name.encode() + path.read_bytes())
    if need_weights or any(folder.glob("*.safetensors")):
        for name, tensor in all_tensors(read_shards(folder)).items():
            digest.update(f"{name} {tensor.dtype} {tensor.shape}".encode())
            digest.update(next(iter(tensor.read(_SAMPLE_BYTES)), b""))
    return digest.hexdigest()


def _read_config(folder: Path) -> dict[str, Any]:
    if not folder.is_dir():
        raise InputError(f"There is no model folder at {folder}.")
    if not (folder / "config.json").is_file():
        raise InputError(f"{folder} has no config.json, so it is not a checkpoint.")
    return _document(_source(folder / "config.json"), folder)


def small_files(folder: Path) -> list[Path]:
    """Leaves out code, pickles, optimiser states, hidden files and subfolders."""
    return sorted(
        path
        for path in folder.iterdir()
        if (path.suffix in _KEPT_SUFFIXES or path.name in _KEPT_NAMES)
        and not path.name.startswith(".")
        and path.is_file()
    )


def _source(path: Path) -> Source:
    source = Source.of_file(path.name, path)
    if path.name not in _PARSED and path.suffix != ".jinja":
        return source
    if source.size > MAX_JSON_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_JSON_BYTES >> 20} MiB for a configuration file.")
    # An editor may have added a byte order mark, which transformers refuses.
    return Source.of_bytes(path.name, path.read_bytes().removeprefix(codecs.BOM_UTF8))


def _document(source: Source, folder: Path) -> dict[str, Any]:
    return json_object(b"".join(source.read()), str(folder / source.path))


def _check_processor(
    files: Mapping[str, Source], documents: Mapping[str, dict[str, Any]], folder: Path
) -> None:
    configs = [documents.get(name, {}) for name in _CONFIGS]
    present = {
        "tokenizer.json": "model" in documents.get("tokenizer.json", {}),
        "image processor": "preprocessor_config.json" in files
        or any("image_processor" in c for c in configs),
        "chat template": "chat_template.jinja" in files or any(c.get("chat_template") for c in configs),
    }
    if missing := [part for part, found in present.items() if not found]:
        raise InputError(
            f"{folder} has no {' and no '.join(missing)}. Save the processor beside the weights, "
            "with processor.save_pretrained()."
        )
