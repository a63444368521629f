"""Fits the network that picks an answer among a screen's spans."""

import json
import random
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from safetensors.numpy import save_file

from screens.grounding.mentions import words
from screens.grounding.spans import Spans, feature_names
from screens.screen import Screen
from training.evaluation.metrics import answer_f1
from training.shipped.locator.scorer import Sample, fit_scorer

_VOCABULARY = 110
_NETWORKS = 3
_EPOCHS = 10
_COUNTS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
# A rater may write "enabled" or "two" where the screen shows "on" or "2".
_AS_SHOWN = {"enabled": "on", "disabled": "off"} | {word: str(i + 1) for i, word in enumerate(_COUNTS)}


class Question(NamedTuple):
    image: str
    text: str
    answers: tuple[str, ...]
    """Empty when the screen does not say."""

    def score(self, said: str) -> float:
        return answer_f1(said, [*self.answers, *(_AS_SHOWN[a] for a in self.answers if a in _AS_SHOWN)])


def open_questions(images: Sequence[str], yes_or_no: Sequence[tuple[str, str]]) -> list[Question]:
    """Questions that no span answers, which must be left to the model."""
    texts, chance = Path(__file__).with_name("open_questions.txt").read_text().splitlines(), random.Random(0)
    asked = [(image, chance.choice(texts)) for image in images[::2]] + list(yes_or_no[::2])
    return [Question(image, text, ("an explanation",)) for image, text in asked]


def vocabulary_of(questions: Sequence[Question]) -> list[str]:
    # Counted by screen, so that one app's words stay out.
    uses = sorted({(word, question.image) for question in questions for word in words(question.text)})
    return [word for word, _ in Counter(word for word, _ in uses).most_common(_VOCABULARY)]


def make_samples(
    screens: Mapping[str, Screen], questions: Sequence[Question], vocabulary: Sequence[str]
) -> list[tuple[str, Sample]]:
    spans = {image: Spans(s.elements, s.size) for image, s in screens.items() if s.elements}
    samples = []
    for question in questions:
        if (found := spans.get(question.image)) and found.spans:
            scores = [question.score(span.text) for span in found.spans]
            right = tuple(i for i, score in enumerate(scores) if score == max(scores) > 0.6)
            targets = (right or (len(scores),)) if question.answers else ()
            samples.append((question.image, Sample(found.features(question.text, vocabulary), targets)))
    return samples


def fit_reader(samples: Sequence[Sample], vocabulary: Sequence[str], out: Path) -> None:
    metadata = {"vocabulary": json.dumps(vocabulary), "features": json.dumps(feature_names(vocabulary))}
    save_file(fit_scorer(samples, _NETWORKS, _EPOCHS), out, metadata)
