"""Loads the locator's weights, and finds the element that a request means."""

import json
import threading
from dataclasses import dataclass
from pathlib import Path
from weakref import WeakKeyDictionary

import numpy as np
from cachetools import cachedmethod
from safetensors import safe_open

from screens import runtime
from screens.geometry import Box
from screens.grounding.locate.aim import aimed
from screens.grounding.locate.features import Featurizer
from screens.grounding.locate.scene import Scene
from screens.grounding.locate.scorer import Calibration, Scorer, Shares, decide
from screens.grounding.logistic import require_features
from screens.language.description import Description, parse
from screens.language.embedding import WIDTH, Embedder
from screens.language.task import TASKS, Task, task_features
from screens.perception.document import Element
from screens.runtime import Floats
from screens.screen import Screen

WEIGHTS = runtime.WEIGHTS / "locator.safetensors"


@dataclass(frozen=True)
class Choice:
    element: Element | None
    """None if nothing on the screen is meant. In a long text, `content` is narrowed to the words meant."""
    confidence: float
    """The chance that this choice is right."""
    sure: bool
    """Whether an element was chosen with enough confidence to act on."""


def request_features(
    featurizer: Featurizer, scorer: Scorer, scene: Scene, description: Description
) -> Floats:
    """The "Email" of "the field under Email" is located first, like any request."""
    anchors = [
        scorer.probabilities(featurizer.matrix(scene, parse(words, scene.texts.pairs, related=False), []))
        for _, words in description.anchors
    ]
    return featurizer.matrix(scene, description, anchors)


def feature_names(featurizer: Featurizer) -> dict[str, list[str]]:
    """The inputs of each head, in order, as this code computes them for a one-element screen."""
    box, embedder = Box(0, 0, 1, 1), featurizer.embedder
    scene = Scene([Element(box, box, "icon")], (1, 1), embedder)
    # The task head's inputs are hashed words, which have no names, so one request's values stand for them.
    task = task_features("tap the menu", embedder)
    buckets = [f"bucket {i} of {len(task)} = {task[i]:.1f}" for i in np.flatnonzero(task[:-WIDTH])]
    return {
        "scorer": list(featurizer.columns(scene, parse(""), [])),
        "calibration": [*Shares._fields, "bias"],
        "task": [*buckets, *(f"output {name}" for name in TASKS)],
    }


class Locator:
    """Thread-safe. Making one loads the embedding model, so keep it."""

    def __init__(self, weights: Path = WEIGHTS) -> None:
        heads: dict[str, dict[str, Floats]] = {}
        with safe_open(weights, "numpy") as file:
            metadata = {key: json.loads(value) for key, value in file.metadata().items()}
            for key in file.keys():  # noqa: SIM118 - not a mapping
                head, _, name = key.partition("/")
                heads.setdefault(head, {})[name] = file.get_tensor(key).astype(np.float32)
        self._embedder = Embedder(heads["adapter"])
        self._featurizer = Featurizer(self._embedder, heads["labels"]["common"], metadata["literal"])
        for head, names in feature_names(self._featurizer).items():
            fitted = metadata.get("features", {}).get(head, [])
            require_features(f"The {head} head in {weights}", fitted, names)
        self._scorer = Scorer(heads["scorer"])
        self._calibration = Calibration(**heads["calibration"])
        self._task = heads["task"]["weights"]
        self._scenes: WeakKeyDictionary[Screen, Scene] = WeakKeyDictionary()
        self._lock = threading.Lock()

    def rank(self, screen: Screen, request: str) -> list[tuple[Element, float]]:
        """Every element with its probability, likeliest first. What is missing from 1 is "none"."""
        if not screen.elements:
            return []
        chances = self._chances(self._scene(screen), request)
        return [(screen.elements[i], float(chances[i])) for i in np.argsort(-chances, kind="stable")]

    def locate(self, screen: Screen, request: str) -> Choice:
        if not screen.elements:
            return Choice(None, 1.0, False)
        scene = self._scene(screen)
        decision = decide(self._chances(scene, request), scene.layout)
        element = None if decision.element is None else aimed(screen.elements[decision.element], request)
        return Choice(element, *self._calibration.judge(decision))

    def task(self, question: str) -> Task:
        return TASKS[int((task_features(question, self._embedder) @ self._task).argmax())]

    def _chances(self, scene: Scene, request: str) -> Floats:
        return self._scorer.probabilities(
            request_features(self._featurizer, self._scorer, scene, parse(request, scene.texts.pairs))
        )

    @cachedmethod(lambda self: self._scenes, key=lambda _, screen: screen, lock=lambda self: self._lock)
    def _scene(self, screen: Screen) -> Scene:
        return Scene(screen.elements, screen.size, self._embedder)
