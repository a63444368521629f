"""One contender's turn: start it, run its workloads, and keep what they yield."""

import time
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from statistics import median

import psutil
from rich.console import Console
from rich.progress import track

from loadtest.benchmarks.compare import launch, workloads
from loadtest.benchmarks.compare.contenders import Peer
from loadtest.benchmarks.compare.inputs import Screens
from loadtest.benchmarks.compare.results import CROWD, EPISODE, Contender, Results
from loadtest.benchmarks.compare.workloads import Figures, Workload
from screens.prompt.families import Family

Plan = Mapping[Workload, int]
"""How often each workload runs."""


@dataclass(frozen=True)
class Turn:
    name: str
    results: Results
    screens: Screens
    count: int

    def play(self, run: Callable[["Turn"], None]) -> bool:
        """Whether it finished. A failure costs neither the others' results nor its own earlier ones."""
        contenders = self.results.contenders
        earlier, contenders[self.name] = contenders.get(self.name), Contender()
        try:
            run(self)
        except Exception as error:
            traceback.print_exc()
            outcome = "Did not finish" if self._own.rows else "Skipped"
            if earlier and earlier.rows:
                contenders[self.name], outcome = earlier, "A rerun failed, so these are the earlier figures"
            cause = (str(error).strip() or repr(error)).splitlines()[-1][:300]
            self._own.notes.append(f"{outcome}: {cause}")
            return False
        return True

    def peer(self, start: AbstractContextManager[Peer], settings: str = "", front_cpu: bool = False) -> None:
        self._own.settings = settings
        with self._started(start, "Ready") as server:
            self._measure(server, {workloads.visit: self.count, workloads.locate: self._few})
            # Several runs only where the peer may be the best.
            runs = self._few if self.results.outrun(self.name, CROWD) else self.count
            plan: dict[Workload, int] = {
                workloads.long_answer: runs,
                workloads.front_cpu: self.count * front_cpu,
            }
            for workload, row in ((workloads.episode, EPISODE), (workloads.crowd, CROWD)):
                if self.results.outrun(self.name, row):
                    self._own.notes.append(f'"{row}" was skipped: another peer is sure to be faster.')
                else:
                    plan[workload] = self._few
            self._measure(server, plan)

    def on_vllm(self, model: str, family: Family) -> None:
        tiled = {"mm_processor_kwargs": family.processor_options(single=False)}
        with (
            self._started(launch.vga_engine(model, tiled), "`vga engine` was ready") as engine,
            self._started(launch.gateway(model, engine), "The gateway was ready") as server,
        ):
            more = {workloads.crowd: self._few, workloads.front_cpu: max(self.count, 10)}
            self._measure(server, {**self._ours, **more})
            shares = [workloads.overhead(server, engine, family, self.screens) for _ in range(self.count)]
            added = median(shares)
            self._own.notes.append(f"With the same pixels, the gateway adds {added:+.1%} to vLLM's time.")

    def local(self, model: str) -> None:
        with self._started(launch.gateway(model), "Ready") as server:
            self._measure(server, self._ours)
            self._own.notes.append(f"It held {_megabytes(server):.0f} MB before the scaling rows.")
            self._measure(server, {workloads.large_hierarchy: self.count, workloads.tall: self.count})
        for run in range(self.count):
            self.screens.position = run
            self._keep(workloads.cold(model, self.screens))

    @property
    def _own(self) -> Contender:
        return self.results.contenders[self.name]

    @property
    def _few(self) -> int:
        return -(-self.count // 3)

    @property
    def _ours(self) -> Plan:
        short = (workloads.visit, workloads.locate, workloads.anyres, workloads.long_answer)
        return {**dict.fromkeys(short, self.count), workloads.episode: self._few}

    def _measure(self, server: Peer, plan: Plan) -> None:
        if not self._own.rows:  # Warm it up.
            self.screens.position = -1
            list(workloads.visit(server, self.screens))
        runs = [(workload, run) for workload, count in plan.items() for run in range(count)]
        for workload, run in track(runs, self.name, console=Console(stderr=True)):
            self.screens.position = run
            self._keep(workload(server, self.screens))

    def _keep(self, figures: Figures) -> None:
        for row, value in figures:
            self._own.rows.setdefault(row, []).append(value)

    @contextmanager
    def _started(self, start: AbstractContextManager[Peer], ready: str) -> Iterator[Peer]:
        began = time.perf_counter()
        with start as server:
            seconds = time.perf_counter() - began
            yield server
            if server.pid:
                self._own.notes.append(
                    f"{ready} in {seconds:.0f} s, and held {_megabytes(server):.0f} MB at the end."
                )


def _megabytes(server: Peer) -> float:
    root = psutil.Process(server.pid)
    return float(sum(each.memory_info().rss for each in (root, *root.children(recursive=True))) / 1e6)
