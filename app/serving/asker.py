"""One question about one screen: put it to the model, then check the reply against the screen."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, asynccontextmanager

from app.engines.base import Chunk, Sampling, Usage, joined
from app.scheduler import stop
from app.serving.pipeline import Attachment, Pipeline, SentTurn
from app.serving.schema import AskReply, AskRequest, ModelInfo, ScreenInfo, TokenUsage
from app.serving.screen_cache import Upload
from app.serving.trace import Trace
from screens.grounding.claims import yes_odds
from screens.grounding.finding import Finding
from screens.grounding.grounder import Grounder
from screens.grounding.locate.locator import Locator
from screens.language.query import Task
from screens.prompt.prompter import Picture, instruction
from screens.screen import Screen

# The grounder may overrule a calibrated model's short answer, so a stream holds back this many tokens.
_HELD_TOKENS = 32


class Asker:
    def __init__(self, pipeline: Pipeline) -> None:
        self.pipeline = pipeline
        self._model = pipeline.model
        self._family = pipeline.model.prompter.family
        self._locator = Locator()
        self._grounder = Grounder(self._locator, self._family.coordinate_scale)

    async def ask(self, request: AskRequest, tenant: str = "") -> AsyncGenerator[str | AskReply]:
        """Pieces of the answer's text, then the whole reply."""
        pipeline, trace = self.pipeline, self.pipeline.begin(tenant)
        upload, task = await pipeline.workers.run(trace, "parse", lambda: self._parse(request, tenant))
        turns = await pipeline.decode(trace, lambda: self._turns(request, upload, task), task)
        (picture,) = turns[0].parts
        assert isinstance(picture, Picture)
        screen = picture.screen

        chunks: list[Chunk] = []
        image_tokens, streamed = 0, ""
        # If the model cannot give coordinates, the locator answers a `locate` alone.
        if task != "locate" or self._family.coordinate_scale:
            sampling = self._sampling(request, task)
            prompt = await pipeline.prompt(trace, turns, sampling)
            image_tokens = sum(view.tokens for view in prompt.views)
            held = _HELD_TOKENS if self._model.calibrated and not request.history else 0
            text = ""
            async with (
                self._read_meanwhile(trace, screen, task),
                aclosing(pipeline.generate(trace, prompt, sampling)) as stream,
            ):
                async for chunk in stream:
                    chunks.append(chunk)
                    text, held = text + chunk.text, held - len(chunk.logprobs)
                    if task != "check" and held <= 0 and (new := text.strip()[len(streamed) :]):
                        streamed += new
                        yield new
        said = joined(chunks)

        use = await pipeline.workers.run(trace, "read", lambda: self._grounder.read(screen, task, said.text))
        finding = await pipeline.workers.run(
            trace, "ground", lambda: self._ground(screen, request.question, task, said, bool(streamed))
        )
        if not streamed:
            yield finding.answer
        pipeline.metrics.answers.labels(task, finding.status).inc()
        yield AskReply(
            **dict(finding),
            task=task,
            screen=ScreenInfo(id=upload.id, width=screen.size[0], height=screen.size[1]),
            hierarchy=use,
            model=ModelInfo(name=self._model.resolved.name, version=self._model.resolved.version),
            resolution="336" if picture.single else "anyres",
            usage=TokenUsage(image_tokens=image_tokens, **vars(said.usage or Usage())),
            timings_ms=trace.timings_ms(),
        )

    def _parse(self, request: AskRequest, tenant: str) -> tuple[Upload, Task]:
        upload = self.pipeline.workers.upload(tenant, request)
        return upload, self._locator.task(request.question) if request.task == "auto" else request.task

    def _turns(self, request: AskRequest, upload: Upload, task: Task) -> list[SentTurn]:
        turns: list[SentTurn] = [("user", [Attachment(upload, request.resolution, request.screen_text)])]
        for earlier in request.history:
            turns += [("user", [earlier.question]), ("assistant", [earlier.answer])]
        return [*turns, ("user", [instruction(self._family, task, request.question)])]

    def _sampling(self, request: AskRequest, task: Task) -> Sampling:
        if task == "check":
            return Sampling(max_tokens=1, logprobs=True, top_logprobs=10)
        return Sampling(max_tokens=request.max_tokens, logprobs=self._model.calibrated)

    @asynccontextmanager
    async def _read_meanwhile(self, trace: Trace, screen: Screen, task: Task) -> AsyncIterator[None]:
        """Reads the screen while the model generates. A `locate` later reads only around its point."""
        if task == "locate" or screen.has_lines:
            yield
            return
        reading = asyncio.ensure_future(self.pipeline.workers.run(trace, "read", lambda: screen.elements))
        try:
            yield
            await reading
        finally:
            await stop(reading)

    def _ground(self, screen: Screen, question: str, task: Task, said: Chunk, streamed: bool) -> Finding:
        text, calibrated = said.text.strip(), self._model.calibrated
        if task == "locate":
            return self._grounder.locate(screen, question, text)
        if task == "check":
            return self._grounder.check(screen, question, yes_odds(said.logprobs), calibrated)
        logprobs = [entry["logprob"] for entry in said.logprobs]
        return self._grounder.answer(screen, question, text, logprobs, overrule=calibrated and not streamed)
