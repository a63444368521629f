"""The classifier's network, its training loop and its export."""

from pathlib import Path

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from torch import nn

from screens.perception.icons import SIDE

_BATCH = 128


def build(classes: int) -> nn.Sequential:
    layers = []
    for before, after, size, stride in (
        (2, 24, 5, 2),
        (24, 32, 3, 1),
        (32, 64, 3, 2),
        (64, 64, 3, 1),
        (64, 96, 3, 2),
    ):
        layers += [
            nn.Conv2d(before, after, size, stride, size // 2, bias=False),
            nn.BatchNorm2d(after),
            nn.ReLU(inplace=True),
        ]
    head = [
        nn.Flatten(),
        nn.Linear(96 * (SIDE // 8) ** 2, 192, bias=False),
        nn.BatchNorm1d(192),
        nn.ReLU(),
        nn.Dropout(0.1),
    ]
    return nn.Sequential(*layers, *head, nn.Linear(192, classes))


def fit(network: nn.Sequential, patches: NDArray[np.uint8], targets: NDArray[np.int64], steps: int) -> None:
    network.to(memory_format=torch.channels_last).train()
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 4e-3, total_steps=steps, pct_start=0.15)
    inputs, labels = torch.from_numpy(patches), torch.from_numpy(targets)
    for step in range(steps):
        chosen = torch.randint(len(inputs), (_BATCH,))
        batch = (inputs[chosen] / 255).contiguous(memory_format=torch.channels_last)
        loss = nn.functional.cross_entropy(network(batch), labels[chosen], label_smoothing=0.03)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
        if step % 250 == 0:
            print(f"step {step} of {steps}: loss {loss.item():.2f}", flush=True)


def export(network: nn.Sequential, classes: list[str], path: Path) -> None:
    """The class names travel in the file, so they cannot drift from the weights."""
    whole = nn.Sequential(network, nn.Softmax(1)).to(memory_format=torch.contiguous_format).eval()
    example = (torch.zeros(2, 2, SIDE, SIDE),)
    torch.onnx.export(
        whole, example, path, input_names=["patches"], dynamic_axes={"patches": {0: "count"}}, dynamo=False
    )
    model = onnx.load(path)
    onnx.helper.set_model_props(model, {"classes": "\n".join(classes)})
    onnx.save(model, path)
