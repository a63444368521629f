"""One question about one screen: put it to the model, then check the reply against the screen."""

import asyncio
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import replace

from app.engines.base import Chunk, Sampling
from app.pipeline import Attachment, Job, Pipeline
from app.scheduler import stop
from app.schema import AskReply, AskRequest, ModelInfo, ScreenInfo, Target, TokenUsage
from app.screen_cache import Upload
from screens.claims import yes_odds
from screens.geometry import Size
from screens.grounding import Finding, Grounder, Spot
from screens.image import from_base64
from screens.locate import Locator
from screens.prompt import Role, instruction
from screens.referents import position
from screens.screen import HierarchyUse, Screen

_HELD_TOKENS = 32


class Asker:
    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        self._family = pipeline.model.prompter.family
        self._locator = Locator()
        self._grounder = Grounder(self._locator, self._family.coordinate_scale)

    async def ask(self, request: AskRequest, tenant: str = "") -> AsyncGenerator[str | AskReply]:
        """Pieces of the answer's text, then the whole reply."""
        pipeline, started = self._pipeline, time.perf_counter()
        pipeline.engine.context()  # Refuse before any work if no engine can answer.
        job, upload = await pipeline.scheduler.run(tenant, lambda: self._job(request, tenant))
        await pipeline.decode(job)
        screen = job.pictures[0].screen
        # The embedded model's short answers may be overruled, so they are held back until they are checked.
        hold = _HELD_TOKENS if pipeline.model.is_embedded and not request.history else 0
        sent = 0
        # A family that cannot point has nothing to add to the locator.
        if job.task != "locate" or self._family.coordinate_scale:
            async with aclosing(self._generate(job, screen)) as chunks:
                async for _ in chunks:
                    if (
                        job.task != "check"
                        and len(job.logprobs) >= hold
                        and (text := job.text.strip())[sent:]
                    ):
                        yield text[sent:]
                        sent = len(text)
        finding, hierarchy = await pipeline.work(
            job,
            "ground",
            lambda: (self._ground(job, screen, request.question, not sent), screen.hierarchy_use),
        )
        if not sent:
            yield finding.answer
        pipeline.metrics.answers.labels(job.task, finding.status).inc()
        job.timings_ms["total"] = round((time.perf_counter() - started) * 1000, 1)
        yield self._reply(job, upload, finding, hierarchy)

    async def _generate(self, job: Job, screen: Screen) -> AsyncGenerator[Chunk]:
        """Read the screen while the model runs. Not for `locate`: a point needs only a crop read."""
        unread = job.task != "locate" and not job.pictures[0].with_text
        reading = (
            [asyncio.ensure_future(self._pipeline.work(job, "read", lambda: screen.elements))]
            if unread
            else []
        )
        try:
            async with aclosing(self._pipeline.generate(job)) as chunks:
                async for chunk in chunks:
                    yield chunk
            await asyncio.gather(*reading)
        finally:
            for task in reading:
                await stop(task)

    def _job(self, request: AskRequest, tenant: str) -> tuple[Job, Upload]:
        if request.image is None:
            upload = self._pipeline.screens.recall(tenant, request.screen_id or "")
        else:
            upload = Upload(from_base64(request.image) if isinstance(request.image, str) else request.image)
        if request.hierarchy and request.hierarchy.strip():
            upload = replace(upload, hierarchy=request.hierarchy)
        if request.screen_size:
            upload = replace(upload, screen_size=request.screen_size)

        task = self._locator.task(request.question) if request.task == "auto" else request.task
        turns: list[tuple[Role, list[str | Attachment]]] = [
            ("user", [Attachment(upload, request.resolution, request.screen_text)])
        ]
        for earlier in request.history:
            turns += [("user", [earlier.question]), ("assistant", [earlier.answer])]
        turns.append(("user", [instruction(self._family, task, request.question)]))
        sampling = Sampling(max_tokens=request.max_tokens, logprobs=self._pipeline.model.is_embedded)
        if task == "check":
            sampling = Sampling(max_tokens=1, logprobs=True, top_logprobs=10)
        return Job(tenant, turns, sampling, task), upload

    def _ground(self, job: Job, screen: Screen, question: str, unsent: bool) -> Finding:
        calibrated = self._pipeline.model.is_embedded
        if job.task == "locate":
            return self._grounder.locate(screen, question, job.text.strip())
        if job.task == "answer":
            logprobs = [entry["logprob"] for entry in job.logprobs]
            return self._grounder.answer(screen, question, job.text.strip(), logprobs, calibrated and unsent)
        return self._grounder.check(screen, question, yes_odds(job.logprobs), calibrated)

    def _reply(self, job: Job, upload: Upload, finding: Finding, hierarchy: HierarchyUse) -> AskReply:
        picture, model = job.pictures[0], self._pipeline.model.resolved
        size = picture.screen.size
        return AskReply(
            answer=finding.answer,
            short_answer=finding.short_answer,
            status=finding.status,
            target=_target(finding.spots[0], size) if finding.spots else None,
            referents=[_target(spot, size) for spot in finding.spots],
            verdict=finding.verdict,
            task=job.task,
            screen=ScreenInfo(id=upload.id, width=size[0], height=size[1]),
            hierarchy=hierarchy,
            model=ModelInfo(name=model.name, version=model.version),
            resolution="336" if picture.single else "anyres",
            usage=TokenUsage(
                prompt_tokens=job.usage.prompt_tokens,
                image_tokens=sum(view.tokens for view in job.prompt.views) if job.prompt else 0,
                cached_tokens=job.usage.cached_tokens,
                completion_tokens=job.usage.completion_tokens,
            ),
            timings_ms=job.timings_ms,
        )


def _target(spot: Spot, size: Size) -> Target:
    x, y = (min(max(value, 0), side - 1) for value, side in zip(spot.tap, size, strict=True))
    return Target(
        text=spot.text,
        tap=(x, y),
        tap_normalized=(round(x / size[0], 4), round(y / size[1], 4)),
        bounds=spot.box.clipped(size),
        color=spot.color,
        position=position(spot.box, size),
        evidence=spot.evidence,
        confidence=round(spot.confidence, 3),
    )
