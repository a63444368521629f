"""The frozen vision tower, and its outputs on disk."""

import hashlib
import os
import shutil
from pathlib import Path
from typing import Any, NamedTuple

import torch
from safetensors.torch import load_file, save
from transformers.models.auto.image_processing_auto import AutoImageProcessor

from model_store.disk import scratch, write_synced
from screens.image import decode
from screens.prompt.families import load_family
from screens.prompt.views import View
from training.data.files import digest
from training.fac.batches.packing import Shown
from training.fac.model.architectures import Tensors, parts_of
from vga_common.errors import InputError


class Fetched(NamedTuple):
    shown: Shown
    tensors: Tensors
    cached: bool
    """Whether they are the tower's output already, or its input."""


def image_processor(folder: Path) -> Any:
    return AutoImageProcessor.from_pretrained(folder, backend="pil")


def pixels(processor: Any, view: View) -> Any:
    return processor([view.image()], return_tensors="pt", **view.family.processor_options(view.single))


class Tower:
    def __init__(self, network: Any, base: Path, device: Any, cache: Path | None) -> None:
        """Takes the tower out of `network`, so that no optimizer or checkpoint ever sees it."""
        self._family = load_family(base)
        self._parts = parts_of(self._family)
        self._module = getattr(network.model, self._parts.tower).to(device).eval()
        delattr(network.model, self._parts.tower)
        self._config, self._device = network.config, device
        self._processor = image_processor(base)
        self._cache = cache and cache / f"tower-{self._fingerprint()}"
        self._room = 0
        if cache:
            # A screen's tiles take up to 15 MB, and checkpoints need the disk more.
            cache.mkdir(parents=True, exist_ok=True)
            self._room = shutil.disk_usage(cache).free // 4 // int(os.environ.get("WORLD_SIZE", 1))

    def fetch(self, shown: Shown) -> Fetched:
        """The work that needs no device, which threads can do ahead."""
        if (path := self._path(shown)) and path.exists():
            return Fetched(shown, load_file(path), cached=True)
        shot = decode(shown.image.read_bytes())
        if shot.id != shown.id:
            raise InputError(f"{shown.image} has changed since the run started.")
        inputs = pixels(self._processor, View(shot, self._family, shown.single))
        return Fetched(shown, dict(inputs.to(self._module.dtype)), cached=False)

    def see(self, fetched: Fetched) -> Tensors:
        path = self._path(fetched.shown)
        if not fetched.cached and path and path.exists():  # It was fetched before an earlier pass saved it.
            fetched = self.fetch(fetched.shown)
        tensors = {name: tensor.to(self._device) for name, tensor in fetched.tensors.items()}
        if fetched.cached:
            return tensors
        with torch.no_grad():
            seen = self._parts.see(self._module, self._config, tensors, fetched.shown.single)
        if path and self._room > 0:
            self._room -= seen["states"].nbytes
            with scratch(path.parents[1]) as partial:
                write_synced(partial / path.name, [save(seen)])
                path.parent.mkdir(exist_ok=True)
                (partial / path.name).replace(path)
        return seen

    def _fingerprint(self) -> str:
        """Of all that decides the outputs, so that the models tuned from one base share them."""
        weights = hashlib.sha256()
        for weight in self._module.parameters():
            weights.update(weight.detach().flatten().view(torch.uint8).cpu().numpy())
        layer = getattr(self._config, "vision_feature_layer", None)
        views = repr(self._family), [self._family.processor_options(single) for single in (True, False)]
        return digest(weights.hexdigest(), layer, views, self._processor.to_json_string())

    def _path(self, shown: Shown) -> Path | None:
        key = digest(shown.id, shown.single)
        return self._cache and self._cache / key[:2] / f"{key}.safetensors"
