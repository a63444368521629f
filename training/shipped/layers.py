"""Layers that the shipped networks share."""

from typing import Any

import torch
from torch import nn
from torch.nn import functional

from training.shipped.checkpoints import BFLOAT16

_ROWS = 128


def split(x: Any, *sizes: int) -> Any:
    """The last axis as several. `unflatten` would fix every length in an exported graph."""
    return x.reshape(*x.shape[:-1], *sizes)


class Linear(nn.Linear):  # type: ignore[misc]
    """Trains in bfloat16 on a round number of rows, since a kernel is compiled for each shape."""

    def forward(self, x: Any) -> Any:
        if not (self.training and BFLOAT16) or (count := x.numel() // self.in_features) < 2 * _ROWS:
            return super().forward(x)
        rows = functional.pad(x.reshape(count, -1).to(torch.bfloat16), (0, 0, 0, -count % _ROWS))
        product = functional.linear(rows, self.weight.bfloat16(), self.bias.bfloat16())
        return product[:count].reshape(*x.shape[:-1], -1).to(x.dtype)


class BiasedLayer(nn.Module):  # type: ignore[misc]
    """A transformer layer whose attention is told how its inputs stand to each other."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self._heads, self._scale = heads, (width // heads) ** -0.5
        self.before = nn.LayerNorm(width)
        self.project = Linear(width, 3 * width)
        self.merge = Linear(width, width)
        self.mlp = nn.Sequential(
            nn.LayerNorm(width), Linear(width, 2 * width), nn.ReLU(), Linear(2 * width, width)
        )

    def forward(self, x: Any, bias: Any) -> Any:
        projected = split(self.project(self.before(x)), 3, self._heads, -1)
        query, key, value = projected.permute(2, 0, 3, 1, 4)
        weights = (query @ key.transpose(-1, -2) * self._scale + bias).softmax(-1)
        x = x + self.merge((weights @ value).transpose(1, 2).flatten(2))
        return x + self.mlp(x)
