"""ONNX Runtime sessions that share the machine politely."""

import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime as ort
from numpy.typing import NDArray

from vga_common.work import checkpoint

WEIGHTS = Path(__file__).with_name("weights")
Floats = NDArray[np.float32]

# Our networks are small: past this many threads they only wait for each other.
_MAX_THREADS = 4


def thread_count() -> int:
    """The cores that this process may use, or OMP_NUM_THREADS where that is fewer."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(cores, int(asked) if asked.isdigit() else _MAX_THREADS))


def load(model: Path | bytes) -> ort.InferenceSession:
    options = ort.SessionOptions()
    options.intra_op_num_threads = thread_count()
    options.log_severity_level = 3
    options.enable_mem_pattern = False  # A plan is kept per input shape, and ours rarely repeat.
    # Idle workers would spin on the cores that the language model needs next.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    network = ort.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    network._model_bytes = None  # ONNX Runtime keeps these only in case the providers change.
    return network


@cache
def session(path: Path, names: tuple[str, ...] = ()) -> ort.InferenceSession:
    """One session per file and process; `run` is thread-safe. `names` must be those stored in the file."""
    return named(load(path), names, path)


def named(network: ort.InferenceSession, names: Sequence[str], path: Path) -> ort.InferenceSession:
    """Weights bind to inputs and outputs by position, so the names that the file stores must be `names`."""
    if names and network.get_modelmeta().custom_metadata_map.get("names") != "\n".join(names):
        raise RuntimeError(
            f"{path} was trained on other inputs or outputs than this code has. Train it again."
        )
    return network


def run_all(network: ort.InferenceSession, **inputs: NDArray[Any]) -> Any:
    """Networks take most of our time, so each run is a place to pause or stop."""
    checkpoint()
    return network.run(None, inputs)


def run(network: ort.InferenceSession, **inputs: NDArray[Any]) -> Any:
    """The first output."""
    return run_all(network, **inputs)[0]


def softmax(logits: NDArray[Any]) -> Floats:
    """Along the last axis."""
    chances: Floats = np.exp(logits - np.logaddexp.reduce(logits, axis=-1, keepdims=True))
    return chances
