"""The one path behind both endpoints: decode, choose the view, build the prompt, generate."""

import time
from collections.abc import AsyncGenerator, Callable, Iterator, Sequence
from contextlib import AbstractAsyncContextManager, aclosing, contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar

from app.admission import Ticket, current_ticket
from app.engines.base import Chunk, Engine, Sampling, Usage
from app.limits import MAX_REQUEST_PIXELS
from app.metrics import Metrics
from app.model import Resolution, ServedModel
from app.scheduler import Scheduler
from app.screen_cache import ScreenCache, Upload
from screens.errors import InputError
from screens.locate import Task
from screens.prompt import Picture, Prompt, Role, Turn
from screens.runtime import thread_count
from screens.work import interruptible

T = TypeVar("T")

_REPLY_ROOM = 512  # tokens that older screenshots give way to


@dataclass(frozen=True)
class Attachment:
    upload: Upload
    resolution: Resolution = "auto"
    screen_text: bool | None = None


@dataclass
class Job:
    """One request on its way through, and all that is known of it so far."""

    tenant: str
    turns: Sequence[tuple[Role, Sequence[str | Attachment]]]
    sampling: Sampling
    task: Task = "answer"
    tools: Sequence[dict[str, Any]] = ()

    created: float = field(default_factory=time.perf_counter)
    pictures: list[Picture] = field(default_factory=list)
    prompt: Prompt | None = None
    text: str = ""
    logprobs: list[dict[str, Any]] = field(default_factory=list)
    tool_calls: list[dict[str, Any]] = field(default_factory=list)
    finish_reason: str | None = None
    usage: Usage = field(default_factory=Usage)
    timings_ms: dict[str, float] = field(default_factory=dict)


class Pipeline:
    def __init__(self, model: ServedModel, engine: Engine, metrics: Metrics, cache_bytes: int) -> None:
        self.model = model
        self.engine = engine
        self.screens = ScreenCache(cache_bytes, metrics)
        self.metrics = metrics
        # Few slots, because each reading of a screen already uses several cores.
        self.scheduler = Scheduler(max(thread_count(), 2), on_wait=metrics.stages.labels("queue").observe)
        metrics.queued.set_function(lambda: len(self.scheduler.queue))

    def running(self) -> AbstractAsyncContextManager[None]:
        return self.engine.running()

    async def work(self, job: Job, stage: str, function: Callable[..., T], *args: Any) -> T:
        """Run a CPU-bound stage off the event loop."""

        def run() -> T:
            with self._timed(job, stage):
                return function(*args)

        return await self.scheduler.run(job.tenant, run)

    async def decode(self, job: Job) -> None:
        job.pictures = await self.work(job, "decode", self._pictures, job, current_ticket.get())

    async def generate(self, job: Job) -> AsyncGenerator[Chunk]:
        """Stream the reply to a decoded job, and gather it in the job."""
        context = self.engine.context()
        wanted = job.sampling.max_tokens or context
        pictures = iter(job.pictures)
        turns = [
            Turn(role, tuple(part if isinstance(part, str) else next(pictures) for part in parts))
            for role, parts in job.turns
        ]
        prompt = await self.work(
            job, "prompt", self.model.prompter.build, turns, context, min(wanted, _REPLY_ROOM), job.tools
        )
        job.prompt = prompt
        sampling = job.sampling.model_copy(
            update={"max_tokens": min(wanted, context - len(prompt.token_ids))}
        )
        started = time.perf_counter()
        with self._timed(job, "generate"):
            async with aclosing(self.engine.generate(prompt, sampling, job.tenant)) as chunks:
                async for chunk in chunks:
                    if "first_token" not in job.timings_ms:
                        self._record(job, "first_token", started)
                        self.metrics.first_token.observe(time.perf_counter() - job.created)
                    job.text += chunk.text
                    job.logprobs += chunk.logprobs
                    job.tool_calls += chunk.tool_calls
                    job.finish_reason = chunk.finish_reason or job.finish_reason
                    job.usage = chunk.usage or job.usage
                    yield chunk
        for kind in ("prompt", "cached", "completion"):
            self.metrics.tokens.labels(kind).inc(getattr(job.usage, f"{kind}_tokens"))

    def _pictures(self, job: Job, ticket: Ticket | None) -> list[Picture]:
        attachments = [part for _, parts in job.turns for part in parts if isinstance(part, Attachment)]
        pictures, pixels = [], 0
        for attachment in interruptible(attachments):
            screen = self.screens.open(job.tenant, attachment.upload)
            pixels += screen.size[0] * screen.size[1]
            if pixels > MAX_REQUEST_PIXELS:
                message = f"The request's images have more than {MAX_REQUEST_PIXELS:,} pixels in all."
                raise InputError(message, code="image_too_large", param="messages")
            if ticket:  # A small file can hold many pixels, so the bound on bytes is not enough.
                ticket.hold_pixels(screen.size[0] * screen.size[1])
            pictures.append(
                self.model.picture(screen, job.task, attachment.resolution, attachment.screen_text)
            )
        return pictures

    @contextmanager
    def _timed(self, job: Job, stage: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self._record(job, stage, started)

    def _record(self, job: Job, stage: str, started: float) -> None:
        seconds = time.perf_counter() - started
        job.timings_ms[stage] = round(seconds * 1000, 1)
        self.metrics.stages.labels(stage).observe(seconds)
