"""Which requests are let in: bounded in number, in bytes and in decoded pixels, and none once stopping."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from app.errors import ApiError
from app.limits import MAX_REQUEST_PIXELS
from app.metrics import Metrics
from app.settings import Settings
from vga_common.errors import InputError

_BODIES_HELD = 4  # All bodies in progress may together take this many times the limit for one.
_PIXELS_EACH = 4_000_000  # Each place in the queue is allowed one large phone screen.


@dataclass(eq=False)
class Ticket:
    """What one admitted request holds. Only that request writes to it, so it needs no lock."""

    admission: "Admission"
    bytes: int = 0
    pixels: int = 0

    def hold(self, *, bytes: int = 0, pixels: int = 0) -> None:
        self.bytes += bytes
        self.pixels += pixels
        self.admission.check(self)


current_ticket: ContextVar[Ticket | None] = ContextVar("ticket", default=None)


class Admission:
    def __init__(self, settings: Settings, metrics: Metrics) -> None:
        self._settings = settings
        self._max_body = settings.max_body_mb * 2**20
        self._max_pixels = MAX_REQUEST_PIXELS + _PIXELS_EACH * settings.max_requests
        self._tickets: tuple[Ticket, ...] = ()  # It is immutable, since worker threads read it.
        self._closes_at: float | None = None
        metrics.max_in_flight.set(settings.max_requests)
        metrics.in_flight.set_function(lambda: len(self._tickets))
        metrics.body_bytes.set_function(self._bytes)

    @contextmanager
    def admit(self, declared_bytes: int) -> Iterator[Ticket]:
        self._check_body(declared_bytes)
        if self._closed:
            raise shutting_down()
        if len(self._tickets) >= self._settings.max_requests:
            raise _busy(f"{len(self._tickets)} requests are in progress")
        ticket = Ticket(self)
        self._tickets += (ticket,)
        token = current_ticket.set(ticket)
        try:
            yield ticket
        finally:
            current_ticket.reset(token)
            self._tickets = tuple(other for other in self._tickets if other is not ticket)

    def check(self, ticket: Ticket) -> None:
        self._check_body(ticket.bytes)
        if (held := self._bytes()) > _BODIES_HELD * self._max_body:
            raise _busy(f"requests in progress hold {held // 2**20} MB")
        if (held := sum(other.pixels for other in self._tickets)) > self._max_pixels:
            raise _busy(f"requests in progress hold {held:,} pixels")

    def stop(self) -> None:
        self._closes_at = time.monotonic() + self._settings.drain_seconds

    @property
    def stopping(self) -> bool:
        return self._closes_at is not None

    @property
    def drained(self) -> bool:
        return self._closed and not self._tickets

    @property
    def _closed(self) -> bool:
        return self._closes_at is not None and time.monotonic() >= self._closes_at

    def _bytes(self) -> int:
        return sum(ticket.bytes for ticket in self._tickets)

    def _check_body(self, size: int) -> None:
        if size > self._max_body:
            message = f"The body is over the limit of {self._settings.max_body_mb} MB."
            raise InputError(message, code="body_too_large")


def shutting_down() -> ApiError:
    return ApiError(503, "This gateway is shutting down.", "shutting_down")


def _busy(why: str) -> ApiError:
    return ApiError(503, f"The gateway is busy: {why}. Try again shortly.", "overloaded")
