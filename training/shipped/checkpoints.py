"""A training run that can be stopped and resumed, and that reports its losses as it goes."""

import gc
import math
import os
import time
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch

from vga_common.outputs import replacing

# oneDNN compiles a kernel for each shape, and by default keeps so few that compiling takes half of each step.
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "60000")
os.environ.setdefault("LRU_CACHE_CAPACITY", "60000")

BFLOAT16 = bool(torch.cpu.get_capabilities().get("avx512_bf16"))  # Without these instructions it is slower.
_WARM_UP, _LEVEL_UNTIL = 100, 0.6
_SAVE_EVERY = 250


class Run:
    """Each of the optimizer's groups has its `peak` rate."""

    def __init__(self, networks: Any, optimizer: Any, steps: int, checkpoint: Path) -> None:
        self._networks, self._optimizer, self._steps, self._checkpoint = (
            networks,
            optimizer,
            steps,
            checkpoint,
        )
        self._totals: Counter[str] = Counter()
        self._started = time.monotonic()
        self.done = 0
        gc.freeze()  # The samples are millions of objects, which each collection would visit again.
        if checkpoint.exists():
            saved = torch.load(checkpoint)
            networks.load_state_dict(saved["networks"])
            optimizer.load_state_dict(
                saved["optimizer"] | {"param_groups": optimizer.state_dict()["param_groups"]}
            )
            self.done = saved["step"]

    def step(self, losses: Mapping[str, Any]) -> None:
        self.done += 1
        # The rate is level and then falls, so a run can be made longer until the fall begins.
        fall = math.sqrt(max(self.done / self._steps - _LEVEL_UNTIL, 0) / (1 - _LEVEL_UNTIL))
        for group in self._optimizer.param_groups:
            group["lr"] = group["peak"] * min(self.done / _WARM_UP, 1, 1.01 - fall)
        self._optimizer.zero_grad()
        torch.stack(list(losses.values())).sum().backward()
        torch.nn.utils.clip_grad_norm_(self._networks.parameters(), 5, foreach=True)
        self._optimizer.step()
        self._totals.update({name: loss.item() / _SAVE_EVERY for name, loss in losses.items()})
        if self.done % _SAVE_EVERY == 0 or self.done == self._steps:
            self._save()

    def _save(self) -> None:
        state = {"networks": self._networks.state_dict(), "optimizer": self._optimizer.state_dict()}
        with replacing(self._checkpoint) as partial:
            torch.save(state | {"step": self.done}, partial)
        means = " ".join(f"{name} {total:.3f}" for name, total in sorted(self._totals.items()))
        print(
            f"step {self.done} of {self._steps}, {time.monotonic() - self._started:.0f} s: {means}",
            flush=True,
        )
        self._totals.clear()
