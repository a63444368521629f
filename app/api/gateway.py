"""The ASGI application. Until vLLM has named its model it answers 503, and after that it is the API."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from fastapi import FastAPI
from starlette.datastructures import Headers
from starlette.responses import JSONResponse, Response
from starlette.routing import Router
from starlette.types import Receive, Scope, Send

from app.api.access import tenant_of
from app.api.factory import create_app
from app.api.wire import error_response, public_error
from app.errors import ApiError, engine_unavailable
from app.serving.admission import Admission
from app.serving.assembly import ModelUnknownError, assemble
from app.settings import Settings
from vga_common.errors import InputError

log = logging.getLogger(__name__)

_ASK_SECONDS = 2
_RETRY_SECONDS = 15  # Loading a model may call the Hub, so a failed load is retried less often.


class Gateway:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._api: FastAPI | None = None
        self._problem = ""
        try:
            self._api = self._build()
        except ModelUnknownError as error:
            self._report(str(error))

    @property
    def admission(self) -> Admission | None:
        """None until the API has started. No request is in progress before that, so none needs draining."""
        return self._api.state.admission if self._api else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if self._api:
            await self._api(scope, receive, send)
        elif scope["type"] == "http":
            await self._stand_by(scope)(scope, receive, send)
        else:
            await Router(lifespan=self._waiting)(scope, receive, send)

    def _build(self) -> FastAPI:
        return create_app(self._settings, assemble(self._settings, preload=True))

    def _stand_by(self, scope: Scope) -> Response:
        if scope["path"] == "/healthz":
            return JSONResponse({"status": "ok"})
        try:
            if scope["path"].startswith("/v1/"):
                tenant_of(Headers(scope=scope), self._settings)
        except ApiError as refusal:
            return error_response(refusal)
        return error_response(engine_unavailable(self._problem))

    @asynccontextmanager
    async def _waiting(self, _: object) -> AsyncIterator[None]:
        task = asyncio.create_task(self._run_api())
        try:
            yield
        finally:
            task.cancel()
            await asyncio.wait([task])

    async def _run_api(self) -> None:
        """Starts the API as soon as it can, and holds it open until this task is cancelled."""
        async with AsyncExitStack() as stack:
            pause = _ASK_SECONDS
            while not self._api:
                await asyncio.sleep(pause)
                try:
                    api = await asyncio.to_thread(self._build)
                    await stack.enter_async_context(api.router.lifespan_context(api))
                    self._api = api
                except ModelUnknownError as error:
                    pause = _ASK_SECONDS
                    self._report(str(error))
                except Exception as error:
                    pause = _RETRY_SECONDS
                    cause = error if isinstance(error, InputError | OSError) else public_error(error)
                    self._report(f"The model that vLLM serves cannot be loaded here: {cause}")
            await asyncio.Future()

    def _report(self, problem: str) -> None:
        if problem != self._problem:
            log.warning("%s", problem)
        self._problem = problem
