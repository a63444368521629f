"""One step of training, on one device or sharded over several."""

import math
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice, tee
from typing import Any

import torch

from training.common.parallel import in_order
from training.fac.batches.packing import Pack
from training.fac.batches.plan import Batch
from training.fac.config import Stage
from training.fac.distributed import World
from training.fac.model.architectures import Tensors
from training.fac.model.language_model import TrainableModel, token_losses
from training.fac.model.tower import Fetched, Tower
from training.fac.optimizer import adam

_MAX_GRADIENT_NORM = 1.0
_FETCHERS = 4


class Trainer:
    def __init__(self, tower: Tower, model: TrainableModel, world: World) -> None:
        self.model, self._tower, self._world = model, tower, world
        self._half = model.network.lm_head.weight.dtype == torch.bfloat16
        if world.size > 1:
            _shard(model, world)
        model.to(world.device)
        self._weights = list(model.trainable_weights().values())
        self.optimizer: Any = None

    def begin_stage(self) -> None:
        """Each stage starts from the last one's weights, with a new optimizer."""
        self.optimizer = adam(self._weights)

    def fetch(self, batches: Iterable[Batch]) -> Iterator[tuple[Batch, Iterable[Fetched | None]]]:
        """Each batch with the images of this process's share, which threads prepare ahead."""

        def images(pack: Pack) -> Fetched | None:
            return pack.image and self._tower.fetch(pack.image)

        now, ahead = tee(batches)
        jobs = (partial(images, pack) for batch in ahead for pack, _ in self._local_packs(batch))
        fetched = in_order(ThreadPoolExecutor(_FETCHERS), jobs, ahead=2 * _FETCHERS)
        for batch in now:
            yield batch, islice(fetched, len(self._local_packs(batch)))

    def step(
        self, batch: Batch, images: Iterable[Fetched | None], rate: float, seed: int
    ) -> tuple[float, float]:
        """Gives the mean loss over the batch's answer tokens before the update, and the gradient's norm."""
        torch.manual_seed(seed)  # A resumed run must round stochastically in the same way.
        device, answers = self._world.device, sum(len(pack.targets) for pack in batch)
        total = torch.zeros((), device=device)
        for (pack, weight), fetched in zip(self._local_packs(batch), images, strict=True):
            encoded = fetched and self._tower.encode(fetched)
            with torch.autocast(device.type, torch.bfloat16, enabled=self._half):
                logits = self.model(pack, encoded)
            loss = token_losses(logits, pack).sum() * weight / answers
            (loss * self._world.size).backward()  # FSDP averages over processes.
            total += loss.detach()
        norm = _unsharded(torch.nn.utils.clip_grad_norm_(self._weights, _MAX_GRADIENT_NORM))
        self.optimizer.param_groups[0]["lr"] = rate
        self.optimizer.step()
        self.optimizer.zero_grad()
        return self._world.sum(total), float(norm)

    def weights(self) -> Tensors:
        """Gathers the trained weights on the main process's CPU. Every process must call it."""
        gathered = (
            (name, _unsharded(weight.detach())) for name, weight in self.model.trainable_weights().items()
        )
        return {name: weight.cpu() for name, weight in gathered if self._world.is_main}

    def _local_packs(self, batch: Batch) -> list[tuple[Pack, int]]:
        """This process's packs with their loss weights. FSDP needs equal counts, so padding has weight 0."""
        ordered = sorted(batch, key=lambda pack: -len(pack.ids))
        padded = [(pack, 1) for pack in ordered] + [(ordered[-1], 0)] * (-len(batch) % self._world.size)
        return padded[self._world.rank :: self._world.size]


def learning_rate(stage: Stage, step: int, steps: int) -> float:
    """A linear warm-up, then a cosine. `step` counts from 0, and none is wasted at a rate of 0."""
    warm = math.ceil(stage.warmup * steps)
    if step < warm:
        return stage.learning_rate * (step + 1) / warm
    return stage.learning_rate * (1 + math.cos(math.pi * (step - warm) / (steps - warm))) / 2


def _unsharded(tensor: Any) -> Any:
    return tensor.full_tensor() if hasattr(tensor, "full_tensor") else tensor


def _shard(model: TrainableModel, world: World) -> None:
    """Uses FSDP2 directly, because accelerate's wrapper would widen bfloat16 weights to float32."""
    from torch.distributed.device_mesh import init_device_mesh
    from torch.distributed.fsdp import fully_shard

    mesh = init_device_mesh(world.device.type, (world.size,))
    for module in (*model.language.layers, model):
        fully_shard(module, mesh=mesh)
