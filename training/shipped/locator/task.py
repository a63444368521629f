"""Fits the linear head that tells locating from answering and checking."""

import random
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from screens.language.embedding import Embedder
from screens.language.task import TASKS, task_features
from screens.runtime import Floats
from training.common.jsonfile import read_text
from training.shipped.labelled import LabelledScreen, fold
from training.shipped.locator.glossary import Concept
from training.shipped.locator.scorer import fit_softmax

# Such a question is answered in words, even where it was written as a goal.
_ASKS_A_VALUE = re.compile(r"(what|which|who|when|why|how (many|much|long))\b", re.IGNORECASE)
_YES_OR_NO = re.compile(r"(is|are|does|do|was|were|has|have|did)\b(?!.* or )", re.IGNORECASE)
_FILLS = 12
_PENALTY = 3e-5


def fit_task(
    rows: Sequence[LabelledScreen], glossary: Sequence[Concept], embedder: Embedder
) -> tuple[Floats, str]:
    """Gives weights fitted on all screens, and the accuracy on a fifth that a first fit held out."""
    labelled = [(text, task, fold(row.image, 5) == 0) for row in rows for text, task in _labelled(row)]
    examples = labelled + [(text, task, False) for text, task in _written(rows, glossary)]
    inputs = np.array([task_features(text, embedder) for text, _, _ in examples])
    classes = np.array([TASKS.index(task) for _, task, _ in examples])
    held = np.array([held for _, _, held in examples])
    weights = fit_softmax(inputs[~held], classes[~held].tolist(), len(TASKS), _PENALTY)
    right = (inputs @ weights).argmax(1) == classes
    scores = [(task, right[held & (classes == i)]) for i, task in enumerate(TASKS)]
    report = ", ".join(f"{task} {hits.sum()}/{len(hits)}" for task, hits in scores)
    weights = fit_softmax(inputs, classes.tolist(), len(TASKS), _PENALTY)
    return weights, f"Tasks told right on held-out screens: {report}"


def _labelled(row: LabelledScreen) -> list[tuple[str, str]]:
    requests = [r.question for r in row.requests if not _ASKS_A_VALUE.match(r.question)]
    return [
        *((text, "locate") for text in requests if not _YES_OR_NO.match(text)),
        *((q.question, "check" if _YES_OR_NO.match(q.question) else "answer") for q in row.questions),
        *((statement.text, "check") for statement in row.statements),
    ]


def _written(rows: Sequence[LabelledScreen], glossary: Sequence[Concept]) -> list[tuple[str, str]]:
    """The forms in `tasks.txt`, which the labels lack. A `{}` stands for a goal or a statement."""
    rng = random.Random(0)
    statements = [s.text for row in rows if fold(row.image, 5) for s in row.statements if "?" not in s.text]
    goals = [text for c in glossary for text in c.requests if re.match("(see|get|change|find|add) ", text)]
    examples = [(concept.labels[0], "locate") for concept in glossary[::2]]
    for line in read_text(Path(__file__).with_name("tasks.txt")).splitlines():
        task, forms = line.split(" = ")
        fills = statements if task == "check" else goals
        for form in forms.split(" | "):
            chosen = rng.choices(fills, k=_FILLS if "{}" in form else 3)
            examples += [(form.format(fill), task) for fill in chosen]
    return examples
