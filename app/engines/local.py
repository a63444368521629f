"""The laptop engine: transformers in this process, one request at a time."""

import asyncio
import gc
import threading
from collections.abc import AsyncGenerator, AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from app.engines.base import Chunk, Sampling
from app.model import ServedModel
from screens.errors import InputError
from screens.families import read_config
from screens.prompt import Prompt

if TYPE_CHECKING:
    from app.engines.local_model import LocalModel

_MAX_CONTEXT = 16384


class LocalEngine:
    def __init__(self, model: ServedModel) -> None:
        self._served = model
        self._model: LocalModel | None = None
        text_config = read_config(model.resolved.folder, "config.json").get("text_config", {})
        self._context = min(int(text_config.get("max_position_embeddings", 4096)), _MAX_CONTEXT)

    def load(self) -> "LocalModel":
        """On first use, since importing torch takes longer than a `locate` that needs no model."""
        if self._model is None:
            gc.disable()  # The imports make a million objects and no garbage.
            try:
                from app.engines.local_model import LocalModel

                self._model = LocalModel(self._served)
            finally:
                gc.enable()
        return self._model

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        with ThreadPoolExecutor(1, "model") as self._worker:
            yield

    def context(self) -> int:
        return self._context

    async def generate(self, prompt: Prompt, sampling: Sampling, tenant: str) -> AsyncGenerator[Chunk]:
        if name := ("tools" if prompt.tools else "response_format" if sampling.response_format else None):
            raise InputError(
                f"The local engine cannot honour `{name}`; serve with --vllm-url for that.",
                code="unsupported_parameter",
                param=name,
            )
        loop = asyncio.get_running_loop()
        chunks: asyncio.Queue[Chunk | None] = asyncio.Queue()
        abandoned = threading.Event()

        def emit(chunk: Chunk) -> None:
            loop.call_soon_threadsafe(chunks.put_nowait, chunk)

        work = loop.run_in_executor(
            self._worker, lambda: self.load().run(prompt, sampling, tenant, emit, abandoned)
        )
        work.add_done_callback(lambda _: chunks.put_nowait(None))
        try:
            while chunk := await chunks.get():
                yield chunk
            await work
        finally:
            abandoned.set()
            work.cancel()
