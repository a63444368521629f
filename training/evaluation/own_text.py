"""What the model says by itself, and what a model that knows nothing would score.

`/v1/ask` may bypass or overrule the model, so its score can be high when the weights are broken.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from statistics import fmean
from typing import cast

from model_store.records import OwnScore
from screens.grounding.proposal import yes_odds
from screens.language.query import Task
from screens.prompt.families import Family
from screens.prompt.prompter import instruction
from training.common.datasets import Row, Shape
from training.evaluation.clients.baseline import conversation, read_reply, read_tap
from training.evaluation.clients.gateway import Gateway
from training.evaluation.clients.prediction import Prediction
from training.evaluation.evaluate import Result, score_rows
from training.evaluation.judge import Judge
from training.evaluation.metrics import estimate
from training.evaluation.runner import Runner

CANNOT_POINT = OwnScore(score=0, interval=(0, 0), blind=0)
"""The score on a grounding set of a model whose family gives no coordinates."""

_MAX_TOKENS: dict[Shape, int] = {"statements": 8, "screenqa": 48, "grounding": 96}
_LONG_ANSWER = 512
_STOCK_REPLIES = ("No answer", "Yes", "No")
_SHUFFLES = 20
_TOP_LOGPROBS = 10  # As many as `/v1/ask` reads.
MIN_FALSE_STATEMENTS = 100
_FALSE_PASSES = 2  # in a hundred


@dataclass(frozen=True)
class OwnText:
    """The gateway's chat endpoint, which returns the model's text unedited."""

    gateway: Gateway
    family: Family
    shape: Shape

    @property
    def identity(self) -> dict[str, str | bool | None]:
        return self.gateway.identity | {"endpoint": "chat", "resolution": "anyres", "screen_text": False}

    def ask(self, row: Row) -> Prediction:
        question = instruction(self.family, cast(Task, self.gateway.options.task), row.question)
        # Tiles come without the screen's text whatever `auto` takes, so every version gets the same prompt.
        messages = conversation(row, question, row.history, detail="high")
        started = time.perf_counter()
        checks = self.gateway.options.task == "check"
        limit = _MAX_TOKENS.get(self.shape, _LONG_ANSWER)
        text, logprobs = self.gateway.chat(messages, limit, _TOP_LOGPROBS if checks else 0)
        reply = read_reply(text, round(time.perf_counter() - started, 3))
        if logprobs:
            return reply.model_copy(update={"yes_odds": yes_odds(logprobs)})
        return read_tap(text, self.family, row, reply.seconds) if self.shape == "grounding" else reply


def own_score(result: Result, runner: Runner, judge: Judge | None) -> OwnScore:
    # Luck falls on each row separately, so this interval does not group the rows by screen.
    figure = estimate(enumerate(outcome.score or 0 for outcome in result.outcomes))
    assert figure, "A dataset has at least one row."
    blind = round(100 * _blind(result, runner, judge), 2)
    odds = [o.reply.yes_odds for o in result.outcomes if o.row.true is False and o.reply]
    threshold = passes_above([one for one in odds if one is not None]) if None not in odds else None
    return OwnScore(
        score=figure.value, interval=(figure.low, figure.high), blind=blind, passes_above=threshold
    )


def passes_above(false_odds: Sequence[float]) -> float | None:
    """The lowest log-odds that at most 2% of the false statements exceed. None if they are too few."""
    if len(false_odds) < MIN_FALSE_STATEMENTS:
        return None
    # Below 0 the model says no, which must never pass a statement.
    return max(sorted(false_odds, reverse=True)[len(false_odds) * _FALSE_PASSES // 100], 0.0)


def _blind(result: Result, runner: Runner, judge: Judge | None) -> float:
    """The best score without seeing the screens: one stock reply to all, or the model's replies shuffled.

    A model that always says the same thing gets exactly the shuffled score.
    """

    def mean(replies: Sequence[Prediction | None]) -> float:
        given = {index: reply for index, reply in enumerate(replies) if reply}
        return fmean(outcome.score or 0 for outcome in score_rows(result.dataset, given, runner, judge))

    said = [outcome.reply for outcome in result.outcomes]
    # Each pass of a judge costs requests, so it marks one shuffle and one stock reply.
    shifts = Random(0).sample(range(1, len(said)), min(1 if judge else _SHUFFLES, len(said) - 1))
    shuffled = fmean([mean(said[shift:] + said[:shift]) for shift in shifts] or [0])
    stock = _STOCK_REPLIES[:1] if judge else _STOCK_REPLIES
    return max([shuffled, *(mean([read_reply(text, 0)] * len(said)) for text in stock)])
