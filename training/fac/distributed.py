"""The processes that `accelerate launch` started, or this one alone."""

import os
import sys
from collections.abc import Callable
from datetime import timedelta
from typing import Any

import torch
from accelerate import PartialState
from accelerate.utils import gather_object

from training.common.parallel import Result, cores, on_cores


class World:
    """Rank 0 is the main process, which alone prints and writes the run's shared files."""

    def __init__(self, workers: int | None = None) -> None:
        # The others wait while the first one writes an export, or while a slower one reads its screens.
        self._state = PartialState(cpu=not torch.cuda.is_available(), timeout=timedelta(hours=2))
        self.rank: int = self._state.process_index
        self.size: int = self._state.num_processes
        self.device, self.is_main = self._state.device, self._state.is_main_process
        self.wait, self.close = self._state.wait_for_everyone, self._state.destroy_process_group
        self._workers = workers or max(cores() // int(os.environ.get("LOCAL_WORLD_SIZE", 1)), 1)

    def run(self, label: str, jobs: list[Callable[[], Result]]) -> list[Result]:
        """Each process runs some of the jobs on its cores, and all get every result, in order."""
        with self._state.split_between_processes(jobs) as own:
            return list(gather_object(list(on_cores(label, own, self._workers))))

    def sum(self, value: Any) -> float:
        if self.size > 1:
            torch.distributed.all_reduce(value)
        return float(value)

    def say(self, text: object) -> None:
        if self.is_main:
            print(text, file=sys.stderr, flush=True)
