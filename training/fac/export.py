"""A finished run's files: a whole checkpoint, and for LoRA also the adapter in PEFT's format."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save

from model_store.formats.adapter import merge
from model_store.formats.checkpoint import ADAPTER_CONFIG, ADAPTER_WEIGHTS, LINEAGE
from model_store.formats.derive import derive, layout_free
from model_store.formats.tensors import Tensor
from model_store.records import Lineage
from model_store.streams import Chunk
from training.fac.model.architectures import Tensors
from vga_common.outputs import OutputFolder

EXPORT = "export"
ADAPTER = "adapter"

_TYPES = {torch.float32: "F32", torch.bfloat16: "BF16"}


def export(run: OutputFolder, base: Path, weights: Tensors, adapter_config: Any, lineage: Lineage) -> Path:
    """`weights` are those that were trained. The others are copied from the base, bit for bit."""
    notes = run.path / ADAPTER if adapter_config else run.path

    def write(name: str, content: bytes) -> None:
        with run.writing(f"{ADAPTER}/{name}" if adapter_config else name) as file:
            file.write_bytes(content)

    write(LINEAGE, f"{lineage.model_dump_json(indent=2)}\n".encode())
    if not adapter_config:
        changed = {
            layout_free(name): Tensor(_TYPES[w.dtype], tuple(w.shape), w.nbytes, partial(_read, w))
            for name, w in weights.items()
        }
        with run.writing(EXPORT) as out:
            derive(base, changed, notes, out)
        return run.path / EXPORT
    kept = {key: getattr(adapter_config, key) for key in ("r", "lora_alpha", "target_modules")}
    document = {"peft_type": "LORA", "base_model_name_or_path": lineage.parent, **kept}
    write(ADAPTER_CONFIG, f"{json.dumps(document, indent=2)}\n".encode())
    factors = {f"base_model.model.{name.replace('.default.', '.')}": w.half() for name, w in weights.items()}
    # `save_file` would leave it readable by its owner alone.
    write(ADAPTER_WEIGHTS, save(factors, {"format": "pt"}))
    with run.writing(EXPORT) as out:
        merge(base, notes, out)
    return run.path / EXPORT


def _read(weight: Any) -> Iterator[Chunk]:
    yield weight.flatten().view(torch.uint8).numpy().tobytes()
