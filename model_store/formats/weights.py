"""A checkpoint's weights: which files hold them, whether they fit its config, and renaming them."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from model_store.formats.tensors import Tensor, read_tensors, tensor_file
from model_store.records import json_object
from model_store.streams import Source
from vga_common.errors import InputError

SINGLE_FILE = "model.safetensors"
INDEX_FILE = "model.safetensors.index.json"

# Tensors by name, for each file by name.
Shards = Mapping[str, Mapping[str, Tensor]]

_PICKLES = (".bin", ".pt", ".pth", ".ckpt", ".pkl")
_TEXT_LAYER = re.compile(r"(?:text_model|language_model)\.(?:model\.)?layers\.([0-9]{1,6})\.")


def weight_files(folder: Path) -> dict[str, set[str]]:
    """The files that a loader would open, each with the tensors that the index expects in it."""
    present = {path.name for path in folder.iterdir() if path.is_file()}
    if INDEX_FILE not in present:
        if SINGLE_FILE in present:
            return {SINGLE_FILE: set()}
        if any(name.startswith("model-") and name.endswith(".safetensors") for name in present):
            raise InputError(f"{folder} has shards of weights, but no {INDEX_FILE}.")
        if pickles := sorted(name for name in present if name.endswith(_PICKLES)):
            raise InputError(
                f"{folder} has no {SINGLE_FILE}. Pickles such as {pickles[0]} can run code when loaded, "
                "and are never taken: save the model as safetensors."
            )
        raise InputError(f"{folder} has no weights: neither {SINGLE_FILE} nor {INDEX_FILE}.")
    index = folder / INDEX_FILE
    weight_map = json_object(index.read_bytes(), str(index)).get("weight_map")
    if not isinstance(weight_map, dict) or not weight_map:
        raise InputError(f"{index} has no weight_map.")
    files: dict[str, set[str]] = {}
    for tensor, name in weight_map.items():
        if not isinstance(name, str) or name not in present or not name.endswith(".safetensors"):
            raise InputError(f"{index} names {name!r}, which is not a safetensors file in that folder.")
        files.setdefault(name, set()).add(tensor)
    if SINGLE_FILE in present and SINGLE_FILE not in files:
        raise InputError(
            f"{folder} has both {SINGLE_FILE} and shards. Remove whichever is left from an old save."
        )
    return dict(sorted(files.items()))


def read_shards(folder: Path) -> Shards:
    shards = {}
    for name, expected in weight_files(folder).items():
        shards[name] = read_tensors(folder / name)
        if missing := expected - shards[name].keys():
            raise InputError(f"{folder / name} lacks {min(missing)}, which {INDEX_FILE} places in it.")
    return shards


def all_tensors(shards: Shards) -> dict[str, Tensor]:
    return {name: tensor for shard in shards.values() for name, tensor in shard.items()}


def check_fit(shards: Shards, config: dict[str, Any], folder: Path) -> None:
    """Catches another model's weights, an adapter, and the empty tensors of an ungathered ZeRO-3 save."""
    tensors = all_tensors(shards)
    if empty := [name for name, tensor in tensors.items() if not tensor.size]:
        raise InputError(f"{folder} has an empty tensor, {empty[0]}. Gather sharded weights before saving.")
    embeddings = [tensor.shape for name, tensor in tensors.items() if name.endswith("embed_tokens.weight")]
    if not embeddings:
        raise InputError(
            f"The weights in {folder} have no embed_tokens.weight, so they are not a whole model."
        )
    if not any("vision" in name or "visual" in name for name in tensors):
        raise InputError(f"The weights in {folder} have no vision tower.")
    text = config.get("text_config")
    if not isinstance(text, dict):
        return
    layers = {match[1] for name in tensors if (match := _TEXT_LAYER.search(name))}
    found = dict(
        zip(("vocab_size", "hidden_size"), embeddings[0], strict=False), num_hidden_layers=len(layers)
    )
    for key, value in found.items():
        if text.get(key, value) != value:
            raise InputError(
                f"config.json in {folder} has {key} {text[key]!r}, but its weights have {value}."
            )


def rewritten(shards: Shards) -> list[Source]:
    """Files for tensors that were renamed or changed, with an index when there are several."""
    if len(shards) == 1:
        return [tensor_file(SINGLE_FILE, all_tensors(shards))]
    index = {
        "metadata": {"total_size": sum(tensor.size for tensor in all_tensors(shards).values())},
        "weight_map": {tensor: name for name, shard in shards.items() for tensor in shard},
    }
    files = [tensor_file(name, shard) for name, shard in shards.items()]
    return [*files, Source.of_bytes(INDEX_FILE, json.dumps(index, indent=2).encode())]
