"""What the local engine gives Qwen's models.

Their positions have two dimensions inside an image, and Qwen3-VL's image features enter several layers, so
they cannot be given embeddings as the other families are.
"""

from typing import Any

import torch
from transformers import DynamicCache

from screens.prompt.views import View


def qwen_inputs(
    model: Any, processor: Any, views: list[View], ids: Any, cache: Any
) -> tuple[Any, dict[str, Any]]:
    """The cache that can be used, and the rest of `generate`'s arguments."""
    model.model.rope_deltas = None  # Otherwise the last prompt's position offsets would be reused.
    if not views:
        return cache, {}
    is_image = ids == model.config.image_token_id
    patch = model.config.vision_config.patch_size
    grids = [(1, view.size[1] // patch, view.size[0] // patch) for view in views]
    inputs = {"mm_token_type_ids": is_image.int(), "image_grid_thw": torch.tensor(grids, device=ids.device)}
    if not is_image[0, cache.get_seq_length() :].any():
        return cache, inputs
    pixels = processor([view.image() for view in views], return_tensors="pt")["pixel_values"]
    return DynamicCache(config=model.config), inputs | {"pixel_values": pixels.to(model.device, model.dtype)}
