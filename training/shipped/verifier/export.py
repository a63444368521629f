"""The trained encoder and resolver as ONNX files, and back. The base's weights stay on the Hub."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper

from screens.grounding.resolver import resolver
from screens.grounding.resolver.inputs import names, sample_window
from screens.language import encoder
from screens.language.tokens import REQUEST_TOKENS, tokenize
from training.shipped.onnx_file import halved, restore, save, stored, traced
from training.shipped.verifier.encoder import Encoder
from training.shipped.verifier.resolver import Resolver


class _Bare(Encoder):
    """The encoder with its tensors as inputs, so that the graph holds none of them."""

    def __init__(self, trained: Encoder) -> None:
        torch.nn.Module.__init__(self)
        self.heads, self.scales = trained.heads, trained.scales
        self.names = [name for name in trained.base if not name.startswith("pooler")]

    def weight(self, name: str) -> Any:
        return self._given[name]

    def forward(self, vectors: Any, positions: Any, owners: Any, *weights: Any) -> Any:
        self._given = dict(zip(self.names, weights, strict=True))
        return super().forward(vectors, positions, owners)


def export(trained: Encoder, network: Resolver, folder: Path) -> None:
    save(_encoder(trained), encoder.OUTPUTS, folder / encoder.WEIGHTS.name)
    window = sample_window()
    clause = tokenize("one more word", REQUEST_TOKENS)
    matches = {name: torch.from_numpy(array)[None] for name, array in window.matches(clause).items()}
    arrays = {name: torch.from_numpy(array) for name, array in window.arrays.items()}
    inputs = {
        "clauses": (torch.zeros(1, len(clause.ids), encoder.WIDTH), {1: "length"}),
        "present": (torch.ones(1, len(clause.ids)), {1: "length"}),
        "letters": (matches["letters"], {1: "length", 2: "strings"}),
        "spelling": (matches["spelling"], {1: "strings"}),
        "echoes": (matches["echoes"], {1: "tokens"}),
        "tokens": (torch.zeros(window.starts[-1], encoder.WIDTH), {0: "tokens"}),
        "traits": (arrays["traits"], {0: "elements"}),
        "pairs": (arrays["pairs"], {0: "elements", 1: "elements"}),
        "contexts": (arrays["contexts"], {1: "elements", 2: "elements"}),
        "wording": (arrays["wording"], {1: "elements", 2: "strings"}),
        "owners": (arrays["owners"], {0: "strings", 1: "tokens"}),
    }
    save(halved(traced(network, inputs)), names(), folder / resolver.WEIGHTS.name)


def imported(folder: Path) -> tuple[Encoder, Resolver]:
    """The networks that `export` wrote, to be trained further."""
    trained, network, file = Encoder(), Resolver(), folder / encoder.WEIGHTS.name
    restore(network, stored(folder / resolver.WEIGHTS.name))
    restore(trained.heads, stored(file, "heads."))
    restore(trained.scales, stored(file, "scales."))
    changes = stored(file)
    for name in trained.base:
        if f"{name}.steps" in changes:
            trained.weight(name).data += changes[f"{name}.steps"] * changes[f"{name}.step"]
    trained.eval()
    return trained, network


def _encoder(trained: Encoder) -> onnx.ModelProto:
    bare, rows = _Bare(trained), {0: "rows", 1: "width"}
    whole_numbers = torch.zeros(2, 5, dtype=torch.int64)
    inputs = {"vectors": (torch.zeros(2, 5, encoder.WIDTH), rows)}
    inputs |= {"positions": (whole_numbers, rows), "owners": (whole_numbers + 1, rows)}
    model = halved(traced(bare, inputs | {name: (trained.base[name], {}) for name in bare.names}))
    for entry in model.graph.input[len(inputs) :]:
        name, entry.name = entry.name, encoder.BASE_PREFIX + entry.name
        change = (trained.weight(name) - trained.base[name]).detach().numpy()
        nodes = [helper.make_node("Identity", [entry.name], [name])]
        if change.any():
            # A change is small beside its weight, so 8 bits of it lose nothing that can be measured.
            step = np.abs(change).max(-1, keepdims=True).clip(1e-9) / 127
            parts = {"steps": (change / step).round().astype(np.int8), "step": step}
            model.graph.initializer.extend(
                numpy_helper.from_array(v, f"{name}.{k}") for k, v in parts.items()
            )
            nodes = [
                helper.make_node("Cast", [f"{name}.steps"], [f"{name}.wide"], to=TensorProto.FLOAT),
                helper.make_node("Mul", [f"{name}.wide", f"{name}.step"], [f"{name}.change"]),
                helper.make_node("Add", [entry.name, f"{name}.change"], [name]),
            ]
        for node in reversed(nodes):
            model.graph.node.insert(0, node)
    return model
