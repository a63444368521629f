"""All that a gateway serves from. Screens are read from the start; the model may have to wait for vLLM."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from huggingface_hub import is_offline_mode
from huggingface_hub.errors import LocalEntryNotFoundError

from app.errors import ApiError, engine_unavailable
from app.scheduler import stop
from app.serving.asker import Asker
from app.serving.assembly import ModelUnknownError, assemble
from app.serving.pipeline import Pipeline
from app.serving.workers import Workers
from app.settings import Settings
from vga_common.errors import InputError
from vga_common.pins import ENCODER

log = logging.getLogger(__name__)

_ASK_SECONDS = 2
_RETRY_SECONDS = 15  # Loading a model may call the Hub, so a failed load is retried less often.
_NO_ENCODER = (
    f"/v1/ask needs {ENCODER}, which is not cached. "
    "Start the gateway once without HF_HUB_OFFLINE, or copy in a Hugging Face cache that has it."
)


class Service:
    def __init__(self, settings: Settings) -> None:
        self.workers = Workers(settings.cache_mb)
        self._settings = settings
        self._pipeline: Pipeline | None = None
        self._asker: Asker | None = None
        self._problem = ""
        try:
            self._pipeline, self._asker = self._load()
        except ModelUnknownError as error:
            self._report(str(error))

    @property
    def asker(self) -> Asker:
        if self._asker:
            return self._asker
        if self._pipeline:
            raise ApiError(501, _NO_ENCODER, "encoder_missing")
        raise engine_unavailable(self._problem)

    @property
    def pipeline(self) -> Pipeline:
        """While there is no model, a 503 says why."""
        if self._pipeline is None:
            raise engine_unavailable(self._problem)
        return self._pipeline

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            if self._pipeline:
                await stack.enter_async_context(self.pipeline.engine.running())
            else:
                stack.push_async_callback(stop, asyncio.create_task(self._serve_when_named()))
            yield

    def _load(self) -> tuple[Pipeline, Asker | None]:
        pipeline = assemble(self._settings, self.workers, preload=True)
        try:
            return pipeline, Asker(pipeline)
        except LocalEntryNotFoundError:
            # Chat needs no encoder. But a network that merely failed must not leave half a gateway.
            if not is_offline_mode():
                raise
            log.warning("%s", _NO_ENCODER)
            return pipeline, None

    async def _serve_when_named(self) -> None:
        """Loads the model as soon as it can, and holds its engine open until this task is cancelled."""
        pause = _ASK_SECONDS
        while True:
            await asyncio.sleep(pause)
            try:
                pipeline, asker = await asyncio.to_thread(self._load)
                async with pipeline.engine.running():
                    self._pipeline, self._asker = pipeline, asker
                    await asyncio.Future()
            except ModelUnknownError as error:
                pause = _ASK_SECONDS
                self._report(str(error))
            except Exception as error:
                pause = _RETRY_SECONDS
                plain = isinstance(error, InputError | OSError)
                cause = error if plain else "the gateway's log has the details."
                self._report(
                    f"The model that vLLM serves cannot be loaded here: {cause}", None if plain else error
                )

    def _report(self, problem: str, error: Exception | None = None) -> None:
        if problem != self._problem:
            log.warning("%s", problem, exc_info=error)
        self._problem = problem
