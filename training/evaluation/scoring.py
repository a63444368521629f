"""From replies to scores, for each shape of dataset."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean

from training.common.datasets import NO_ANSWER, Row, Shape
from training.evaluation.clients.prediction import Prediction, Target
from training.evaluation.judge import Judgement
from training.evaluation.metrics import Estimate, answer_f1, estimate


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
    return {"grounding": "accuracy", "statements": "accuracy", "screenqa": "f1", "llava": "f1"}.get(shape)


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
        case "llava":
            return answer_f1(reply.answer, row.answers)
        case "gui-bench":
            return None


def summarize(shape: Shape, metric: str, outcomes: Sequence[Outcome]) -> dict[str, Estimate]:
    """`metric` over all rows comes first. A figure that no row bears on is left out."""

    def mean(
        among: Callable[[Outcome], object], value: Callable[[Outcome], float | None] = lambda o: o.score
    ) -> Estimate | None:
        return estimate((o.row.image, float(value(o) or 0)) for o in outcomes if among(o))

    figures = {metric: mean(lambda o: True)}
    for kind in sorted({o.row.kind for o in outcomes if o.row.kind}):
        figures[f"{metric}/kind/{kind}"] = mean(lambda o: o.row.kind == kind)  # noqa: B023
    if shape == "grounding":
        figures["grounded_precision"] = mean(lambda o: o.target and o.status == "grounded")
        figures["grounded_share"] = mean(lambda o: o.target, lambda o: o.status == "grounded")
        figures["wrongly_absent"] = mean(lambda o: o.row.boxes, lambda o: o.status == "not_on_screen")
    elif shape == "screenqa":
        figures[f"{metric}/answerable"] = mean(lambda o: set(o.row.answers) != {NO_ANSWER})
        figures[f"{metric}/unanswerable"] = mean(lambda o: set(o.row.answers) == {NO_ANSWER})
    elif shape == "statements":
        figures[f"{metric}/true"] = mean(lambda o: o.row.true)
        figures[f"{metric}/false"] = mean(lambda o: not o.row.true)
        figures["false_passes"] = mean(lambda o: not o.row.true, lambda o: o.verdict)
        figures["undecided"] = mean(lambda o: o.reply, lambda o: o.verdict is None)
    return {name: figure for name, figure in figures.items() if figure}
