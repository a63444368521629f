"""From labelled screens to the scorer's inputs."""

import random
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from screens.grounding.locate.features import Featurizer
from screens.grounding.locate.locator import request_features
from screens.grounding.locate.scene import Scene
from screens.grounding.locate.scorer import Scorer
from screens.language.description import parse
from screens.language.embedding import Embedder
from screens.language.words import Labels
from screens.runtime import Floats
from training.shipped.locator.glossary import Concept
from training.shipped.locator.labels import Example, View
from training.shipped.locator.scorer import Sample, fit_scorer
from training.shipped.locator.synthetic import synthetic_examples

_RARE = 3


class Case(NamedTuple):
    view: View
    scene: Scene
    example: Example
    features: Floats


def literal_words(views: Sequence[View]) -> dict[str, float]:
    """How often each word of a request is printed on its target; "" stands for the rare words."""
    said: Counter[str] = Counter()
    printed: Counter[str] = Counter()
    for view in views:
        for example in view.examples:
            if example.targets:
                overlap = Labels([view.elements[i].text for i in example.targets]).overlap(example.request)
                said.update(overlap.words)
                printed.update(w for w, x in zip(overlap.words, overlap.found.max(1), strict=True) if x > 0.5)
    rare = [word for word, count in said.items() if count < _RARE]
    usual = (sum(printed[word] for word in rare) + 1) / (sum(said[word] for word in rare) + 2)
    shares = {
        word: (printed[word] + 2 * usual) / (count + 2) for word, count in said.items() if count >= _RARE
    }
    return {word: round(share, 3) for word, share in (shares | {"": usual}).items()}


def common_labels(glossary: Sequence[Concept], embedder: Embedder) -> Floats:
    return embedder.embed(sorted({label for concept in glossary for label in concept.labels[:2]}))


def make_cases(splits: Sequence[tuple[Sequence[View], Featurizer]]) -> list[Case]:
    """Each split's screens are seen through its featurizer, which must not have been fitted on them."""
    rng = random.Random(0)
    cases, related = [], []
    for views, featurizer in splits:
        for view in views:
            scene = Scene(view.elements, view.size, featurizer.embedder)
            examples = [*view.examples, *synthetic_examples(view, rng.choice(views), rng)]
            descriptions = [parse(example.request, scene.texts.pairs) for example in examples]
            # Embedding all the texts in one batch fills the embedder's cache faster.
            featurizer.embedder.tokens([text for d in descriptions for text in (d.text, d.target, d.rest)])
            for example, description in zip(examples, descriptions, strict=True):
                if description.anchors:
                    related.append((view, scene, example, featurizer, description))
                else:
                    cases.append(Case(view, scene, example, featurizer.matrix(scene, description, [])))
    # Anchors are located by a scorer, so a first one learns from the requests that have none.
    scorer = Scorer(fit_scorer(samples(cases), networks=1, epochs=6))
    return cases + [
        Case(view, scene, example, request_features(featurizer, scorer, scene, description))
        for view, scene, example, featurizer, description in related
    ]


def samples(cases: Sequence[Case]) -> list[Sample]:
    """Leaves out requests whose target was not detected, since no choice is right for those."""
    return [Sample(c.features, c.example.targets) for c in cases if c.example.targets or c.example.is_absent]
