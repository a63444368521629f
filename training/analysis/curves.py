"""Loss curves of several runs, stage by stage, each with a degree-3 fit."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from training.analysis.figures import DPI
from training.fac.losses import read_losses


class Curve(NamedTuple):
    run: str
    stage: str
    losses: Sequence[float]
    fit: Sequence[float]

    @property
    def scatter(self) -> float:
        """The root mean square of the distance from the fit: the paper's "fluctuation"."""
        return float(np.std(np.subtract(self.losses, self.fit)))


def read_curves(runs: Sequence[Path]) -> list[Curve]:
    names = [run.resolve().name for run in runs]
    curves = []
    for run, name in zip(runs, names if len(set(names)) == len(runs) else map(str, runs), strict=True):
        stages = defaultdict(list)
        for step in read_losses(run):
            stages[step.stage].append(step.loss)
        curves += [Curve(name, stage, losses, _fit(losses)) for stage, losses in stages.items()]
    return curves


def plot(curves: Sequence[Curve], out: Path) -> None:
    stages = list(dict.fromkeys(curve.stage for curve in curves))
    runs = list(dict.fromkeys(curve.run for curve in curves))
    figure = Figure((1 + 3.6 * len(stages), 3.6), layout="constrained")
    panels = figure.subplots(1, len(stages), sharey=True, squeeze=False)[0]
    panels[0].set_ylabel("loss per answer token")
    for curve in curves:
        panel, color = panels[stages.index(curve.stage)], f"C{runs.index(curve.run)}"
        steps = range(1, len(curve.losses) + 1)
        panel.plot(steps, curve.losses, ".-", color=color, alpha=0.3, linewidth=0.8)
        panel.plot(steps, curve.fit, color=color, linewidth=2, label=curve.run.replace("$", r"\$"))
        panel.set(title=curve.stage, xlabel="step")
        panel.locator_params(axis="x", integer=True)
        panel.legend(frameon=False)
    figure.savefig(out, dpi=DPI)


def _fit(losses: Sequence[float]) -> list[float]:
    if len(losses) < 5:  # A cubic passes through any four points.
        return list(losses)
    steps = np.arange(len(losses))
    return list(np.polynomial.Polynomial.fit(steps, losses, 3)(steps))
