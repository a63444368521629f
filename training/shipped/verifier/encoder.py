"""The network behind `screens.language.encoder`: the base's layers, each with a change that is trained."""

from collections.abc import Sequence
from typing import Any

import torch
from safetensors.torch import load_file
from torch import nn
from torch.nn import functional

from screens.language.encoder import OUTPUTS, WIDTH, WORD_VECTORS
from screens.language.tokens import Tokens, packed
from training.shipped.layers import split
from vga_common.pins import ENCODER, pinned_file

_LAYERS, _HEADS = 6, 12
_FROZEN_LAYERS = 2
# In the base's last layer a sentence's tokens are nearly all alike, so an earlier layer is added to it.
_TAPPED = (2, 5)
_FIRST_POSITION = 2  # RoBERTa keeps the first two for padding.


class _Standard(nn.BatchNorm1d):  # type: ignore[misc]
    def forward(self, x: Any) -> Any:
        """The exporter cannot follow the shape into the usual operator."""
        return (
            super().forward(x)
            if self.training
            else (x - self.running_mean) * (self.running_var + self.eps).rsqrt()
        )


class Encoder(nn.Module):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.base = {k: v.float() for k, v in load_file(pinned_file(ENCODER, "model.safetensors")).items()}
        self._vectors = self.base.pop(WORD_VECTORS)
        trained = tuple(f"encoder.layer.{layer}." for layer in range(_FROZEN_LAYERS, _LAYERS))
        self.tuned = nn.ParameterDict(
            {_key(name): tensor.clone() for name, tensor in self.base.items() if name.startswith(trained)}
        )
        self.heads = nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.GELU(), nn.Linear(WIDTH, len(OUTPUTS)))
        # The layers' outputs are large and far from zero, which would swamp all that learns from them.
        self.scales = nn.ModuleList(_Standard(WIDTH, affine=False, momentum=0.03) for _ in _TAPPED)

    def weight(self, name: str) -> Any:
        return self.tuned[_key(name)] if _key(name) in self.tuned else self.base[name]

    def encode(self, strings: Sequence[Tokens]) -> list[Any]:
        """For each string, each token's vector and outputs."""
        arrays, starts = packed(strings)
        ids, positions, owners = map(torch.from_numpy, arrays.values())
        flat = self(self._vectors[ids], positions, owners).flatten(0, 1)
        order = [at + i for at, tokens in zip(starts, strings, strict=True) for i in range(len(tokens.ids))]
        return list(flat[order].float().split([len(tokens.ids) for tokens in strings]))

    def forward(self, vectors: Any, positions: Any, owners: Any) -> Any:
        x = vectors + functional.embedding(
            positions + _FIRST_POSITION, self.weight("embeddings.position_embeddings.weight")
        )
        x = self._norm(x + self.weight("embeddings.token_type_embeddings.weight")[0], "embeddings")
        apart = (owners[:, None, :, None] != owners[:, None, None]) * -1e4
        tapped = []
        for index in range(_LAYERS):
            layer = f"encoder.layer.{index}"
            query, key, value = (
                split(self._linear(x, f"{layer}.attention.self.{name}"), _HEADS, -1).transpose(1, 2)
                for name in ("query", "key", "value")
            )
            weights = (
                query @ key.transpose(-1, -2) * (WIDTH // _HEADS) ** -0.5 + apart.to(query.dtype)
            ).softmax(-1)
            mixed = self._linear(
                (weights @ value).transpose(1, 2).flatten(2), f"{layer}.attention.output.dense"
            )
            x = self._norm(x + mixed, f"{layer}.attention.output")
            wide = functional.gelu(self._linear(x, f"{layer}.intermediate.dense"))
            x = self._norm(x + self._linear(wide, f"{layer}.output.dense"), f"{layer}.output")
            tapped += [x.float().reshape(-1, WIDTH)] * (index in _TAPPED)
        x = (0.6 * self.scales[0](tapped[0]) + 0.8 * self.scales[1](tapped[1])).reshape(x.shape)
        return torch.cat([x, self.heads(x).float()], -1)

    def _linear(self, x: Any, name: str) -> Any:
        return functional.linear(x, self.weight(f"{name}.weight"), self.weight(f"{name}.bias"))

    def _norm(self, x: Any, name: str) -> Any:
        weight, bias = (self.weight(f"{name}.LayerNorm.{part}") for part in ("weight", "bias"))
        return functional.layer_norm(x, (WIDTH,), weight, bias)


def _key(name: str) -> str:
    return name.replace(".", "/")
