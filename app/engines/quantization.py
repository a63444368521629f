"""Smaller weights for x86 CPUs that compute in float32, on FBGEMM's kernels. It imports only torch."""

import warnings
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import torch

_SAME_INPUT = (("q_proj", "k_proj", "v_proj"), ("gate_proj", "up_proj"))
_BLOCK = 32
_HADAMARD = reduce(torch.kron, [torch.tensor([[1.0, 1.0], [1.0, -1.0]])] * 5) / _BLOCK**0.5


def can_pack(weight: Any) -> bool:
    """Whether FBGEMM can take this weight. A CPU that runs the model in bfloat16 has no need of it."""
    is_x86 = torch.backends.quantized.engine in ("x86", "fbgemm")
    return is_x86 and (weight.device.type, weight.dtype) == ("cpu", torch.float32)


class HalfLinear(torch.nn.Module):  # type: ignore[misc]
    """Float16 weights, which keep a bfloat16 checkpoint's precision and halve the reads for each token."""

    def __init__(self, weight: Any, bias: Any) -> None:
        super().__init__()
        self._packed = torch.ops.quantized.linear_prepack_fp16(weight, bias)

    def forward(self, inputs: Any) -> Any:
        return torch.ops.quantized.linear_dynamic_fp16(inputs, self._packed)


class Int8Linear(torch.nn.Module):  # type: ignore[misc]
    """Int8 weights and inputs, which cut the arithmetic as well as the reads.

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
        # Called directly: torch's wrapper costs a tenth of a token's time.
        self._multiply = torch.ops.quantized.linear_dynamic.default.op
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
        return self._multiply(inputs, self._packed, reduce_range=True)


class _Fused:
    """Computes several layers that take the same input with one matrix product."""

    def __init__(self, layers: list[Any], kind: Callable[[Any, Any], Any]) -> None:
        bias = None if layers[0].bias is None else torch.cat([layer.bias for layer in layers])
        self._linear = kind(torch.cat([layer.weight for layer in layers]), bias)
        self._widths = [layer.out_features for layer in layers]
        self._inputs = None
        self._outputs: dict[int, Any] = {}

    def part(self, index: int, inputs: Any) -> Any:
        if inputs is not self._inputs:
            self._outputs = dict(enumerate(self._linear(inputs).split_with_sizes(self._widths, -1)))
        outputs = self._outputs.pop(index)
        self._inputs = inputs if self._outputs else None
        return outputs


def replace_linears(root: Any, kind: Callable[[Any, Any], Any]) -> None:
    for parent in list(root.modules()):
        for names in _SAME_INPUT:
            if all(hasattr(parent, name) for name in names):
                fused = _Fused([getattr(parent, name) for name in names], kind)
                for index, name in enumerate(names):
                    delattr(parent, name)
                    setattr(parent, name, partial(fused.part, index))
        for name, child in parent.named_children():
            if isinstance(child, torch.nn.Linear):
                setattr(parent, name, kind(child.weight, child.bias))


def _rotated(rows: Any) -> Any:
    return torch.mm(rows.reshape(-1, _BLOCK), _HADAMARD).view(rows.shape)


def _peaks(rows: Any) -> Any:
    return torch.maximum(rows.amax(-1, keepdim=True), -rows.amin(-1, keepdim=True)).clamp_(min=1e-12)
