"""A trained network as a small ONNX file that stores the names of its inputs and outputs."""

import io
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch

from vga_common.outputs import replacing

Inputs = Mapping[str, tuple[Any, dict[int, str]]]
"""An example of each input, and the names of its axes that may have any length."""


def traced(network: Any, inputs: Inputs, opset: int = 18, **options: Any) -> onnx.ModelProto:
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # The tracer warns of every shape that it fixes.
        torch.onnx.export(
            network.eval(),
            tuple(example for example, _ in inputs.values()),
            file,
            input_names=list(inputs),
            dynamic_axes={name: axes for name, (_, axes) in inputs.items()},
            opset_version=opset,
            dynamo=False,
            do_constant_folding=False,  # The weights keep their names, for `stored`. ONNX Runtime folds them.
            **options,
        )
    return onnx.load_from_string(file.getvalue())


def halved(model: onnx.ModelProto) -> onnx.ModelProto:
    """With its matrices in 16 bits. ONNX Runtime widens them once, as it loads the file."""
    for tensor in model.graph.initializer:
        if tensor.data_type == onnx.TensorProto.FLOAT and len(tensor.dims) > 1:
            name, half = tensor.name, onnx.numpy_helper.to_array(tensor).astype(np.float16)
            tensor.CopyFrom(onnx.numpy_helper.from_array(half, f"{name}.half"))
            cast = onnx.helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT)
            model.graph.node.insert(0, cast)
    return model


def stored(path: Path, prefix: str = "") -> dict[str, Any]:
    """The file's weights whose names start with `prefix`, under the rest of their names."""
    graph = onnx.load(path).graph
    found = {t.name.removesuffix(".half"): onnx.numpy_helper.to_array(t) for t in graph.initializer}
    # The exporter keeps only one of several equal tensors.
    copies = (node for node in graph.node if node.op_type == "Identity" and node.input[0] in found)
    found |= {node.output[0]: found[node.input[0]] for node in copies}
    return {
        name.removeprefix(prefix): torch.from_numpy(array.astype(np.float32))
        for name, array in found.items()
        if name.startswith(prefix)
    }


def restore(network: Any, weights: Mapping[str, Any]) -> None:
    """Gives the network the weights that `stored` read. One that is missing is an error."""
    own = network.state_dict()
    network.load_state_dict(
        {name: own[name] if name.endswith("num_batches_tracked") else weights[name] for name in own}
    )


def save(model: onnx.ModelProto, names: Sequence[str], path: Path) -> None:
    onnx.helper.set_model_props(model, {"names": "\n".join(names)})
    with replacing(path) as partial:
        partial.write_bytes(model.SerializeToString())
