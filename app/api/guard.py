"""What surrounds every API request: access, admission, the deadline, hang-ups, errors and the log line."""

import asyncio
import logging
import time
import uuid
from collections.abc import Callable
from contextlib import suppress

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.api.access import tenant_of
from app.api.wire import error_response, event, public_error
from app.errors import ApiError
from app.logs import request_id
from app.metrics import ROUTES, Metrics
from app.scheduler import stop
from app.serving.admission import Admission, Ticket
from app.settings import Settings

log = logging.getLogger(__name__)

_HUNG_UP = 499
_UPLOAD_PAUSE_SECONDS = 30
_LINGER_SECONDS = 5


class _HungUpError(Exception):
    pass


class _Exchange:
    """Wraps one request's `receive` and `send`, and tracks how much has been read and sent."""

    def __init__(self, receive: Receive, send: Send, admission: Admission) -> None:
        self.id = uuid.uuid4().hex[:24]
        self.status = 0
        self.read_all = False
        self.ending: Message | None = None
        """The last message. It waits until the request has left the queue, so that the caller's next fits."""
        self._receive, self._send, self._admission = receive, send, admission

    async def receive(self) -> Message:
        message = await self._receive()
        self.read_all = not message.get("more_body")
        return message

    async def send(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            self.status = message["status"]
            headers = MutableHeaders(scope=message)
            headers["X-Request-Id"] = self.id
            if self._admission.stopping:  # Closing sends the caller's next request to another gateway.
                headers["Connection"] = "close"
        elif not message.get("more_body"):
            self.ending = message
            return
        await self._send(message)

    async def refuse(self, error: ApiError, as_event: Callable[[ApiError], bytes]) -> None:
        if self.status:  # A stream has begun, so the failure is its last event.
            return await self.send({"type": "http.response.body", "body": as_event(error)})
        response = error_response(error)
        if not self.read_all:  # An open connection would be read for as long as the caller sends.
            response.headers["Connection"] = "close"
        await self.send(
            {"type": "http.response.start", "status": error.status, "headers": response.raw_headers}
        )
        await self.send({"type": "http.response.body", "body": response.body, "more_body": True})
        # Most clients read nothing until they have sent all, and would see only a broken connection.
        with suppress(TimeoutError):
            async with asyncio.timeout(_LINGER_SECONDS):
                while not self.read_all:
                    await self.receive()
        await self.send({"type": "http.response.body"})


class Guard:
    def __init__(self, app: ASGIApp, settings: Settings, admission: Admission, metrics: Metrics) -> None:
        self._app = app
        self._settings = settings
        self._admission = admission
        self._metrics = metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started, route = time.perf_counter(), scope["path"]
        exchange = _Exchange(receive, send, self._admission)
        request_id.set(exchange.id)
        state = scope.setdefault("state", {})
        # A route whose stream has its own form of error replaces this.
        state["error_event"] = lambda error: event(error.body(), "error" if route == "/v1/ask" else None)
        failure, hung_up = None, False
        try:
            if route.startswith("/v1/"):
                state["tenant"] = tenant_of(Headers(scope=scope), self._settings)
            if route in ROUTES:
                await self._work(scope, exchange)
            else:
                await self._app(scope, exchange.receive, exchange.send)
        except _HungUpError:
            hung_up = True
        except Exception as error:
            failure = public_error(error)
        if route in ROUTES:
            status = _HUNG_UP if hung_up else failure.status if failure else exchange.status
            self._record(route, status, failure.code if failure else None, time.perf_counter() - started)
        if failure and not exchange.ending:
            await exchange.refuse(failure, state["error_event"])
        if exchange.ending:
            await send(exchange.ending)

    def _record(self, route: str, status: int, code: str | None, seconds: float) -> None:
        self._metrics.requests.labels(route, status).inc()
        self._metrics.seconds.labels(route).observe(seconds)
        fields = {"route": route, "status": status, "code": code, "ms": round(seconds * 1000)}
        log.info("request", extra={"fields": fields})

    async def _work(self, scope: Scope, exchange: _Exchange) -> None:
        limit = self._settings.timeout
        with self._admission.admit(int(Headers(scope=scope).get("content-length", 0))) as ticket:
            try:
                async with asyncio.timeout(limit):
                    await self._until_hang_up(scope, await _read_body(exchange, ticket), exchange)
            except TimeoutError:
                raise ApiError(504, f"The request took over {limit:g} seconds.", "timeout") from None

    async def _until_hang_up(self, scope: Scope, pieces: list[bytes], exchange: _Exchange) -> None:
        async def replay() -> Message:
            body = b"".join(pieces)
            pieces.clear()
            return {"type": "http.request", "body": body}

        work = asyncio.ensure_future(self._app(scope, replay, exchange.send))
        hang_up = asyncio.ensure_future(exchange.receive())  # After the body, only the disconnect can come.
        try:
            await asyncio.wait((work, hang_up), return_when=asyncio.FIRST_COMPLETED)
            if not work.done():
                raise _HungUpError
            work.result()
        finally:
            hang_up.cancel()
            await stop(work)  # The request keeps its place, and counts as load, until its work has ended.
            # A failed task and its traceback would hold each other, and the request's pixels, in a cycle.
            del work


async def _read_body(exchange: _Exchange, ticket: Ticket) -> list[bytes]:
    pieces = []
    while not exchange.read_all:
        try:
            async with asyncio.timeout(_UPLOAD_PAUSE_SECONDS):  # A stalled upload holds a place in the queue.
                message = await exchange.receive()
        except TimeoutError:
            problem = f"Nothing more of the body came for {_UPLOAD_PAUSE_SECONDS} seconds."
            raise ApiError(408, problem, "upload_stalled") from None
        if message["type"] == "http.disconnect":
            raise _HungUpError
        pieces.append(message.get("body", b""))
        ticket.hold(bytes=len(pieces[-1]))
    return pieces
