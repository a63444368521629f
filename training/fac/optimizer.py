"""AdamW for float32 or bfloat16 weights.

torchao has one that rounds stochastically. Once it is installed, though, transformers imports it at every
model load, which slows each `vga ask` and prints warnings.
"""

from collections.abc import Sequence
from typing import Any

import torch

_BETA1, _BETA2, _EPSILON = 0.9, 0.999, 1e-8


def adam(weights: Sequence[Any]) -> Any:
    """There is no weight decay, as in the paper."""
    if weights[0].dtype == torch.bfloat16:
        return RoundingAdam(weights)
    return torch.optim.AdamW(weights, betas=(_BETA1, _BETA2), eps=_EPSILON, weight_decay=0, fused=True)


class RoundingAdam(torch.optim.Optimizer):  # type: ignore[misc]
    """Adam in bfloat16, rounding stochastically: rounding to the nearest would lose a step of 2e-6."""

    def __init__(self, weights: Sequence[Any]) -> None:
        super().__init__(weights, {"lr": 0.0})
        # Compiling fuses twenty kernels into one. On a CPU it would need a C++ compiler.
        self._update = torch.compile(_update, dynamic=True) if weights[0].is_cuda else _update

    def step(self) -> None:
        (group,) = self.param_groups
        for whole in group["params"]:
            weight, gradient = (_local(tensor.detach()).view(-1) for tensor in (whole, whole.grad))
            if not (state := self.state[whole]):
                state.update(step=0, mean=torch.zeros_like(weight), square=torch.zeros_like(weight))
            state["step"] += 1
            # These are passed in a tensor, so that new values cause no recompilation.
            scales = torch.tensor([group["lr"] / (1 - _BETA1 ** state["step"]), 1 - _BETA2 ** state["step"]])
            self._update(weight, gradient, state["mean"], state["square"], scales.to(weight.device))


def _update(weight: Any, gradient: Any, mean: Any, square: Any, scales: Any) -> None:
    new_mean = mean.float().lerp(gradient.float(), 1 - _BETA1)
    new_square = square.float().lerp(gradient.float().square(), 1 - _BETA2)
    mean.copy_(new_mean)
    square.copy_(_rounded(new_square))  # Its decay of a thousandth is below bfloat16's spacing too.
    change = scales[0] * new_mean / ((new_square / scales[1]).sqrt() + _EPSILON)
    weight.copy_(_rounded(weight.float() - change))


def _rounded(value: Any) -> Any:
    """Rounds at random to one of the two nearest bfloat16 values, without bias."""
    bits = value.view(torch.int32)
    return ((bits + torch.randint_like(bits, 2**16)) & -(2**16)).view(torch.float32)


def _local(tensor: Any) -> Any:
    return tensor.to_local() if hasattr(tensor, "to_local") else tensor
