"""The log of a run: one line for each step."""

from pathlib import Path

from pydantic import BaseModel, FiniteFloat

from training.common.jsonfile import read_rows

LOSSES = "losses.jsonl"


class Step(BaseModel, frozen=True):
    step: int
    """Counts from 1, and runs on across stages."""
    stage: str
    loss: FiniteFloat
    gradient_norm: float
    learning_rate: float
    samples: int
    tokens: int
    seconds: float


def read_losses(run: Path) -> list[Step]:
    return [row.parse(Step) for row in read_rows(run / LOSSES)]
