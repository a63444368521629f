"""Shares a few cores between requests: cheap work goes first, and work that nobody waits for stops.

Each piece of work has a thread, but runs only while it holds a slot. At every `vga_common.work.checkpoint` it
hands its slot to waiting work of a cheaper class, or of its own class that came earlier.
"""

import asyncio
import math
import threading
import time
from bisect import bisect, insort
from collections.abc import Callable, Sequence
from typing import TypeVar

import anyio

from vga_common import work

T = TypeVar("T")


class Abandoned(Exception):
    """Ends the thread of work whose caller has left."""


class Scheduler:
    def __init__(
        self,
        slots: int,
        classes: Sequence[float] = (0.25, 4, 30),
        on_wait: Callable[[float], None] = lambda seconds: None,
    ) -> None:
        """`classes` are bounds on cost, in seconds. By default: a follow-up, a new screen, a crowded one."""
        self.classes = classes
        self.free = slots
        self.queue: list[_Task] = []
        self.changed = threading.Condition()
        self._on_wait = on_wait
        self._threads = anyio.CapacityLimiter(math.inf)  # Admission already bounds the requests.

    async def run(self, tenant: str, function: Callable[[], T]) -> T:
        """When cancelled, it returns only once the thread has stopped, so that the work counts as load."""
        task = _Task(self, tenant)
        thread = asyncio.ensure_future(anyio.to_thread.run_sync(task.run, function, limiter=self._threads))
        try:
            await asyncio.wait([thread])
            return thread.result()
        except asyncio.CancelledError:
            task.abandon()
            await stop(thread, cancel=False)
            raise
        finally:
            self._on_wait(task.waited)
            del thread  # If it failed, it would hold this frame, and the request's pixels, in a cycle.


async def stop(task: asyncio.Future[T], cancel: bool = True) -> None:
    """Waits until a task has ended, whatever its result, and even if the waiter is cancelled again."""
    if cancel:
        task.cancel()
    interrupted = False
    while not task.done():
        try:
            await asyncio.wait([task])
        except asyncio.CancelledError:
            interrupted = True
    if not task.cancelled():
        task.exception()  # asyncio logs a failure that nobody has looked at.
    if interrupted:
        raise asyncio.CancelledError


class _Task:
    def __init__(self, scheduler: Scheduler, tenant: str) -> None:
        self.tenant = tenant
        self.waited = 0.0
        self._scheduler = scheduler
        self._arrived = time.monotonic()
        self._class = 0
        self._used = 0.0
        self._running_since: float | None = None
        self._abandoned = False

    def run(self, function: Callable[[], T]) -> T:
        work.supervisor.set(self)
        try:
            self._take_slot()
            self.checkpoint(0)
            return function()
        finally:
            self._release_slot()

    def abandon(self) -> None:
        with self._scheduler.changed:
            self._abandoned = True
            self._scheduler.changed.notify_all()

    def checkpoint(self, ahead: float) -> None:
        if self._running_since is not None and not self._abandoned:
            cost = self._used + time.monotonic() - self._running_since + ahead
            self._class = max(self._class, bisect(self._scheduler.classes, cost))
            first = self._scheduler.queue[:1]
            if first and first[0]._rank() < self._rank() and not self._scheduler.free:
                self._release_slot()
                self._take_slot()
        if self._abandoned:
            raise Abandoned

    def wait(self, attempt: Callable[[], bool]) -> None:
        self._release_slot()
        while not attempt():
            self.checkpoint(0)
        self._take_slot()  # It never raises, so the caller gets to release what `attempt` took.

    def _rank(self) -> tuple[int, float]:
        return self._class, self._arrived

    def _take_slot(self) -> None:
        """Returns with no slot if the work is abandoned, and the next checkpoint then ends it."""
        scheduler, started = self._scheduler, time.monotonic()
        with scheduler.changed:
            insort(scheduler.queue, self, key=_Task._rank)
            scheduler.changed.wait_for(
                lambda: self._abandoned or (scheduler.free and scheduler.queue[0] is self)
            )
            scheduler.queue.remove(self)
            if not self._abandoned:
                scheduler.free -= 1
                self._running_since = time.monotonic()
            scheduler.changed.notify_all()
        self.waited += time.monotonic() - started

    def _release_slot(self) -> None:
        if self._running_since is not None:
            self._used += time.monotonic() - self._running_since
            self._running_since = None
            with self._scheduler.changed:
                self._scheduler.free += 1
                self._scheduler.changed.notify_all()
