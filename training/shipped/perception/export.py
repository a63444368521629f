"""The trained networks as ONNX files, with the names of their inputs and outputs."""

import io
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch

from screens.perception.networks.detector import CHANNELS, FEATURES
from screens.perception.networks.relations import LINKS, OUTPUTS, POINTS, TRAITS, WORDS
from training.shipped.perception.trainer import Networks
from vga_common.outputs import replacing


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


def _save(
    network: Any, inputs: Mapping[str, tuple[Any, dict[int, str]]], names: Sequence[str], path: Path
) -> None:
    file = io.BytesIO()
    torch.onnx.export(
        network.eval(),
        tuple(example for example, _ in inputs.values()),
        file,
        input_names=list(inputs),
        dynamic_axes={name: axes for name, (_, axes) in inputs.items()},
        opset_version=18,
        dynamo=False,
    )
    model = onnx.load_from_string(file.getvalue())
    # Weights are stored in half the space. ONNX Runtime widens them again as it loads.
    for tensor in model.graph.initializer:
        if tensor.data_type == onnx.TensorProto.FLOAT and len(tensor.dims) > 1:
            name, half = tensor.name, onnx.numpy_helper.to_array(tensor).astype(np.float16)
            tensor.CopyFrom(onnx.numpy_helper.from_array(half, f"{name}.half"))
            model.graph.node.insert(
                0, onnx.helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT)
            )
    onnx.helper.set_model_props(model, {"names": "\n".join(names)})
    with replacing(path) as partial:
        partial.write_bytes(model.SerializeToString())
