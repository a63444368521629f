"""From replies to scores, for each shape of dataset."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from statistics import fmean

from training.common.datasets import NO_ANSWER, Row, Shape
from training.evaluation.clients.prediction import Prediction, Target
from training.evaluation.judge import Judgement
from training.evaluation.metrics import Estimate, answer_f1, estimate, same_data

BREAKDOWNS = ("kind", "group")
"""The fields of a row by which figures are broken down, under names such as `f1/kind/count`."""


@dataclass(frozen=True)
class Outcome:
    row: Row
    reply: Prediction | None
    judgement: Judgement | None
    error: str | None
    score: float | None
    """From 0 to 1; None when the dataset needs a judge and there is none."""

    @property
    def status(self) -> str | None:
        return self.reply.status if self.reply else None

    @property
    def target(self) -> Target | None:
        return self.reply.target if self.reply else None

    @property
    def verdict(self) -> bool | None:
        return self.reply.verdict if self.reply else None


def main_metric(shape: Shape, judged: bool) -> str | None:
    if judged:
        return "judge"
    return {
        "grounding": "accuracy",
        "statements": "accuracy",
        "screenqa": "f1",
        "extract": "exact",
        "llava": "f1",
    }.get(shape)


def score(shape: Shape, row: Row, reply: Prediction, judgement: Judgement | None = None) -> float | None:
    if judgement:
        return fmean(judgement.marks) / 10
    abstained = reply.status == "not_on_screen"
    match shape:
        case "grounding" if not row.boxes:
            return float(abstained)
        case "grounding":
            target = reply.target
            return float(target is not None and any(box.contains(*target.tap) for box in row.boxes))
        case "statements":
            return float(reply.verdict is row.true)
        case "screenqa":
            return answer_f1(None if abstained else reply.short_answer or "", row.answers)
        case "extract":
            return float(same_data(reply.data, row.data))
        case "llava":
            return answer_f1(reply.answer, row.answers)
        case "gui-bench":
            return None


def summarize(shape: Shape, metric: str, outcomes: Sequence[Outcome]) -> dict[str, Estimate]:
    """`metric` over all rows comes first. A figure that no row bears on is left out."""
    figures = _headline(shape, metric, outcomes) | _details(shape, metric, outcomes)
    for field in BREAKDOWNS:
        for value in sorted({getattr(o.row, field) for o in outcomes} - {None, ""}):
            own = _headline(shape, metric, [o for o in outcomes if getattr(o.row, field) == value])
            figures |= {f"{name}/{field}/{value}": figure for name, figure in own.items()}
    return {name: figure for name, figure in figures.items() if figure}


def _headline(shape: Shape, metric: str, outcomes: Sequence[Outcome]) -> dict[str, Estimate | None]:
    mean = partial(_mean, outcomes)
    figures = {metric: mean(lambda o: True)}
    if shape == "grounding":
        figures["grounded_precision"] = mean(_is_grounded_tap)
        figures["grounded_coverage"] = mean(lambda o: o.row.boxes, _is_grounded_tap)
    elif shape in ("screenqa", "extract"):
        figures[f"grounded_{metric}"] = mean(lambda o: o.status == "grounded")
    elif shape == "statements":
        figures["false_passes"] = mean(lambda o: not o.row.true, lambda o: o.verdict)
        figures["false_alarms"] = mean(lambda o: o.row.true, lambda o: o.verdict is False)
    return figures


def _details(shape: Shape, metric: str, outcomes: Sequence[Outcome]) -> dict[str, Estimate | None]:
    """The figures that are given only over all rows."""
    mean = partial(_mean, outcomes)
    figures = {}
    if shape == "grounding":
        figures["grounded_share"] = mean(lambda o: o.target, _is_grounded_tap)
        figures["wrongly_absent"] = mean(lambda o: o.row.boxes, lambda o: o.status == "not_on_screen")
    elif shape == "screenqa":
        figures[f"{metric}/answerable"] = mean(lambda o: set(o.row.answers) != {NO_ANSWER})
        figures[f"{metric}/unanswerable"] = mean(lambda o: set(o.row.answers) == {NO_ANSWER})
    elif shape == "statements":
        figures[f"{metric}/true"] = mean(lambda o: o.row.true)
        figures[f"{metric}/false"] = mean(lambda o: not o.row.true)
        figures["undecided"] = mean(lambda o: o.reply, lambda o: o.verdict is None)
    return figures


def _mean(
    outcomes: Sequence[Outcome],
    among: Callable[[Outcome], object],
    value: Callable[[Outcome], float | None] = lambda o: o.score,
) -> Estimate | None:
    return estimate((o.row.image, float(value(o) or 0)) for o in outcomes if among(o))


def _is_grounded_tap(outcome: Outcome) -> bool:
    return outcome.target is not None and outcome.status == "grounded"
