"""The model that runs when none is named, and the measurements that `auto` reads for it."""

from dataclasses import replace
from pathlib import Path

from pydantic import TypeAdapter

from model_store.records import Evaluation
from model_store.resolve import ResolvedModel, resolve
from vga_common.pins import SMOLVLM

BASE_MODEL = SMOLVLM
EMBEDDED_NAME = "vga-small"
EMBEDDED_MODEL = str(Path(__file__).parent / "weights" / EMBEDDED_NAME)
"""A LoRA adapter on `BASE_MODEL`."""


def resolve_served(model: str | None, store: str | None = None, weights: bool = True) -> ResolvedModel:
    """Like `resolve`, but it knows the embedded model by name, and adds the shipped measurements."""
    resolved = resolve(EMBEDDED_MODEL if model is None or model == EMBEDDED_NAME else model, store, weights)
    if not is_embedded(model):
        return resolved
    measured = TypeAdapter(dict[str, tuple[Evaluation, ...]]).validate_json(
        Path(__file__).with_suffix(".json").read_bytes()
    )
    return replace(resolved, evaluations=measured.get(resolved.name, ()))


def is_embedded(model: str | None) -> bool:
    """Whether it is the embedded model or its base, which were measured alike."""
    return model in (None, EMBEDDED_NAME, EMBEDDED_MODEL, BASE_MODEL)


def is_merged_copy(root: str) -> bool:
    """Whether a folder that vLLM serves, perhaps on another machine, is the embedded model."""
    path = Path(root)
    return path.parent.name == "merged" and path.name == resolve(EMBEDDED_MODEL, weights=False).version
