"""The router and the head: their layers, their training, and their ONNX files."""

import random
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from screens.perception.text.scripts.reader import FEATURES
from screens.perception.text.scripts.spelling import ALPHABET, SCRIPTS
from training.shipped.onnx_file import halved, save, traced
from training.shipped.scripts.samples import OTHER, STEPS, Sample

_ROWS, _CHANNELS = 6, 192
_WIDTH, _BLOCKS = 224, 4
_BATCH_COLUMNS = 1280
_CLASSES = {glyph: i for i, glyph in enumerate(ALPHABET)}
# The recogniser's own version, which the router must share to join its graph.
_OPSET = 11


class _Block(nn.Module):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.mix = nn.Conv2d(_WIDTH, _WIDTH, (1, 7), padding=(0, 3), groups=_WIDTH)
        self.mlp = nn.Sequential(
            nn.LayerNorm(_WIDTH), nn.Linear(_WIDTH, 2 * _WIDTH), nn.ReLU(), nn.Linear(2 * _WIDTH, _WIDTH)
        )

    def forward(self, columns: Tensor) -> Tensor:
        mixed = self.mix(columns.unsqueeze(1).permute(0, 3, 1, 2)).permute(0, 2, 3, 1).flatten(1, 2)
        return columns + self.mlp(mixed)


class _WholeLine(nn.Module):  # type: ignore[misc]
    """Tells each column about the line: most Cyrillic capitals differ from small letters only in height."""

    def __init__(self) -> None:
        super().__init__()
        self.mlp = nn.Sequential(nn.LayerNorm(_WIDTH), nn.Linear(_WIDTH, 32), nn.ReLU())
        self.spread = nn.Linear(32, _WIDTH)

    def forward(self, columns: Tensor) -> Tensor:
        return columns + self.spread(self.mlp(columns).mean(1, keepdim=True))


class Head(nn.Sequential):  # type: ignore[misc]
    """From lines, columns, rows and channels to the logit of each glyph at each column."""

    def __init__(self) -> None:
        super().__init__(
            nn.Flatten(2),
            nn.Linear(_ROWS * _CHANNELS, _WIDTH),
            _Block(),
            _WholeLine(),
            *(_Block() for _ in range(_BLOCKS - 1)),
            nn.LayerNorm(_WIDTH),
            nn.Linear(_WIDTH, len(ALPHABET)),
        )


class Router(nn.Module):  # type: ignore[misc]
    """From the same features to the logit of each script. One foreign word in a long line decides."""

    def __init__(self) -> None:
        super().__init__()
        self.narrow = nn.Linear(_CHANNELS, 24)
        self.wide = nn.Conv1d(_ROWS * 24, 96, 6, stride=2, padding=2)
        self.decide = nn.Sequential(nn.Linear(2 * 96, 64), nn.ReLU(), nn.Linear(64, OTHER + 1))

    def forward(self, features: Tensor) -> Tensor:
        columns = self.wide(self.narrow(features).relu().flatten(2).transpose(1, 2)).relu()
        return self.decide(torch.cat([columns.amax(2), columns.mean(2)], 1))


def fit(head: Head, router: Router, samples: Sequence[Sample], epochs: int) -> None:
    rng = random.Random(0)
    batches = [batch for _ in range(epochs) for batch in _batches(samples, rng)]
    weights = [*head.parameters(), *router.parameters()]
    groups = [{"params": head.parameters()}, {"params": router.parameters()}]
    optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer,
        [2.5e-3, 1.5e-3],
        len(batches),
        pct_start=0.08,
        anneal_strategy="linear",
        cycle_momentum=False,
    )
    losses = []
    for step, batch in enumerate(batches, 1):
        # Lines of a batch are of nearly one length, and a repeated last column looks like more margin.
        length = max(len(line.features) for line in batch)
        columns = [line.features.take(range(length), axis=0, mode="clip") for line in batch]
        # Losing some channels for a whole line stands in for the fonts that were never drawn.
        kept = functional.dropout(torch.ones(len(batch), 1, 1, _CHANNELS), 0.08) / STEPS
        features = torch.from_numpy(np.stack(columns)).bfloat16() * kept.bfloat16()
        with torch.autocast("cpu", torch.bfloat16):
            glyphs, scripts = head(features), router(features)
        routing = functional.cross_entropy(scripts.float(), torch.tensor([line.script for line in batch]))
        reading = _ctc(glyphs.float(), [line.glyphs for line in batch])
        optimizer.zero_grad()
        (routing + reading).backward()
        nn.utils.clip_grad_norm_(weights, 2, foreach=True)
        optimizer.step()
        schedule.step()
        losses.append((reading.item(), routing.item()))
        if step % 1000 == 0:
            print(f"step {step} of {len(batches)}: losses {np.mean(losses[-1000:], 0).round(3)}", flush=True)


def _ctc(logits: Tensor, labels: list[str | None]) -> Tensor:
    known = {i: glyphs for i, glyphs in enumerate(labels) if glyphs is not None}
    if not known:
        return torch.zeros(())
    total = functional.ctc_loss(
        logits[list(known)].log_softmax(2).transpose(0, 1),
        torch.tensor([_CLASSES[glyph] for glyphs in known.values() for glyph in glyphs], dtype=torch.long),
        [logits.shape[1]] * len(known),
        list(map(len, known.values())),
        reduction="sum",
        zero_infinity=True,
    )
    return total * 4 / _BATCH_COLUMNS


def _batches(samples: Sequence[Sample], rng: random.Random) -> Iterator[list[Sample]]:
    batches: list[list[Sample]] = [[]]
    for line in sorted(samples, key=lambda line: len(line.features) + 4 * rng.random()):
        if len(batches[-1]) * len(line.features) >= _BATCH_COLUMNS:
            batches.append([])
        batches[-1].append(line)
    yield from rng.sample(batches, len(batches))


class _Served(nn.Module):  # type: ignore[misc]
    """Takes the features as the recogniser lays them out, and gives chances."""

    def __init__(self, network: nn.Module, mean: NDArray[np.float32], deviation: NDArray[np.float32]) -> None:
        super().__init__()
        self.network, self.mean, self.scale = network, torch.tensor(mean), torch.tensor(1 / deviation)

    def forward(self, features: Tensor) -> Tensor:
        return self.network((features.permute(0, 3, 2, 1) - self.mean) * self.scale).softmax(-1)


def export(
    network: Head | Router, mean: NDArray[np.float32], deviation: NDArray[np.float32], path: Path
) -> None:
    inputs = {"features": (torch.zeros(1, _CHANNELS, _ROWS, 20), {3: "columns"})}
    model = halved(traced(_Served(network, mean, deviation), inputs, _OPSET, output_names=["chances"]))
    if isinstance(network, Router):
        save(_fragment(model.graph), SCRIPTS, path)
    else:
        save(model, ALPHABET, path)


def _fragment(graph: onnx.GraphProto) -> onnx.ModelProto:
    """Not a whole model: only the nodes and outputs to add to the recogniser's graph."""
    graph = onnx.compose.add_prefix_graph(graph, "router/")
    link = onnx.helper.make_node("Identity", [FEATURES], [graph.input[0].name])
    tapped = onnx.helper.make_tensor_value_info(FEATURES, onnx.TensorProto.FLOAT, None)
    return onnx.ModelProto(
        graph=onnx.GraphProto(
            node=[link, *graph.node], initializer=graph.initializer, output=[tapped, *graph.output]
        )
    )
