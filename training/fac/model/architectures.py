"""Where each family keeps its tower and its connector, and how to run the two apart."""

import math
from abc import ABC, abstractmethod
from typing import Any, ClassVar

import torch
from transformers.models.llava_next import modeling_llava_next as llava

from screens.prompt.families import Family, LlavaNext, SmolVlm
from screens.prompt.views import View
from vga_common.errors import InputError

Tensors = dict[str, Any]


class Architecture(ABC):
    tower: ClassVar[str]
    connector: ClassVar[str]
    language: ClassVar[str]
    """The names of these three modules in the transformers model."""

    @abstractmethod
    def encode(self, tower: Any, config: Any, inputs: Tensors, single: bool) -> Tensors:
        """Runs the frozen vision tower on the image processor's output."""

    @abstractmethod
    def connect(self, model: Any, encoded: Tensors) -> Any:
        """Runs the connector, which gives one embedding for each image token."""

    @abstractmethod
    def grids(self, view: View, config: Any, values: Any) -> list[Any]:
        """A value for each image token, laid out in grids that each cover the whole screenshot."""


class _LlavaNext(Architecture):
    tower, connector, language = "vision_tower", "multi_modal_projector", "language_model"

    def encode(self, tower: Any, config: Any, inputs: Tensors, single: bool) -> Tensors:
        # The processor always tiles. Its first image is the overview.
        pixels = inputs["pixel_values"][0, : 1 if single else None]
        states = tower(pixels, output_hidden_states=True).hidden_states[config.vision_feature_layer]
        return {"states": states[:, 1:].contiguous(), "sizes": inputs["image_sizes"]}

    def connect(self, model: Any, encoded: Tensors) -> Any:
        tiles = model.multi_modal_projector(encoded["states"])
        if len(tiles) == 1:
            return tiles[0]
        return model.pack_image_features([tiles], encoded["sizes"].cpu(), "default", model.image_newline)[0][
            0
        ]

    def grids(self, view: View, config: Any, values: Any) -> list[Any]:
        side = math.isqrt(view.family.tile_tokens)
        overview = values[: side**2].view(side, side)
        if view.single:
            return [overview]
        size = view.size[::-1]
        tiles = llava.get_anyres_image_grid_shape(size, config.image_grid_pinpoints, view.family.tile)
        rows = llava.unpad_image(torch.empty(1, tiles[0] * side, tiles[1] * side), size).shape[1]
        return [overview, values[side**2 :].view(rows, -1)[:, :-1]]  # Each row ends in a newline token.


class _SmolVlm(Architecture):
    tower, connector, language = "vision_model", "connector", "text_model"

    def encode(self, tower: Any, config: Any, inputs: Tensors, single: bool) -> Tensors:
        # Tiles are stretched and never padded, so they need no mask. A few at a time bound the memory.
        chunks = inputs["pixel_values"][0].split(4)
        return {"states": torch.cat([tower(pixel_values=chunk).last_hidden_state for chunk in chunks])}

    def connect(self, model: Any, encoded: Tensors) -> Any:
        return model.connector(encoded["states"]).flatten(0, 1)

    def grids(self, view: View, config: Any, values: Any) -> list[Any]:
        side = math.isqrt(view.family.tile_tokens)
        squares = values.view(-1, side, side)
        if len(squares) == 1:
            return [squares[0]]
        rows = view.family.placeholder(view.size, single=False).count("_col_1>")
        return [squares[-1], squares[:-1].view(rows, -1, side, side).transpose(1, 2).reshape(rows * side, -1)]


def architecture_of(family: Family) -> Architecture:
    known: dict[str, Architecture] = {LlavaNext.name: _LlavaNext(), SmolVlm.name: _SmolVlm()}
    if family.name not in known:
        raise InputError(f"The family {family.name} can be served but not trained; use {' or '.join(known)}.")
    return known[family.name]
