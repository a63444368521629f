"""A multilingual encoder of short strings: a pinned base from the Hub, plus the changes that we trained."""

import threading
from collections.abc import Sequence
from typing import NamedTuple

import ml_dtypes  # noqa: F401  # It teaches NumPy the base's bfloat16.
import numpy as np
import onnx
from cachetools import LRUCache
from safetensors import safe_open

from screens import runtime
from screens.language.query import COLORS, TASKS
from screens.language.tokens import LABEL_TOKENS, Tokens, packed, tokenize
from screens.runtime import Floats
from vga_common.pins import ENCODER, pinned_file
from vga_common.work import tenant

WEIGHTS = runtime.WEIGHTS / "encoder.onnx"
WIDTH = 384
WORD_VECTORS = "embeddings.word_embeddings.weight"
BASE_PREFIX = "base/"
"""The graph's inputs that have this prefix are the base's tensors."""
MAX_CLAUSES = 6
HEADS: dict[str, Sequence[object]] = {
    "task": TASKS,
    "clauses": range(1, MAX_CLAUSES + 1),
    "either": (False, True),
    "part": ("shared", "first", "inside"),
    "value": ("first", "last", "inside"),
    "number": (None, *range(21)),
    "color": ("", *COLORS),
}
"""What it says of each token. The first three are read at a request's start mark."""
OUTPUTS = [f"{head}.{answer}" for head, answers in HEADS.items() for answer in answers]

_CACHED_TOKENS = 20_000  # Their vectors take 35 MB.
_BATCH_ROWS = 16


def columns(head: str) -> slice:
    start = WIDTH + OUTPUTS.index(f"{head}.{HEADS[head][0]}")
    return slice(start, start + len(HEADS[head]))


class Encoded(NamedTuple):
    tokens: Tokens
    outputs: Floats
    """For each token, its vector and then `OUTPUTS`."""


class Encoder:
    """Thread-safe."""

    def __init__(self) -> None:
        self._base = safe_open(pinned_file(ENCODER, "model.safetensors"), "numpy")
        model = onnx.load(WEIGHTS)
        for wanted in [entry for entry in model.graph.input if entry.name.startswith(BASE_PREFIX)]:
            tensor = self._base.get_tensor(wanted.name.removeprefix(BASE_PREFIX)).astype(np.float32)
            model.graph.initializer.append(onnx.numpy_helper.from_array(tensor, wanted.name))
            model.graph.input.remove(wanted)
        self._network = runtime.named(runtime.load(model.SerializeToString()), OUTPUTS, WEIGHTS)
        # Most of the base is this table, which stays on the disk but for the rows that are used.
        self._vectors = self._base.get_slice(WORD_VECTORS)
        self._cache: LRUCache[tuple[str, str, int], Encoded] = LRUCache(
            _CACHED_TOKENS, lambda e: len(e.outputs)
        )
        self._lock = threading.Lock()

    def encode(self, texts: Sequence[str], limit: int) -> list[Encoded]:
        """`limit` is the most tokens that are read of each."""
        owner = tenant()
        with self._lock:
            found = {text: known for text in texts if (known := self._cache.get((owner, text, limit)))}
        fresh = self._run([tokenize(text, limit) for text in dict.fromkeys(texts) if text not in found])
        with self._lock:
            self._cache.update({(owner, e.tokens.text, limit): e for e in fresh if e.tokens.whole})
        found |= {encoded.tokens.text: encoded for encoded in fresh}
        return [found[text] for text in texts]

    def likeness(self, first: str, second: str) -> float:
        """The cosine of their meanings, which is high for a label and its translation."""
        a, b = (one.outputs[:, :WIDTH].mean(0) for one in self.encode([first, second], LABEL_TOKENS))
        return float(a @ b / (np.linalg.norm(a) * np.linalg.norm(b)))

    def _run(self, strings: Sequence[Tokens]) -> list[Encoded]:
        if not strings:
            return []
        inputs, starts = packed(strings)
        used, places = np.unique(inputs.pop("ids"), return_inverse=True)
        table = np.concatenate([self._vectors[i : i + 1] for i in used.tolist()]).astype(np.float32)
        batches = [
            runtime.run(
                self._network,
                vectors=table[places[row : row + _BATCH_ROWS]],
                **{name: array[row : row + _BATCH_ROWS] for name, array in inputs.items()},
            )
            for row in range(0, len(places), _BATCH_ROWS)
        ]
        flat = np.concatenate(batches).reshape(-1, WIDTH + len(OUTPUTS))
        return [Encoded(t, flat[at : at + len(t.ids)].copy()) for t, at in zip(strings, starts, strict=True)]
