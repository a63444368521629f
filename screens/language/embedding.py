"""Sentence embeddings of short strings, on ONNX Runtime."""

import threading
from collections.abc import Mapping, Sequence
from itertools import groupby

import numpy as np
import onnx
import onnxruntime
from cachetools import LRUCache
from tokenizers import Tokenizer

from screens.runtime import Floats, run
from vga_common.pins import EMBEDDER, pinned_file
from vga_common.work import tenant

WIDTH = 384
MAX_TOKENS = 48
_MAX_CHARACTERS = 8 * MAX_TOKENS
_CACHED_TOKENS = 40_000  # Their vectors take 61 MB.
_BATCH_TOKENS = 1024


def unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-6)
    return scaled


def _adapted(path: str, adapter: Mapping[str, Floats]) -> bytes:
    model = onnx.load(path)
    tensors = {tensor.name: tensor for tensor in model.graph.initializer}
    # In the ONNX file a weight has only a number, but the MatMul that uses it is named after its layer.
    products = {node.name: node for node in model.graph.node}
    for layer in {name.rpartition(".")[0] for name in adapter}:
        node = products["/" + layer.replace(".", "/").replace("layer/", "layer.") + "/MatMul"]
        tensor = tensors[node.input[1]]
        change = adapter[f"{layer}.down"].astype(np.float32) @ adapter[f"{layer}.up"].astype(np.float32)
        tensor.CopyFrom(
            onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(tensor) + change, tensor.name)
        )
    return bytes(model.SerializeToString())


class Embedder:
    """Thread-safe. Only the first `MAX_TOKENS` word pieces of a string count."""

    def __init__(self, adapter: Mapping[str, Floats] | None = None) -> None:
        """`adapter` holds LoRA factors, `LAYER.down` and `LAYER.up`, to add to the model's weights."""
        self._tokenizer = Tokenizer.from_file(pinned_file(EMBEDDER, "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_TOKENS)
        path = pinned_file(EMBEDDER, "onnx/model.onnx")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # Requests already run side by side.
        self._session = onnxruntime.InferenceSession(
            _adapted(path, adapter) if adapter else path, options, providers=["CPUExecutionProvider"]
        )
        self._cache: LRUCache[tuple[str, str], Floats] = LRUCache(_CACHED_TOKENS, getsizeof=len)
        self._lock = threading.Lock()

    def embed(self, texts: Sequence[str]) -> Floats:
        """One unit vector for each string."""
        means = [states.mean(0) for states in self.tokens(texts)]
        return unit(np.array(means, np.float32).reshape(-1, WIDTH))

    def tokens(self, texts: Sequence[str]) -> list[Floats]:
        """For each string, a vector for each word piece, between a start and an end mark."""
        # The tokenizer is uncased, and refuses the lone surrogates that JSON can carry.
        keys = [text[:_MAX_CHARACTERS].lower().encode(errors="replace").decode() for text in texts]
        owner = tenant()
        with self._lock:
            found = {key: self._cache[owner, key] for key in keys if (owner, key) in self._cache}
        fresh = self._run([key for key in dict.fromkeys(keys) if key not in found])
        with self._lock:
            self._cache.update({(owner, key): states for key, states in fresh.items()})
        found |= fresh
        return [found[key] for key in keys]

    def _run(self, texts: list[str]) -> dict[str, Floats]:
        ids = {text: self._tokenizer.encode(text).ids for text in texts}
        states: dict[str, Floats] = {}
        # Strings of one length run together, so that no time goes on padding.
        for length, group in groupby(sorted(ids, key=lambda t: len(ids[t])), lambda t: len(ids[t])):
            alike, step = list(group), _BATCH_TOKENS // length
            for start in range(0, len(alike), step):
                batch = alike[start : start + step]
                pieces = np.array([ids[text] for text in batch], np.int64)
                feed = {
                    "input_ids": pieces,
                    "attention_mask": np.ones_like(pieces),
                    "token_type_ids": np.zeros_like(pieces),
                }
                rows = run(self._session, **feed)
                states.update((text, row.copy()) for text, row in zip(batch, rows, strict=True))
        return states
