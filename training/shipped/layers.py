"""A transformer layer whose attention is told how its inputs stand to each other."""

from typing import Any

from torch import nn


def split(x: Any, *sizes: int) -> Any:
    """The last axis as several. `unflatten` would fix every length in an exported graph."""
    return x.reshape(*x.shape[:-1], *sizes)


class BiasedLayer(nn.Module):  # type: ignore[misc]
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self._heads, self._scale = heads, (width // heads) ** -0.5
        self.before = nn.LayerNorm(width)
        self.project = nn.Linear(width, 3 * width)
        self.merge = nn.Linear(width, width)
        self.mlp = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.ReLU(), nn.Linear(2 * width, width)
        )

    def forward(self, x: Any, bias: Any) -> Any:
        projected = split(self.project(self.before(x)), 3, self._heads, -1)
        query, key, value = projected.permute(2, 0, 3, 1, 4)
        weights = (query @ key.transpose(-1, -2) * self._scale + bias).softmax(-1)
        x = x + self.merge((weights @ value).transpose(1, 2).flatten(2))
        return x + self.mlp(x)
