"""A LoRA adapter in PEFT's format, merged into its base without torch."""

import hashlib
import math
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field, FiniteFloat, PositiveInt

from model_store.formats.checkpoint import ADAPTER_CONFIG, ADAPTER_WEIGHTS, is_adapter
from model_store.formats.derive import NOTES, derive, layout_free
from model_store.formats.tensors import Tensor, read_tensors
from model_store.formats.weights import all_tensors, read_shards
from model_store.records import json_object, validate
from model_store.streams import Chunk
from vga_common.errors import InputError

_TYPES = {"F32": np.float32, "F16": np.float16, "BF16": ml_dtypes.bfloat16}
_FACTOR = re.compile(r"(.+)\.lora_[AB]\.weight")
# Each of these changes what the two factors mean. Other variants add tensors, and are refused for that.
_VARIANTS = (
    "rank_pattern",
    "alpha_pattern",
    "fan_in_fan_out",
    "layer_replication",
    "alora_invocation_tokens",
)
# Other ways to initialise an adapter also change the base's weights.
_BASE_KEEPING_STARTS = (True, False, "gaussian", "eva", "orthogonal")


class AdapterConfig(BaseModel):
    base: str | None = Field(default=None, alias="base_model_name_or_path")
    r: PositiveInt
    lora_alpha: FiniteFloat
    use_rslora: bool = False


def read_adapter_config(folder: Path) -> AdapterConfig:
    path = folder / ADAPTER_CONFIG
    for name in (ADAPTER_CONFIG, ADAPTER_WEIGHTS):
        if not (folder / name).is_file():
            raise InputError(f"The adapter {folder} has no {name}.")
    document = json_object(path.read_bytes(), str(path))
    unusual = [key for key in _VARIANTS if document.get(key)]
    unusual += ["peft_type"] * (document.get("peft_type") != "LORA")
    unusual += ["init_lora_weights"] * (document.get("init_lora_weights", True) not in _BASE_KEEPING_STARTS)
    if unusual:
        raise InputError(f"{path} is not plain LoRA (see its {unusual[0]}). Merge it with PEFT first.")
    return validate(AdapterConfig, document, str(path))


def base_of(folder: Path) -> str:
    """The model that the adapter names. That may be another adapter, which must lead to a whole model."""
    chain: dict[Path, str] = {}
    link = folder.resolve()
    while is_adapter(link):
        if link in chain:
            raise InputError(f"The adapter {link} is its own base.")
        if not (base := read_adapter_config(link).base):
            raise InputError(f"{link / ADAPTER_CONFIG} has no base_model_name_or_path.")
        chain[link] = base
        link = Path(base).expanduser().resolve()
    return chain[folder.resolve()]


def fingerprint(folder: Path, base_version: str) -> str:
    """A hash of everything that `merge` reads."""
    digest = hashlib.sha256(base_version.encode())
    for path in (folder / name for name in (ADAPTER_CONFIG, ADAPTER_WEIGHTS, *NOTES)):
        if path.is_file():
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def merge(base_folder: Path, adapter_folder: Path, out_folder: Path) -> None:
    """Writes a whole checkpoint, in the base's layout and types. It appears only when it is complete.

    If `out_folder` exists by then, because another process made the same merge, it is kept.
    """
    config = read_adapter_config(adapter_folder)
    scale = config.lora_alpha / (math.sqrt(config.r) if config.use_rslora else config.r)
    factors = read_tensors(adapter_folder / ADAPTER_WEIGHTS)
    base = {layout_free(name): tensor for name, tensor in all_tensors(read_shards(base_folder)).items()}
    changed = {}
    for name in factors:
        if not (match := _FACTOR.fullmatch(name)):
            raise InputError(f"{adapter_folder} is not plain LoRA (it has {name}). Merge it with PEFT first.")
        target = layout_free(f"{match[1]}.weight")
        weight, down, up = base.get(target), *(factors.get(f"{match[1]}.lora_{side}.weight") for side in "AB")
        if not (
            weight
            and down
            and up
            and (*up.shape, *down.shape) == (*weight.shape[:1], config.r, config.r, *weight.shape[1:])
            and {weight.dtype, down.dtype, up.dtype} <= _TYPES.keys()
        ):
            raise InputError(f"The adapter {adapter_folder} does not fit {base_folder}: see {name}.")
        if not np.isfinite(_array(factors[name])).all():
            raise InputError(f"The adapter {adapter_folder} has values that are not finite in {name}.")
        changed[target] = replace(weight, read=partial(_merged, weight, down, up, scale))
    if not changed:
        raise InputError(f"The adapter {adapter_folder} holds no tensors.")
    derive(base_folder, changed, adapter_folder, out_folder)


def _merged(weight: Tensor, down: Tensor, up: Tensor, scale: float) -> Iterator[Chunk]:
    # Summing in float64 gives every machine the same bytes, and so the same version.
    yield (_array(weight) + scale * _array(up) @ _array(down)).astype(_TYPES[weight.dtype]).tobytes()


def _array(tensor: Tensor) -> NDArray[Any]:
    stored = np.frombuffer(b"".join(map(bytes, tensor.read())), _TYPES[tensor.dtype])
    return stored.reshape(tensor.shape).astype(np.float64)
