"""Trains both networks together, so that the detector's features hold what the relation model needs."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

from screens.perception.networks.detector import CELL, decode
from screens.perception.networks.relations import Part, network_inputs
from training.shipped.checkpoints import BFLOAT16, Run
from training.shipped.perception.detector import Detector
from training.shipped.perception.losses import detector_losses, relation_losses
from training.shipped.perception.relations import RelationModel
from training.shipped.perception.retouching import retouched, toggle_patches
from training.shipped.perception.samples import ZOOMS, Sample, stored, varied
from training.shipped.perception.targets import FALSE, IGNORED, cell_targets, part_targets, shown_parts
from vga_common.pins import DETECTOR_BACKBONE, pinned_file

_BATCH = 4
_RATE = 1.2e-3
_REAL_SHARE = 0.5
_PATCHED = 800  # rendered screens, whose toggles are painted onto real ones
_REAL_FROM = 0.125  # of the run; the few real screens are worth more once the basics are learnt
_OWN_DETECTIONS_FROM = 0.2  # of the run; before that, the detector's findings are mostly noise


class Networks(torch.nn.Module):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.detector = Detector()
        self.detector.load_backbone(pinned_file(DETECTOR_BACKBONE, "model.safetensors"))
        self.detector.to(memory_format=torch.channels_last)
        self.relations = RelationModel()


@dataclass(frozen=True)
class _Batch:
    samples: list[Sample]
    pixels: Any
    scales: list[float]
    parts: list[list[Part]]
    cells: dict[str, Any]


def train(samples: Sequence[Sample], steps: int, checkpoint: Path, start: Networks | None = None) -> Networks:
    """Resumes from `checkpoint`. A step's batch depends only on its number. `start` has had its basics."""
    torch.manual_seed(0)
    networks, basics = (start, 0) if start else (Networks(), steps)
    trained = [weight for weight in networks.parameters() if weight.requires_grad]
    groups = [
        {
            "params": [w for w in trained if (w.ndim > 1) == decays],
            "weight_decay": 0.05 * decays,
            "peak": _RATE,
        }
        for decays in (True, False)
    ]
    optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)
    run = Run(networks, optimizer, steps, checkpoint)
    for batch in _batches(samples, run.done, steps, _REAL_FROM * basics):
        random = np.random.default_rng([1, run.done])
        run.step(_losses(networks, batch, run.done >= _OWN_DETECTIONS_FROM * basics, random))
    networks.eval()
    return networks


def _losses(
    networks: Networks, batch: _Batch, own_detections: bool, random: np.random.Generator
) -> dict[str, Any]:
    with torch.autocast("cpu", enabled=BFLOAT16):
        features, outputs = networks.detector(batch.pixels)
    outputs, rows = outputs.float(), []
    for sample, scale, parts, predicted in zip(
        batch.samples, batch.scales, batch.parts, outputs, strict=True
    ):
        detections = decode(predicted.detach().numpy()) if own_detections and random.random() < 0.7 else None
        shown, owners = shown_parts(sample, parts, scale, detections, random)
        shown, owners = shown or [Part("glyph", parts[0].box)], owners or [FALSE]
        size = round(sample.screen.size[0] * scale), round(sample.screen.size[1] * scale)
        row = network_inputs(shown, size, 1, (outputs.shape[3], outputs.shape[2]))
        row["words"] *= random.random(row["words"].shape) < 0.6  # Other apps use other words.
        rows.append(row | part_targets(sample, shown, owners) | {"padding": np.zeros(len(shown), bool)})
    fill = {"answers": IGNORED, "groups": FALSE, "padding": True}
    padded = {
        name: pad_sequence([torch.from_numpy(row[name]) for row in rows], True, fill.get(name, 0))
        for name in rows[0]
    }
    inputs = (padded[name] for name in ("boxes", "points", "traits", "words", "padding"))
    with torch.autocast("cpu", enabled=BFLOAT16):
        answers, links = networks.relations(features, *inputs)
    return detector_losses(outputs, batch.cells) | relation_losses(answers.float(), links.float(), padded)


def _worth(sample: Sample) -> int:
    """A real screen is drawn more often for each rare thing on it."""
    elements = sample.screen.elements
    rare = ((e.checked is not None, e.kind == "field", not e.enabled, e.covered) for e in elements)
    return 2 + sum(map(any, zip(*rare, strict=True)))


def _batches(samples: Sequence[Sample], done: int, steps: int, real_from: float) -> Iterator[_Batch]:
    """Screens of one shape go together, so that little time goes on padding."""
    real = np.array([sample.real for sample in samples])
    worth = real * np.array([_worth(sample) for sample in samples])
    patches = toggle_patches([*compress(samples, real), *list(compress(samples, ~real))[:_PATCHED]])
    mixed = np.where(
        real, _REAL_SHARE * worth / max(worth.sum(), 1), (1 - _REAL_SHARE) / max((~real).sum(), 1)
    )
    shapes = np.log([sample.screen.size[1] / sample.screen.size[0] for sample in samples])

    def make(step: int) -> _Batch:
        random = np.random.default_rng([0, step])
        chances = mixed * (~real | (step >= real_from))
        alike = chances * (np.abs(shapes - random.choice(shapes, p=chances / chances.sum())) < 0.08)
        drawn = [samples[i] for i in random.choice(len(samples), _BATCH, p=alike / alike.sum())]
        pictures = [retouched(one, patches, random) if one.real else (one, stored(one)[0]) for one in drawn]
        chosen = [sample for sample, _ in pictures]
        zoom = random.choice(ZOOMS)
        images, scales, parts = zip(*(varied(one, own, zoom, random) for one, own in pictures), strict=True)
        height, width = (-(-max(image.shape[axis] for image in images) // 32) * 32 for axis in (0, 1))
        padded = [
            cv2.copyMakeBorder(i, 0, height - len(i), 0, width - i.shape[1], cv2.BORDER_REPLICATE)
            for i in images
        ]
        targets = [
            cell_targets(sample, scale, (width // CELL, height // CELL))
            for sample, scale in zip(chosen, scales, strict=True)
        ]
        cells = torch.utils.data.default_collate(targets)
        pixels = (
            torch.from_numpy(np.stack(padded))
            .permute(0, 3, 1, 2)
            .to(torch.bfloat16 if BFLOAT16 else torch.float32)
        )
        return _Batch(chosen, pixels, list(scales), list(parts), cells)

    with ThreadPoolExecutor(1) as loader:
        coming = loader.submit(make, done)
        for step in range(done, steps):
            ready, coming = coming, loader.submit(make, step + 1)
            yield ready.result()
