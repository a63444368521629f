"""Whose request it is, and where its time went."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from app.metrics import Metrics


class Trace:
    def __init__(self, tenant: str, metrics: Metrics) -> None:
        self.tenant = tenant
        self.started = time.perf_counter()
        self._seconds: dict[str, float] = {}
        self._metrics = metrics

    @contextmanager
    def timed(self, stage: str, without: str = "") -> Iterator[None]:
        """`without` names a stage that may run inside this one, and whose time is its own."""
        started, inner = time.perf_counter(), self._seconds.get(without, 0)
        yield
        self.record(stage, since=started + self._seconds.get(without, 0) - inner)

    def record(self, stage: str, since: float) -> None:
        seconds = time.perf_counter() - since
        self._seconds[stage] = self._seconds.get(stage, 0) + seconds
        self._metrics.stages.labels(stage).observe(seconds)

    def timings_ms(self) -> dict[str, float]:
        stages = self._seconds | {"total": time.perf_counter() - self.started}
        return {stage: round(seconds * 1000, 1) for stage, seconds in stages.items()}
