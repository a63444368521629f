"""Smaller weights for x86 CPUs that compute in float32, on FBGEMM's kernels. It imports only torch."""

import warnings
from collections.abc import Callable
from functools import reduce
from typing import Any

import torch

_BLOCK = 32
_HADAMARD = reduce(torch.kron, [torch.tensor([[1.0, 1.0], [1.0, -1.0]])] * 5) / _BLOCK**0.5


def can_pack(weight: Any) -> bool:
    """A CPU with bfloat16 instructions runs the model in that, and is left alone."""
    is_x86 = torch.backends.quantized.engine in ("x86", "fbgemm")
    return is_x86 and (weight.device.type, weight.dtype) == ("cpu", torch.float32)


class HalfLinear(torch.nn.Module):  # type: ignore[misc]
    """Float16 weights: all that a bfloat16 checkpoint holds, and half as much to read for each token."""

    def __init__(self, weight: Any, bias: Any) -> None:
        super().__init__()
        self._packed = torch.ops.quantized.linear_prepack_fp16(weight, bias)

    def forward(self, inputs: Any) -> Any:
        return torch.ops.quantized.linear_dynamic_fp16(inputs, self._packed)


class Int8Linear(torch.nn.Module):  # type: ignore[misc]
    """Integer weights and inputs, which also halve the arithmetic.

    A few channels of a transformer's inputs are huge, and would leave the rest no bits. So inputs and weights
    are both rotated, which spreads those channels and keeps the product, and each token gets its own scale.
    """

    def __init__(self, weight: Any, bias: Any) -> None:
        super().__init__()
        weight = _rotated(weight.detach())
        scales = _peaks(weight)[:, 0].double() / 127
        with warnings.catch_warnings(action="ignore"):  # Deprecated, but its successor needs a compiler.
            whole = torch.quantize_per_channel(
                weight, scales, torch.zeros_like(scales).long(), 0, torch.qint8
            )
        self._packed = torch.ops.quantized.linear_prepack(whole, None)
        self._bias = None if bias is None else bias.detach()

    def forward(self, inputs: Any) -> Any:
        inputs = _rotated(inputs)
        if inputs.numel() == inputs.shape[-1]:
            outputs = self._product(inputs)
        else:
            peaks = _peaks(inputs)
            outputs = self._product(inputs.div_(peaks)).mul_(peaks)
        return outputs if self._bias is None else outputs.add_(self._bias)

    def _product(self, inputs: Any) -> Any:
        # With all eight bits, the sums overflow on a CPU without VNNI.
        return torch.ops.quantized.linear_dynamic.default(inputs, self._packed, reduce_range=True)


def replace_linears(root: Any, kind: Callable[[Any, Any], Any]) -> None:
    for parent in list(root.modules()):
        for name, child in parent.named_children():
            if isinstance(child, torch.nn.Linear):
                setattr(parent, name, kind(child.weight, child.bias))


def _rotated(rows: Any) -> Any:
    return torch.mm(rows.reshape(-1, _BLOCK), _HADAMARD).view(rows.shape)


def _peaks(rows: Any) -> Any:
    return torch.maximum(rows.amax(-1, keepdim=True), -rows.amin(-1, keepdim=True)).clamp_(min=1e-12)
