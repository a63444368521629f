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
from training.common.cache import digest
from training.fac.batches.packing import ImageRef
from training.fac.model.architectures import Tensors, architecture_of
from vga_common.errors import InputError


class Fetched(NamedTuple):
    image: ImageRef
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
        self._architecture = architecture_of(self._family)
        self._module = getattr(network.model, self._architecture.tower).to(device).eval()
        delattr(network.model, self._architecture.tower)
        self._config, self._device = network.config, device
        self._processor = image_processor(base)
        self._cache = cache and cache / f"tower-{self._fingerprint()}"
        self._bytes_left = 0
        if cache:
            # A screen's tiles take up to 15 MB, and checkpoints need the disk more.
            cache.mkdir(parents=True, exist_ok=True)
            self._bytes_left = shutil.disk_usage(cache).free // 4 // int(os.environ.get("WORLD_SIZE", 1))

    def fetch(self, image_ref: ImageRef) -> Fetched:
        """Loads the cached output, or else prepares the input. It needs no device, so threads run it."""
        if (path := self._path(image_ref)) and path.exists():
            return Fetched(image_ref, load_file(path), cached=True)
        shot = decode(image_ref.path.read_bytes())
        if shot.id != image_ref.content_id:
            raise InputError(f"{image_ref.path} has changed since the run started.")
        inputs = pixels(self._processor, View(shot, self._family, image_ref.single))
        return Fetched(image_ref, dict(inputs.to(self._module.dtype)), cached=False)

    def encode(self, fetched: Fetched) -> Tensors:
        path = self._path(fetched.image)
        if not fetched.cached and path and path.exists():  # It was fetched before an earlier pass saved it.
            fetched = self.fetch(fetched.image)
        tensors = {name: tensor.to(self._device) for name, tensor in fetched.tensors.items()}
        if fetched.cached:
            return tensors
        with torch.no_grad():
            encoded = self._architecture.encode(self._module, self._config, tensors, fetched.image.single)
        if path and self._bytes_left > 0:
            self._bytes_left -= encoded["states"].nbytes
            with scratch(path.parents[1]) as partial:
                write_synced(partial / path.name, [save(encoded)])
                path.parent.mkdir(exist_ok=True)
                (partial / path.name).replace(path)
        return encoded

    def _fingerprint(self) -> str:
        """A hash of all that decides the outputs, so that models tuned from one base share a cache."""
        weights = hashlib.sha256()
        for weight in self._module.parameters():
            weights.update(weight.detach().flatten().view(torch.uint8).cpu().numpy())
        layer = getattr(self._config, "vision_feature_layer", None)
        views = repr(self._family), [self._family.processor_options(single) for single in (True, False)]
        return digest(weights.hexdigest(), layer, views, self._processor.to_json_string())

    def _path(self, image_ref: ImageRef) -> Path | None:
        key = digest(image_ref.content_id, image_ref.single)
        return self._cache and self._cache / key[:2] / f"{key}.safetensors"
