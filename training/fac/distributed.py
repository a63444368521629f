"""The processes that `accelerate launch` started, or this one alone."""

import os
import sys
from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import Any

import torch
from accelerate import PartialState
from accelerate.utils import gather_object

from training.data.parallel import Job, Result, cores, on_cores


class Team:
    def __init__(self, workers: int | None = None) -> None:
        # The others wait while the first one writes an export, or while a slower one reads its screens.
        self._state = PartialState(cpu=not torch.cuda.is_available(), timeout=timedelta(hours=2))
        self.rank: int = self._state.process_index
        self.size: int = self._state.num_processes
        self.device = self._state.device
        self.leads = self.rank == 0
        self._workers = workers or max(cores() // int(os.environ.get("LOCAL_WORLD_SIZE", 1)), 1)

    def map(self, label: str, work: Callable[[Job], Result], jobs: Sequence[Job]) -> list[Result]:
        """Each process does a part on its cores, and all get every result, in order."""
        start, end = (len(jobs) * rank // self.size for rank in (self.rank, self.rank + 1))
        return self.gather(list(on_cores(label, work, jobs[start:end], self._workers)))

    def gather(self, values: list[Result]) -> list[Result]:
        return list(gather_object(values))

    def sum(self, value: Any) -> float:
        if self.size > 1:
            torch.distributed.all_reduce(value)
        return float(value)

    def wait(self) -> None:
        self._state.wait_for_everyone()

    def say(self, text: object) -> None:
        if self.leads:
            print(text, file=sys.stderr, flush=True)

    def close(self) -> None:
        self._state.destroy_process_group()
