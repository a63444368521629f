"""Fits the networks that the locator runs, and the logistic curves behind its confidence."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from screens.runtime import Floats

_HIDDEN = (64, 32)
_BATCH = 48
_RATE = 4e-3
_DECAY = 0.4
_DROPOUT = 0.15


class Sample(NamedTuple):
    features: Floats
    targets: tuple[int, ...]
    """Empty when the answer is "none"."""


def fit_scorer(samples: Sequence[Sample], networks: int, epochs: int) -> dict[str, Floats]:
    torch.manual_seed(0)
    rows = np.concatenate([sample.features for sample in samples[::4]])
    # The floor keeps a rare flag from being blown up into an outlier.
    scaling = {"mean": rows.mean(0), "scale": np.maximum(rows.std(0), 0.15)}
    tensors = []
    for features, targets in samples:
        right = torch.zeros(len(features), dtype=torch.bool)
        right[list(targets)] = True
        tensors.append((torch.from_numpy((features - scaling["mean"]) / scaling["scale"]), right))
    fitted = [_fit_network(tensors, epochs) for _ in range(networks)]
    return scaling | {name: np.stack([weights[name] for weights in fitted]) for name in fitted[0]}


def _fit_network(tensors: Sequence[tuple[Tensor, Tensor]], epochs: int) -> dict[str, Floats]:
    width, (first, second) = tensors[0][0].shape[1], _HIDDEN
    w = nn.ParameterDict(
        {
            "first": torch.randn(width, first) * 0.5 / width**0.5,
            "first_bias": torch.zeros(1, first),
            "second": torch.randn(first, second) / first**0.5,
            "second_bias": torch.zeros(1, second),
            "last": torch.randn(second, 1) / second**0.5,
            "direct": torch.zeros(width, 1),
            "bias": torch.full((1, 1), -3.0),
        }
    )
    optimizer = torch.optim.AdamW(w.values(), weight_decay=_DECAY, fused=True)
    batches = [batch for _ in range(epochs) for batch in torch.randperm(len(tensors)).split(_BATCH)]
    for done, batch in enumerate(batches):
        optimizer.param_groups[0]["lr"] = _RATE * min((done + 1) / 20, 1 - done / len(batches))
        chosen = [tensors[i] for i in batch.tolist()]
        inputs, right = (torch.cat(part) for part in zip(*chosen, strict=True))
        owner = torch.repeat_interleave(torch.tensor([len(flags) for _, flags in chosen]))
        # Whole features are dropped, which is far cheaper than single values and no worse.
        kept = nn.functional.dropout(torch.ones(width, 1), _DROPOUT)
        hidden = (inputs @ (w["first"] * kept) + w["first_bias"]).relu()
        hidden = (hidden @ w["second"] + w["second_bias"]).relu()
        odds = (hidden @ w["last"] + inputs @ (w["direct"] * kept) + w["bias"])[:, 0].clamp(-30, 30).exp()
        zeros = torch.zeros(len(chosen))
        wanted = zeros.index_add(0, owner, odds * right)
        loss = zeros.index_add(0, owner, odds).log1p() - torch.where(wanted > 0, wanted, 1).log()
        loss.mean().backward()
        optimizer.step()
        optimizer.zero_grad()
    return {name: tensor.detach().numpy() for name, tensor in w.items()}


def fit_softmax(inputs: Floats, classes: Sequence[int], count: int, penalty: float) -> Floats:
    """Multinomial logistic regression: a column of weights for each class."""
    x, y = torch.from_numpy(inputs), torch.tensor(classes, dtype=torch.long)
    weights = torch.zeros(x.shape[1], count, requires_grad=True)
    optimizer = torch.optim.LBFGS([weights], max_iter=150, line_search_fn="strong_wolfe")

    def step() -> Tensor:
        optimizer.zero_grad()
        loss = nn.functional.cross_entropy(x @ weights, y) + penalty * weights.square().sum()
        loss.backward()
        return loss

    optimizer.step(step)
    return np.asarray(weights.detach().numpy(), np.float32)
