"""Whether a question asks to find something, to read something or to judge a statement."""

import zlib
from typing import Literal, get_args

import numpy as np

from screens.language.embedding import Embedder
from screens.language.words import split
from screens.runtime import Floats

Task = Literal["locate", "answer", "check"]
TASKS: tuple[Task, ...] = get_args(Task)
_BUCKETS = 4096
_WORDS = 30


def task_features(question: str, embedder: Embedder) -> Floats:
    """Hashed words and an embedding. Case and punctuation are dropped: they say little about the task."""
    words = split(question[: 20 * _WORDS])[:_WORDS]
    hashed = np.zeros(_BUCKETS, np.float32)
    openings = ["^" + " ".join(words[:length]) for length in range(4)]
    pairs = [f"{first} {second}" for first, second in zip(words, [*words[1:], "$"], strict=False)]
    for weight, terms in ((1.0, openings), (0.6, words), (0.4, pairs)):
        hashed[[zlib.crc32(term.encode()) % _BUCKETS for term in terms]] += weight
    return np.concatenate([hashed, 2 * embedder.embed([" ".join(words)])[0]])
