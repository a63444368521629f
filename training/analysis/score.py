"""How well a model predicts held-out answers. One pass a screen, so it costs far less than generating."""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np
import torch

from training.evaluation.metrics import estimate
from training.fac.batches.plan import Packed
from training.fac.model.language_model import load_frozen, token_losses

_RESAMPLES = 2000


class SampleScore(NamedTuple):
    file: int
    screen: str
    loss: float
    """The mean over the sample's answer tokens."""
    exact: bool
    """Whether greedy decoding would write the whole answer, token for token."""


def score_samples(model: Path, packed: Sequence[Packed], cache: Path | None) -> list[SampleScore]:
    tower, trainable = load_frozen(model, cache)
    scores = []
    for pack, examples in packed:
        with torch.no_grad():
            logits = trainable(pack, pack.image and tower.encode(tower.fetch(pack.image)))
        losses = token_losses(logits, pack).split(pack.lengths)
        right = (logits.argmax(1).cpu() == torch.as_tensor(pack.targets)).split(pack.lengths)
        scores += [
            SampleScore(
                example.level[0], str(example.image or example.place), float(loss.mean()), bool(hits.all())
            )
            for example, loss, hits in zip(examples, losses, right, strict=True)
        ]
    return scores


def summary(scores: Sequence[SampleScore], reference: Sequence[SampleScore]) -> tuple[str, str, str]:
    """The loss, its distance from the reference's on the same samples, and the share of exact answers."""
    exact = estimate((s.screen, s.exact) for s in scores)
    assert exact
    gaps = [s.loss - other.loss for s, other in zip(scores, reference, strict=True)]
    low, high = _interval([s.screen for s in scores], gaps)
    return (
        f"{fmean(s.loss for s in scores):.3f}",
        f"{fmean(gaps):+.3f} ({low:+.3f} to {high:+.3f})" if any(gaps) else "",
        f"{exact.value:.0f}% ({exact.low:.0f} to {exact.high:.0f})",
    )


def _interval(screens: Sequence[str], values: Sequence[float]) -> tuple[float, float]:
    """A 95% bootstrap interval for the mean, from resampling whole screens."""
    groups = np.unique(screens, return_inverse=True)[1]
    sums, counts = np.bincount(groups, values), np.bincount(groups)
    picks = np.random.default_rng(0).integers(len(sums), size=(_RESAMPLES, len(sums)))
    low, high = np.percentile(sums[picks].sum(1) / counts[picks].sum(1), [2.5, 97.5])
    return low, high
