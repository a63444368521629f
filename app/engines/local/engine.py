"""The laptop engine: transformers in this process, one request at a time, the cheapest first."""

import asyncio
import gc
from collections.abc import AsyncGenerator
from contextlib import AbstractAsyncContextManager, nullcontext
from typing import TYPE_CHECKING

from app.engines.base import Chunk, Sampling
from app.engines.local.choices import choices
from app.model import ServedModel
from app.scheduler import Scheduler, stop
from screens.prompt.families import read_config
from screens.prompt.prompter import Prompt
from vga_common.errors import InputError

if TYPE_CHECKING:
    from app.engines.local.model import LocalModel

_MAX_CONTEXT = 16384


class LocalEngine:
    def __init__(self, model: ServedModel) -> None:
        self._served = model
        self._model: LocalModel | None = None
        self._scheduler = Scheduler(1, classes=(1, 8, 60))
        config = read_config(model.resolved.folder, "config.json")
        text_config = config.get("text_config", config)  # Qwen2.5-VL was published with a flat config.
        self._context = min(int(text_config.get("max_position_embeddings", 4096)), _MAX_CONTEXT)

    def load(self) -> "LocalModel":
        """Loads on first use, since importing torch takes longer than a `locate` that needs no model."""
        if self._model is None:
            gc.disable()  # The imports make a million objects and no garbage.
            try:
                from app.engines.local.model import LocalModel

                self._model = LocalModel(self._served)
            finally:
                gc.enable()
        return self._model

    def running(self) -> AbstractAsyncContextManager[None]:
        return nullcontext()

    def context(self) -> int:
        return self._context

    async def generate(self, prompt: Prompt, sampling: Sampling, tenant: str) -> AsyncGenerator[Chunk]:
        needs_grammar = sampling.response_format and not choices(sampling.response_format)
        if name := ("tools" if prompt.tools else "response_format" if needs_grammar else None):
            raise InputError(
                f"The local engine cannot honour `{name}`; serve with --vllm-url for that.",
                code="unsupported_parameter",
                param=name,
            )
        loop = asyncio.get_running_loop()
        chunks: asyncio.Queue[Chunk | None] = asyncio.Queue()

        def emit(chunk: Chunk) -> None:
            loop.call_soon_threadsafe(chunks.put_nowait, chunk)

        work = asyncio.ensure_future(
            self._scheduler.run(tenant, lambda: self.load().run(prompt, sampling, tenant, emit))
        )
        work.add_done_callback(lambda _: chunks.put_nowait(None))
        try:
            while chunk := await chunks.get():
                yield chunk
            await work
        finally:
            await stop(work)
