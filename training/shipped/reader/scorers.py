"""Fits the logistic scorers that choose between answers and that judge statements."""

from collections.abc import Callable, Mapping, Sequence
from statistics import fmean

import numpy as np

from screens.grounding import answers, claims
from screens.grounding.locate.locator import Locator
from screens.grounding.logistic import Features
from screens.screen import Screen
from training.shipped.locator.scorer import fit_softmax
from training.shipped.reader.labels import Claim
from training.shipped.reader.replies import Asked, RawCompletion
from training.shipped.reader.spans import Question

Example = tuple[Features, bool]
ReaderFor = Callable[[str], answers.Reader]
"""A reader that was not fitted on the screen of this name."""


def fit_logistic(examples: Sequence[Example], penalty: float) -> Features:
    names = sorted({name for features, _ in examples for name in features})
    inputs = np.array([[features.get(name, 0) for name in names] for features, _ in examples], np.float32)
    weights = fit_softmax(inputs, [int(right) for _, right in examples], 2, penalty)
    return {name: round(float(yes - no), 3) for name, (no, yes) in zip(names, weights, strict=True)}


def fit_answer_scorers(
    screens: Mapping[str, Screen],
    questions: Sequence[Question],
    replies: Mapping[Asked, RawCompletion],
    reader: ReaderFor,
) -> dict[str, Features]:
    features, scores = [], []
    for question in questions:
        if reply := replies.get((question.image, "answer", question.text)):
            screen, logprobs = screens[question.image], [entry["logprob"] for entry in reply.logprobs]
            opinion = reader(question.image).read(screen.elements, screen.size, question.text)
            candidates = answers.compare(
                screen.elements, question.text, reply.said.strip(), logprobs, opinion
            )
            rival = candidates.rival.text if candidates.rival else ""
            features.append(candidates.features)
            scores.append(
                (question.score(candidates.short), question.score(rival), float(not question.answers))
            )
    fitted = {}
    for source, column in zip(answers.SOURCES, zip(*scores, strict=True), strict=True):
        print(
            f"Always {source}, its refusals scored 0: F1 {100 * fmean(column):.1f} on {len(column)} questions"
        )
        examples = [(f, score > 0.6) for f, score in zip(features, column, strict=True)]
        fitted[str(source)] = fit_logistic(examples, 2e-3)
    return fitted


def claim_examples(
    screens: Mapping[str, Screen],
    labelled: Sequence[Claim],
    replies: Mapping[Asked, RawCompletion],
    reader: ReaderFor,
) -> list[Example]:
    locator, examples = Locator(), []
    for claim in labelled:
        features = claims.gather(locator, reader(claim.image), screens[claim.image], claim.text).features
        if reply := replies.get((claim.image, "check", claim.text)):
            features |= {"model": claims.yes_odds(reply.logprobs), "model_asked": 1}
        examples.append((features, claim.true))
    return examples
