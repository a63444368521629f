"""One step of training, on one device or sharded over a team."""

import math
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice, tee
from typing import Any, NamedTuple

import torch

from training.data.parallel import in_order
from training.fac.batches.packing import Pack
from training.fac.batches.plan import Batch
from training.fac.config import Stage
from training.fac.distributed import Team
from training.fac.model.architectures import Tensors
from training.fac.model.language_model import Student, token_losses
from training.fac.model.tower import Fetched, Tower
from training.fac.optimizer import adam

_MAX_GRADIENT_NORM = 1.0
_FETCHERS = 4


class Outcome(NamedTuple):
    loss: float
    """The mean over the batch's answer tokens, before the update."""
    gradient_norm: float


class Learner:
    def __init__(self, tower: Tower, student: Student, team: Team) -> None:
        self.student, self._tower, self._team = student, tower, team
        self._half = student.network.lm_head.weight.dtype == torch.bfloat16
        if team.size > 1:
            _shard(student, team)
        student.to(team.device)
        self._weights = list(student.learning().values())
        self.optimizer: Any = None

    def begin_stage(self) -> None:
        """Each stage starts from the last one's weights, with a new optimizer."""
        self.optimizer = adam(self._weights)

    def fetch(self, batches: Iterable[Batch]) -> Iterator[tuple[Batch, Iterable[Fetched | None]]]:
        """Each batch with the images of this process's share, which threads prepare ahead."""

        def images(pack: Pack) -> Fetched | None:
            return pack.shown and self._tower.fetch(pack.shown)

        now, ahead = tee(batches)
        packs = (pack for batch in ahead for pack, _ in self._share(batch))
        fetched = in_order(ThreadPoolExecutor(_FETCHERS), images, packs, ahead=2 * _FETCHERS)
        for batch in now:
            yield batch, islice(fetched, len(self._share(batch)))

    def step(self, batch: Batch, images: Iterable[Fetched | None], rate: float, seed: int) -> Outcome:
        torch.manual_seed(seed)  # Stochastic rounding repeats after a resume.
        device, answers = self._team.device, sum(len(pack.targets) for pack in batch)
        total = torch.zeros((), device=device)
        for (pack, weight), fetched in zip(self._share(batch), images, strict=True):
            seen = fetched and self._tower.see(fetched)
            with torch.autocast(device.type, torch.bfloat16, enabled=self._half):
                logits = self.student(pack, seen)
            loss = token_losses(logits, pack).sum() * weight / answers
            (loss * self._team.size).backward()  # FSDP averages over processes.
            total += loss.detach()
        norm = whole(torch.nn.utils.clip_grad_norm_(self._weights, _MAX_GRADIENT_NORM))
        self.optimizer.param_groups[0]["lr"] = rate
        self.optimizer.step()
        self.optimizer.zero_grad()
        return Outcome(self._team.sum(total), float(norm))

    def weights(self) -> Tensors:
        """Whole and on the CPU, in the first process. Every process must ask."""
        gathered = ((name, whole(weight.detach())) for name, weight in self.student.learning().items())
        return {name: weight.cpu() for name, weight in gathered if self._team.leads}

    def _share(self, batch: Batch) -> list[tuple[Pack, int]]:
        """Processes take turns in step, so one with a pack too few repeats the shortest at weight 0."""
        ordered = sorted(batch, key=lambda pack: -len(pack.ids))
        padded = [(pack, 1) for pack in ordered] + [(ordered[-1], 0)] * (-len(batch) % self._team.size)
        return padded[self._team.rank :: self._team.size]


def learning_rate(stage: Stage, step: int, steps: int) -> float:
    """A linear warm-up, then a cosine. `step` counts from 0, and none is wasted at a rate of 0."""
    warm = math.ceil(stage.warmup * steps)
    if step < warm:
        return stage.learning_rate * (step + 1) / warm
    return stage.learning_rate * (1 + math.cos(math.pi * (step - warm) / (steps - warm))) / 2


def whole(tensor: Any) -> Any:
    return tensor.full_tensor() if hasattr(tensor, "full_tensor") else tensor


def _shard(student: Student, team: Team) -> None:
    """PyTorch's FSDP2 itself: accelerate's wrapper would widen bfloat16 weights to twice the memory."""
    from torch.distributed.device_mesh import init_device_mesh
    from torch.distributed.fsdp import fully_shard

    mesh = init_device_mesh(team.device.type, (team.size,))
    for module in (*student.language.layers, student):
        fully_shard(module, mesh=mesh)
