"""Speeds up SmolVLM's vision tower by merging neighbouring patches that look alike. It imports only torch.

Half of a screenshot is background, bars and rules. Merging squares larger than 2x2 costs accuracy.
"""

from typing import Any

import torch

_SIDE = 2
_ALIKE = 8 / 127.5  # 8 levels of 255, in the processor's scale: above JPEG's noise, below faint text.


def enable_patch_merging(tower: Any) -> None:
    """Changes transformers' or vLLM's tower in place. It ignores padding, since we send no padded tile."""
    for layer in tower.encoder.layers:  # On a CPU, the exact GELU costs a quarter of its tanh approximation.
        layer.mlp.activation_fn = torch.nn.GELU()
    layers = _MergedLayers(tower.encoder.layers, tower.embeddings.patch_size)
    tower.embeddings.register_forward_pre_hook(layers.find_groups, with_kwargs=True)
    tower.encoder.layers = torch.nn.ModuleList([layers])


def leaders(tile: Any, patch: int) -> Any:
    """For each patch of a tile, the index of the first patch in its 2x2 square that looks the same."""
    patches = torch.nn.functional.pixel_unshuffle(tile, patch).permute(1, 2, 0)
    places = torch.arange(patches.shape[0] * patches.shape[1], device=tile.device).view(1, *patches.shape[:2])
    squares = torch.nn.functional.pixel_unshuffle(places, _SIDE).flatten(1).T
    pixels = patches.flatten(0, 1)[squares].float()
    alike = (pixels[:, :, None] - pixels[:, None]).abs_().amax(-1) <= _ALIKE
    first = squares.gather(1, alike.byte().argmax(-1))
    return places.flatten().index_put((squares,), first)


class _MergedLayers(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, layers: Any, patch: int) -> None:
        super().__init__()
        self.layers = layers
        self._patch = patch

    def find_groups(self, embeddings: Any, args: Any, kwargs: dict[str, Any]) -> None:
        self._leaders = [leaders(tile, self._patch) for tile in kwargs["pixel_values"]]

    def forward(self, tiles: Any, *_: Any, **__: Any) -> Any:
        return torch.stack([self._run(*pair) for pair in zip(tiles, self._leaders, strict=True)])

    def _run(self, patches: Any, leaders: Any) -> Any:
        _, groups, counts = leaders.unique(return_inverse=True, return_counts=True)
        counts = counts.to(patches.dtype)
        states = patches.new_zeros(len(counts), patches.shape[1]).index_add_(0, groups, patches)
        states = (states / counts[:, None])[None]
        # A merged patch draws as much attention as its members did together.
        weights = counts.log().view(1, 1, 1, -1)
        for layer in self.layers:
            states = layer(states, weights)
        return states[0, groups]
