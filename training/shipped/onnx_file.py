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


def save(model: onnx.ModelProto, names: Sequence[str], path: Path) -> None:
    onnx.helper.set_model_props(model, {"names": "\n".join(names)})
    with replacing(path) as partial:
        partial.write_bytes(model.SerializeToString())
