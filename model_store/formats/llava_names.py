"""Maps the names that LLaVA-NeXT tensors go by to the one set that transformers and vLLM both load."""

import re
from collections.abc import Sequence
from typing import Any

from model_store.formats.weights import Shards
from vga_common.errors import InputError

_FROM_ORIGINAL = (
    (r"model\.vision_tower\.vision_tower\.(?:vision_model\.)?", "vision_tower.vision_model."),
    (r"model\.mm_projector\.0\.", "multi_modal_projector.linear_1."),
    (r"model\.mm_projector\.2\.", "multi_modal_projector.linear_2."),
    (r"model\.image_newline$", "image_newline"),
    (r"model\.(?=layers\.|embed_tokens\.|norm\.)", "language_model.model."),
    (r"lm_head\.", "language_model.lm_head."),
)
_FROM_TRANSFORMERS_5 = ((r"(?:model\.)?vision_tower\.(?!vision_model\.)", "vision_tower.vision_model."),)
# Buffers that old versions of transformers saved, and that loaders compute.
_COMPUTED = (".inv_freq", ".position_ids")


def is_original(config: dict[str, Any]) -> bool:
    # LLaVA's trainer picks its class from the folder's name, so a second stage can save Mistral as
    # llava_llama. Mistral's `sliding_window: null` stays in the config, and then the two are one network.
    relabelled = config.get("model_type") == "llava_llama" and config.get("sliding_window", 0) is None
    return relabelled or config.get("model_type") == "llava_mistral"


def from_original(shards: Shards) -> Shards:
    def rename(name: str) -> str:
        if renamed := _renamed(name, _FROM_ORIGINAL):
            return renamed
        raise InputError(f"The tensor {name} is not part of the original LLaVA-NeXT layout.")

    return {
        file: {rename(name): tensor for name, tensor in shard.items() if not name.endswith(_COMPUTED)}
        for file, shard in shards.items()
    }


def for_vllm(shards: Shards) -> Shards | None:
    """Restores the part of the tower's tensor names that transformers 5 can drop. None if none lacks it."""
    renamed = {
        file: {_renamed(name, _FROM_TRANSFORMERS_5) or name: tensor for name, tensor in shard.items()}
        for file, shard in shards.items()
    }
    return None if renamed == shards else renamed


def _renamed(name: str, prefixes: Sequence[tuple[str, str]]) -> str | None:
    for pattern, prefix in prefixes:
        if match := re.match(pattern, name):
            return prefix + name[match.end() :]
    return None
