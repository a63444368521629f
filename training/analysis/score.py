"""How well a model predicts held-out answers. One pass a screen, so it costs far less than generating."""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np
import torch

from training.analysis.loading import load
from training.evaluation.metrics import Estimate, estimate
from training.fac.batches.plan import Packed
from training.fac.model.language_model import token_losses

_RESAMPLES = 2000


class Mark(NamedTuple):
    file: int
    screen: str
    loss: float
    """The mean over the sample's answer tokens."""
    exact: bool
    """Whether greedy decoding would write the whole answer, token for token."""


def mark(model: Path, packed: Sequence[Packed], cache: Path | None) -> list[Mark]:
    tower, student = load(model, cache)
    marks = []
    for pack, lessons in packed:
        with torch.no_grad():
            logits = student(pack, pack.shown and tower.see(tower.fetch(pack.shown)))
        losses = token_losses(logits, pack).split(pack.lengths)
        right = (logits.argmax(1).cpu() == torch.as_tensor(pack.targets)).split(pack.lengths)
        marks += [
            Mark(lesson.level[0], str(lesson.image or lesson.place), float(loss.mean()), bool(hits.all()))
            for lesson, loss, hits in zip(lessons, losses, right, strict=True)
        ]
    return marks


def summary(marks: Sequence[Mark], reference: Sequence[Mark]) -> tuple[str, str, str]:
    """The loss, its distance from the reference's on the same samples, and the share of exact answers."""
    exact: Estimate | None = estimate((m.screen, m.exact) for m in marks)
    assert exact
    gaps = [m.loss - other.loss for m, other in zip(marks, reference, strict=True)]
    low, high = _interval([m.screen for m in marks], gaps)
    return (
        f"{fmean(m.loss for m in marks):.3f}",
        f"{fmean(gaps):+.3f} ({low:+.3f} to {high:+.3f})" if any(gaps) else "",
        f"{exact.value:.0f}% ({exact.low:.0f} to {exact.high:.0f})",
    )


def _interval(screens: Sequence[str], values: Sequence[float]) -> tuple[float, float]:
    """95%, for the mean, from resampling whole screens."""
    groups = np.unique(screens, return_inverse=True)[1]
    sums, counts = np.bincount(groups, values), np.bincount(groups)
    picks = np.random.default_rng(0).integers(len(sums), size=(_RESAMPLES, len(sums)))
    low, high = np.percentile(sums[picks].sum(1) / counts[picks].sum(1), [2.5, 97.5])
    return low, high
