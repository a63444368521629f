"""Evaluations attached to a version in the model store."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import median

from model_store.names import is_version
from model_store.records import FULL_PATH, Evaluation, ServingPath, fastest_accurate_path
from model_store.store import Store
from screens.errors import InputError
from training.evaluation.datasets import Dataset
from training.evaluation.evaluate import Result, evaluate
from training.evaluation.gateway import Gateway, Options
from training.evaluation.judge import Judge
from training.evaluation.report import publish
from training.evaluation.runner import Runner
from training.evaluation.scoring import Outcome

# The path that needs the screen's text goes first, so that its time includes reading the screen.
_PATHS: tuple[ServingPath, ...] = (("336", True), ("336", False), FULL_PATH)


def record(dataset: Dataset, gateway: Gateway, runner: Runner, judge: Judge | None, out: Path) -> None:
    """Measures the path that the options name, or else every path that `auto` chooses from."""
    store = Store()
    version = _stored_version(store, gateway)
    asked = gateway.options
    paths = [asked]
    if (asked.resolution, asked.screen_text) == ("auto", None):
        paths = [Options(asked.task, *path) for path in _PATHS]
    evaluations = []
    for options in paths:
        result = evaluate(dataset, replace(gateway, options=options), runner, judge)
        publish(result, out / _name(options.resolution, options.screen_text))
        evaluations.append(_evaluation(result, options))
    # All or none: half of the comparison could move `auto` to the wrong path.
    for evaluation in evaluations:
        store.record(gateway.model, version, evaluation)
    chosen = fastest_accurate_path(store.evaluations(gateway.model, version), asked.task) or FULL_PATH
    print(f"Recorded on {gateway.model}@{version}. From its next start, {asked.task} takes {_name(*chosen)}.")


def _stored_version(store: Store, gateway: Gateway) -> str:
    advice = "--record needs a version from the store: `vga models add` it, and serve it as NAME@VERSION."
    if not is_version(gateway.version or ""):
        raise InputError(f"{advice} The gateway serves {gateway.model}.")
    try:
        return store.manifest(f"{gateway.model}@{gateway.version}").version
    except InputError as error:
        raise InputError(f"{advice} {error}") from None


def _name(resolution: str, screen_text: bool | None) -> str:
    return resolution + {True: "-with-text", False: "-without-text", None: ""}[screen_text]


def _evaluation(result: Result, options: Options) -> Evaluation:
    figure = next(iter(result.metrics.values()))
    return Evaluation.model_validate(
        {
            "dataset": result.dataset.name,
            "digest": result.dataset.digest,
            "task": options.task,
            # Two judges' marks are not comparable, so the gate must see two metrics.
            "metric": f"judge:{result.judge['model']}" if result.judge else result.metric,
            "score": figure.value,
            "interval": (figure.low, figure.high),
            "rows": figure.rows,
            "resolution": options.resolution,
            "screen_text": options.screen_text,
            "median_seconds": new_screen_seconds(result.outcomes),
        }
    )


def new_screen_seconds(outcomes: Sequence[Outcome]) -> float:
    """Of each screen's first question. Later ones hit the cache, where tiles cost no more than one view."""
    first = {outcome.row.image: outcome.reply.seconds for outcome in reversed(outcomes) if outcome.reply}
    return median(first.values())
