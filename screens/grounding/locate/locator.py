"""The locator's public face."""

import json
import threading
from dataclasses import dataclass
from pathlib import Path
from weakref import WeakKeyDictionary

import numpy as np
from safetensors import safe_open

from screens import runtime
from screens.grounding.locate.aim import aimed
from screens.grounding.locate.features import Featurizer
from screens.grounding.locate.scene import Scene
from screens.grounding.locate.scorer import Calibration, Scorer, decide
from screens.language.description import Description, parse
from screens.language.embedding import Embedder
from screens.language.task import TASKS, Task, task_features
from screens.perception.elements import Element
from screens.runtime import Floats
from screens.screen import Screen

WEIGHTS = runtime.WEIGHTS / "locator.safetensors"


@dataclass(frozen=True)
class Choice:
    element: Element | None
    """None: not on this screen. In a long text, its `content` is narrowed to the words that are meant."""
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


class Locator:
    """Thread-safe. Making one loads the embedding model, so keep it."""

    def __init__(self, weights: Path = WEIGHTS) -> None:
        parts: dict[str, dict[str, Floats]] = {}
        with safe_open(weights, "numpy") as file:
            literal = json.loads(file.metadata()["literal"])
            for key in file.keys():  # noqa: SIM118 - not a mapping
                part, _, name = key.partition("/")
                parts.setdefault(part, {})[name] = file.get_tensor(key).astype(np.float32)
        self._embedder = Embedder(parts["adapter"])
        self._featurizer = Featurizer(self._embedder, parts["labels"]["common"], literal)
        self._scorer = Scorer(parts["scorer"])
        self._calibration = Calibration(**parts["calibration"])
        self._task = parts["task"]["weights"]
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

    def _scene(self, screen: Screen) -> Scene:
        with self._lock:
            scene = self._scenes.get(screen)
        if scene is None:
            scene = Scene(screen.elements, screen.size, self._embedder)
            with self._lock:
                self._scenes[screen] = scene
        return scene
