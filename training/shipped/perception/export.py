"""The trained networks as ONNX files and back, with the names of their inputs and outputs."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch

from screens.perception.networks.detector import CHANNELS, FEATURES
from screens.perception.networks.relations import LINKS, OUTPUTS, POINTS, TRAITS, WORDS
from training.shipped.onnx_file import Inputs, halved, restore, save, stored, traced
from training.shipped.perception.trainer import Networks


class _Joined(torch.nn.Module):  # type: ignore[misc]
    """A network with its two outputs as one."""

    def __init__(self, network: Any, join: Callable[[Any, Any], Any]) -> None:
        super().__init__()
        self.network, self._join = network, join

    def forward(self, *inputs: Any) -> Any:
        return self._join(*self.network(*inputs))


def export(networks: Networks, folder: Path) -> None:
    grid = {2: "height", 3: "width"}
    detector = _Joined(networks.detector, lambda features, outputs: torch.cat([features, outputs], 1))
    _save(detector, {"pixels": (torch.zeros(1, 3, 64, 96), grid)}, CHANNELS, folder / "detector.onnx")
    relations = _Joined(networks.relations, lambda answers, links: torch.cat([answers, links.flatten(2)], 2))
    parts = {1: "parts"}
    inputs = {
        "features": (torch.zeros(1, FEATURES, 8, 12), grid),
        "boxes": (torch.zeros(1, 7, 4), parts),
        "points": (torch.zeros(1, 7, POINTS, 2), parts),
        "traits": (torch.zeros(1, 7, len(TRAITS)), parts),
        "words": (torch.zeros(1, 7, WORDS, dtype=torch.int64), parts),
    }
    _save(relations, inputs, [*TRAITS, *OUTPUTS, *LINKS], folder / "relations.onnx")


def imported(folder: Path) -> Networks:
    """The networks that `export` wrote, to be trained further."""
    networks = Networks()
    for name, network in networks.named_children():
        restore(network, stored(folder / f"{name}.onnx", "network."))
    return networks


def _save(network: Any, inputs: Inputs, names: Sequence[str], path: Path) -> None:
    save(halved(traced(network, inputs)), names, path)
