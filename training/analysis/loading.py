"""A model as training sees it, to look at and not to change."""

from pathlib import Path

import torch

from screens.prompt.families import load_family
from training.fac.model.architectures import parts_of
from training.fac.model.language_model import Student, load_network
from training.fac.model.tower import Tower


def load(model: Path, cache: Path | None) -> tuple[Tower, Student]:
    parts = parts_of(load_family(model))
    device, dtype = ("cuda", "bfloat16") if torch.cuda.is_available() else ("cpu", "float32")
    network = load_network(model, dtype).requires_grad_(False)
    return Tower(network, model, device, cache), Student(network, parts).to(device).eval()
