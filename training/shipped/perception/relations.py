"""The transformer behind `screens.perception.networks.relations`."""

from typing import Any

import torch
from torch import nn
from torch.nn import functional

from screens.perception.networks.detector import FEATURES
from screens.perception.networks.relations import LINKS, OUTPUTS, POINTS, TRAITS, VOCABULARY
from training.shipped.layers import BiasedLayer

_WIDTH, _LAYERS, _HEADS, _PAIR, _MATCH = 160, 4, 4, 32, 32
_COLORS = slice(TRAITS.index("ink_r"), TRAITS.index("background_b") + 1)


class RelationModel(nn.Module):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.looks = nn.Linear(POINTS * FEATURES, _WIDTH)
        self.traits = nn.Sequential(nn.Linear(len(TRAITS), _WIDTH), nn.ReLU(), nn.Linear(_WIDTH, _WIDTH))
        self.words = nn.Embedding(VOCABULARY, 24, padding_idx=0)
        nn.init.zeros_(self.words.weight)
        self.meaning = nn.Linear(24, _WIDTH, bias=False)
        self.pair = nn.Sequential(nn.Linear(24, _PAIR), nn.ReLU(), nn.Linear(_PAIR, _PAIR), nn.ReLU())
        self.bias = nn.Linear(_PAIR, _LAYERS * _HEADS)
        self.layers = nn.ModuleList(BiasedLayer(_WIDTH, _HEADS) for _ in range(_LAYERS))
        self.after = nn.LayerNorm(_WIDTH)
        self.answers = nn.Linear(_WIDTH, len(OUTPUTS))
        self.ends = nn.Linear(_WIDTH, 2 * _PAIR)
        self.place = nn.Linear(_PAIR, _PAIR)
        self.links = nn.Sequential(
            nn.ReLU(), nn.Linear(_PAIR, _PAIR), nn.ReLU(), nn.Linear(_PAIR, len(LINKS))
        )
        self.match = nn.Linear(_WIDTH, 2 * len(LINKS) * _MATCH)

    def forward(
        self, features: Any, boxes: Any, points: Any, traits: Any, words: Any, padding: Any = None
    ) -> tuple[Any, Any]:
        """The logits of each part, and of each pair."""
        looks = functional.grid_sample(features, points, padding_mode="border", align_corners=False)
        x = self.looks(looks.permute(0, 2, 3, 1).flatten(2))
        x = x + self.traits(traits) + self.meaning(self.words(words).sum(2))
        pair = self.pair(_pair_traits(boxes, traits[..., _COLORS]))
        bias = 3 * self.bias(pair).permute(0, 3, 1, 2)
        if padding is not None:
            bias = bias.masked_fill(padding[:, None, None], -1e4)
        for index, layer in enumerate(self.layers):
            x = layer(x, bias[:, index * _HEADS : (index + 1) * _HEADS])
        x = self.after(x)
        start, end = self.ends(x).chunk(2, -1)
        query, key = self.match(x).unflatten(-1, (2, len(LINKS), _MATCH)).permute(2, 0, 3, 1, 4)
        matches = (query @ key.transpose(-1, -2)).permute(0, 2, 3, 1) * _MATCH**-0.5
        links = 3 * self.links(self.place(pair) + start[:, :, None] + end[:, None]) + matches
        # Only a label points one way.
        mutual = links[..., :-1]
        return self.answers(x), torch.cat([(mutual + mutual.transpose(1, 2)) / 2, links[..., -1:]], -1)


def _pair_traits(boxes: Any, colors: Any) -> Any:
    """How each part stands to each other one: offsets, gaps, overlaps, sizes and colours."""
    a, b = boxes[:, :, None], boxes[:, None]
    offsets = b - a
    centers = (offsets[..., :2] + offsets[..., 2:]) / 2
    gaps = torch.maximum(a[..., :2], b[..., :2]) - torch.minimum(a[..., 2:], b[..., 2:])
    own, other = ((box[..., 2:] - box[..., :2]).clamp(min=1) for box in (a, b))
    lengths = torch.cat([offsets, centers, gaps, offsets.abs(), centers.abs()], -1)
    shared = (-gaps).clamp(min=0)
    unlike = (colors[:, None] - colors[:, :, None]).abs().unflatten(-1, (2, 3)).amax(-1)
    closeness = 1 / (1 + gaps.clamp(min=0) / torch.minimum(own, other)[..., 1:])
    scaled = lengths.sign() * (1 + lengths.abs() / 4).log() / 2
    return torch.cat(
        [scaled, shared / own, shared / other, (other / own).log() / 2, 3 * unlike, 2 * closeness], -1
    )
