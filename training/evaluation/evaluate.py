"""One evaluation: ask every row, judge if there is a judge, and score."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from training.common.datasets import Dataset
from training.evaluation.clients.prediction import Prediction, System
from training.evaluation.judge import Judge, Judgement
from training.evaluation.metrics import Calibration, Estimate, calibration
from training.evaluation.runner import Runner
from training.evaluation.scoring import Outcome, main_metric, score, summarize
from vga_common.errors import InputError


@dataclass(frozen=True)
class Result:
    dataset: Dataset
    system: Mapping[str, str | bool | None]
    judge: Mapping[str, str] | None
    metric: str | None
    """The key of the main figure in `metrics`."""
    metrics: Mapping[str, Estimate]
    calibration: Calibration | None
    outcomes: tuple[Outcome, ...]


def evaluate(
    dataset: Dataset,
    system: System,
    runner: Runner,
    judge: Judge | None = None,
    *,
    count_failures: bool = False,
) -> Result:
    """A row that fails stops the scoring, unless `count_failures` makes it a miss."""
    rows = dataset.rows
    screens: dict[Path, list[int]] = defaultdict(list)
    for index, row in enumerate(rows):
        screens[row.image].append(index)
    identity = [dataset.digest, system.identity]
    replies, failures = runner.run(
        "Asking", lambda i: system.ask(rows[i]), Prediction, screens.values(), identity
    )
    if failures and not (count_failures and replies):
        advice = "; without --record, --count-failures scores them as misses" if replies else ""
        raise _unscored(dataset, failures, advice)

    metric = main_metric(dataset.shape, judge is not None)
    scored = score_rows(dataset, replies, runner, judge)
    outcomes = [replace(outcome, error=failures.get(i)) for i, outcome in enumerate(scored)]
    taps = [
        (o.target.confidence, o.score or 0) for o in outcomes if o.target and o.target.confidence is not None
    ]
    return Result(
        dataset,
        system.identity,
        judge.identity if judge else None,
        metric,
        summarize(dataset.shape, metric, outcomes) if metric else {},
        calibration(taps) if dataset.shape == "grounding" else None,
        tuple(outcomes),
    )


def score_rows(
    dataset: Dataset, replies: Mapping[int, Prediction], runner: Runner, judge: Judge | None
) -> list[Outcome]:
    """`replies` is keyed by row index. A row without a reply scores 0."""
    rows = dataset.rows
    judgements: dict[int, Judgement] = {}
    if judge:
        cases = {i: (rows[i].question, rows[i].answers[0], replies[i].answer) for i in sorted(replies)}
        groups, identity = [[i] for i in cases], [cases, judge.identity]
        judgements, unjudged = runner.run(
            "Judging", lambda i: judge.mark(*cases[i]), Judgement, groups, identity
        )
        if unjudged:  # A judge's failure is not the model's fault, so it never counts as a miss.
            raise _unscored(dataset, unjudged, "")

    metric = main_metric(dataset.shape, judge is not None)
    outcomes = []
    for index, row in enumerate(rows):
        reply, judgement = replies.get(index), judgements.get(index)
        value = score(dataset.shape, row, reply, judgement) if reply else 0.0
        outcomes.append(Outcome(row, reply, judgement, None, value if metric else None))
    return outcomes


def _unscored(dataset: Dataset, failures: Mapping[int, str], advice: str) -> InputError:
    first = min(failures)
    return InputError(
        f"{len(failures)} of {len(dataset.rows)} rows failed, so nothing was scored. Running again retries "
        f"only those{advice}. The first is {dataset.rows[first].place}: {failures[first]}"
    )
