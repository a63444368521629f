"""`Client` and `AsyncClient`, which carry the same calls to a gateway's `/v1/ask` and `/v1/screen`."""

import asyncio
import time
from collections.abc import Callable, Coroutine
from functools import wraps
from inspect import isawaitable
from typing import Any, Concatenate, Generic, ParamSpec, Self, TypeVar

import httpx

from .calls import Call, GatewayError, Session, T

__all__ = ["AsyncClient", "Client", "GatewayError"]

_P = ParamSpec("_P")
_Http = TypeVar("_Http", httpx.Client, httpx.AsyncClient)


class _Connection(Generic[_Http]):
    _http_class: type[_Http]

    def __init__(
        self,
        url: str = "http://127.0.0.1:8000",
        api_key: str | None = None,
        *,
        timeout: float | None = 600,
        retries: int = 3,
    ) -> None:
        """`retries` is how often a busy gateway is asked again, after the pause that it names."""
        self._http: _Http = self._http_class(
            base_url=url.rstrip("/").removesuffix("/v1"),
            headers={"Authorization": f"Bearer {api_key}"} if api_key else {},
            timeout=httpx.Timeout(timeout, connect=10),
        )
        self._session = Session(retries)


def _blocking(plan: Callable[Concatenate[Session, _P], Call[T]]) -> Callable[Concatenate["Client", _P], T]:
    @wraps(plan)
    def method(self: "Client", /, *args: _P.args, **kwargs: _P.kwargs) -> T:
        call = plan(self._session, *args, **kwargs)
        while True:
            try:
                with self._http.stream(**call.request()) as response:
                    for piece in response.iter_bytes():
                        list(call.feed(response, piece))
                return call.result(response)
            except GatewayError as error:
                time.sleep(call.pause_after(error))

    return method


def _awaitable(
    plan: Callable[Concatenate[Session, _P], Call[T]],
) -> Callable[Concatenate["AsyncClient", _P], Coroutine[Any, Any, T]]:
    @wraps(plan)
    async def method(self: "AsyncClient", /, *args: _P.args, **kwargs: _P.kwargs) -> T:
        call = plan(self._session, *args, **kwargs)
        while True:
            try:
                async with self._http.stream(**call.request()) as response:
                    async for piece in response.aiter_bytes():
                        for outcome in call.feed(response, piece):
                            if isawaitable(outcome):
                                await outcome
                return call.result(response)
            except GatewayError as error:
                await asyncio.sleep(call.pause_after(error))

    return method


class Client(_Connection[httpx.Client]):
    """Uploads each screen once, and again by itself if the gateway that answers does not know it."""

    _http_class = httpx.Client
    ask = _blocking(Session.ask)
    extract = _blocking(Session.extract)
    screen = _blocking(Session.screen)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()


class AsyncClient(_Connection[httpx.AsyncClient]):
    """`Client` for asyncio. Calls may overlap, and `on_text` may be a coroutine function."""

    _http_class = httpx.AsyncClient
    ask = _awaitable(Session.ask)
    extract = _awaitable(Session.extract)
    screen = _awaitable(Session.screen)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._http.aclose()
