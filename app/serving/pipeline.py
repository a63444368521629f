"""The stages that both endpoints share. Each takes the result of the one before: decode, prompt, generate."""

import time
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from functools import partial

from app.engines.base import Chunk, Engine, Sampling
from app.engines.thinking import Thinker
from app.limits import MAX_REQUEST_PIXELS
from app.model import Resolution, ServedModel
from app.serving.screen_cache import Upload
from app.serving.trace import Trace
from app.serving.workers import Workers
from screens.language.query import Task
from screens.perception.text.line import Line
from screens.prompt.prompter import Picture, Prompt, Role, Turn
from screens.screen import Screen
from vga_common.errors import InputError
from vga_common.types import Json
from vga_common.work import checkpoint

_REPLY_ROOM = 512  # Older screenshots are shrunk to leave the reply this many tokens.


@dataclass(frozen=True)
class Attachment:
    """A screenshot as it was sent, before it is decoded."""

    upload: Upload
    resolution: Resolution = "auto"
    screen_text: bool | None = None


SentTurn = tuple[Role, Sequence[str | Attachment]]


class Pipeline:
    def __init__(self, model: ServedModel, engine: Engine, workers: Workers) -> None:
        self.model = model
        self.engine = engine
        self.workers = workers
        self.metrics = workers.metrics

    def begin(self, tenant: str) -> Trace:
        self.engine.context()  # This refuses the request, before any work, if no engine can answer.
        return Trace(tenant, self.metrics)

    async def decode(self, trace: Trace, sent: Callable[[], Sequence[SentTurn]], task: Task) -> list[Turn]:
        """`sent` is called on a worker, since unpacking base64 takes a while."""
        return await self.workers.run(trace, "decode", lambda: self._decode(trace.tenant, sent(), task))

    async def prompt(
        self,
        trace: Trace,
        turns: Sequence[Turn],
        sampling: Sampling,
        tools: Sequence[Json] = (),
        options: Json | None = None,
    ) -> Prompt:
        """`options` are the chat template's own variables."""
        context = self.engine.context()
        room = min(sampling.max_tokens or context, _REPLY_ROOM)

        def read(screen: Screen) -> Sequence[Line]:
            """Only the prompter knows which screenshots fit with their text, so it asks for each."""
            with trace.timed("read"):
                return screen.lines

        build = self.model.prompter.build
        return await self.workers.run(
            trace, "prompt", lambda: build(turns, context, room, tools, read, options), "read"
        )

    def generate(self, trace: Trace, prompt: Prompt, sampling: Sampling) -> AsyncGenerator[Chunk]:
        """The reply as the model writes it. Only a thought that the template opened is set apart."""
        if prompt.thinks:
            return self._measured(trace, self._thinker(trace).reply(prompt, sampling))
        return self._measured(trace, self._generate(trace.tenant, prompt, sampling))

    def answer(self, trace: Trace, prompt: Prompt, sampling: Sampling) -> AsyncGenerator[Chunk]:
        """The reply, with no reasoning in its text or log-probabilities, or counted in `max_tokens`."""
        return self._measured(trace, self._thinker(trace).answer(prompt, sampling))

    def _thinker(self, trace: Trace) -> Thinker:
        generate, on_worker = (
            partial(self._generate, trace.tenant),
            partial(self.workers.run, trace, "prompt"),
        )
        return Thinker(self.model.prompter, self.engine.context(), generate, on_worker)

    def _generate(self, tenant: str, prompt: Prompt, sampling: Sampling) -> AsyncGenerator[Chunk]:
        room = max(self.engine.context() - len(prompt.token_ids), 1)
        sampling = sampling.model_copy(update={"max_tokens": min(sampling.max_tokens or room, room)})
        return self.engine.generate(prompt, sampling, tenant)

    async def _measured(self, trace: Trace, chunks: AsyncGenerator[Chunk]) -> AsyncGenerator[Chunk]:
        started, first = time.perf_counter(), True
        with trace.timed("generate"):
            async with aclosing(chunks):
                async for chunk in chunks:
                    if first:
                        trace.record("first_token", since=started)
                        self.metrics.first_token.observe(time.perf_counter() - trace.started)
                        first = False
                    for kind in ("prompt", "cached", "completion") if chunk.usage else ():
                        self.metrics.tokens.labels(kind).inc(getattr(chunk.usage, f"{kind}_tokens"))
                    yield chunk

    def _decode(self, tenant: str, sent: Sequence[SentTurn], task: Task) -> list[Turn]:
        pixels = 0

        def picture(attachment: Attachment) -> Picture:
            nonlocal pixels
            checkpoint()
            screen = self.workers.open(tenant, attachment.upload)
            pixels += screen.size[0] * screen.size[1]
            if pixels > MAX_REQUEST_PIXELS:
                message = f"The request's images have more than {MAX_REQUEST_PIXELS:,} pixels in all."
                raise InputError(message, code="image_too_large", param="messages")
            return self.model.picture(screen, task, attachment.resolution, attachment.screen_text)

        return [
            Turn(role, tuple(part if isinstance(part, str) else picture(part) for part in parts))
            for role, parts in sent
        ]
