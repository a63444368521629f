"""Lets a server pause or stop long work, and tells a cache whose work it is.

Outside a server no supervisor is set, and work simply runs.
"""

from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from threading import RLock
from typing import Protocol, TypeVar

T = TypeVar("T")

_POLL_SECONDS = 0.1


class Supervisor(Protocol):
    tenant: str

    def checkpoint(self, ahead: float) -> None: ...

    def wait(self, attempt: Callable[[], bool]) -> None:
        """Repeats `attempt` until it succeeds, while other work has the core."""


supervisor: ContextVar[Supervisor | None] = ContextVar("supervisor", default=None)


def tenant() -> str:
    """Who asked for this work. Every cache of callers' text has it in its keys."""
    return current.tenant if (current := supervisor.get()) else ""


def checkpoint(ahead: float = 0) -> None:
    """Raises if the caller has left, and pauses while cheaper work waits.

    `ahead` is a rough guess at the seconds still to come, so that heavy work gives way before it starts.
    """
    if current := supervisor.get():
        current.checkpoint(ahead)


def interruptible(items: Iterable[T]) -> Iterator[T]:
    """The items, with a checkpoint before each."""
    for item in items:
        checkpoint()
        yield item


class Lock:
    """Re-entrant, and safe to hold across a checkpoint: waiting for it takes no core and can be stopped."""

    def __init__(self) -> None:
        self._lock = RLock()

    def __enter__(self) -> None:
        current = supervisor.get()
        if current is None:
            self._lock.acquire()
        elif not self._lock.acquire(blocking=False):
            current.wait(lambda: self._lock.acquire(timeout=_POLL_SECONDS))

    def __exit__(self, *_: object) -> None:
        self._lock.release()
