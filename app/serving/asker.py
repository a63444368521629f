"""One question about one screen: verify it on the screen, with the model's reply as a proposal."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, asynccontextmanager
from dataclasses import replace
from typing import NamedTuple

from app.engines.base import Chunk, Sampling, Usage, joined
from app.scheduler import stop
from app.serving.pipeline import Attachment, Pipeline, SentTurn
from app.serving.schema import AskReply, AskRequest, ModelInfo, ScreenInfo, TokenUsage
from app.serving.screen_cache import Upload
from app.serving.trace import Trace
from model_store.records import FULL_PATH
from screens.grounding.finding import Grounded
from screens.grounding.grounder import Grounder
from screens.grounding.proposal import has_points, is_all_answer, read_proposal, yes_odds, yes_or_no
from screens.grounding.replies.extraction import extract
from screens.grounding.replies.schemas import Field, read_schema
from screens.grounding.verdict import Opinion
from screens.grounding.verifier import Verifier
from screens.language.query import Query, Task
from screens.perception.outline import outline
from screens.prompt.picking import PICK_TOKENS, as_proposal, pick_format, pick_question
from screens.prompt.prompter import Picture, Turn, instruction
from screens.prompt.template import NO_THINKING
from screens.prompt.views import View
from screens.screen import Screen
from vga_common.errors import InputError

# The screen may overrule a short answer, so a stream holds back this many tokens.
_HELD_TOKENS = 32


class _Parsed(NamedTuple):
    upload: Upload
    meaning: Query | Field
    """A field is the schema that `extract` fills."""
    picks: bool = False
    """Whether the model is asked for an element's number, in place of a point."""

    @property
    def task(self) -> Task:
        return self.meaning.task if isinstance(self.meaning, Query) else "answer"


class Asker:
    def __init__(self, pipeline: Pipeline) -> None:
        self.pipeline = pipeline
        self._model = pipeline.model
        self._family = pipeline.model.prompter.family
        self._grounder = Grounder(Verifier())

    async def ask(self, request: AskRequest, tenant: str = "") -> AsyncGenerator[str | AskReply]:
        """Pieces of the answer's text, then the whole reply."""
        pipeline, proposed = self.pipeline, request.proposal is not None
        # A caller's proposal needs no engine, so it is verified even while none can answer.
        trace = Trace(tenant, pipeline.metrics) if proposed else pipeline.begin(tenant)
        parsed = await pipeline.workers.run(trace, "parse", lambda: self._parse(request, tenant))
        task = parsed.task
        turns = await pipeline.decode(trace, lambda: self._turns(request, parsed), task)
        (picture,) = turns[0].parts
        assert isinstance(picture, Picture)
        screen = picture.screen

        async def ground(said: Chunk | None, sent: bool = False) -> Grounded:
            await pipeline.workers.run(trace, "read", lambda: screen.document)
            return await pipeline.workers.run(
                trace, "ground", lambda: self._ground(picture, request, parsed, said, sent)
            )

        has_say = not proposed and not parsed.picks and self._has_say(parsed)
        # A model on our own CPU is asked only about what the screen leaves open. One on a GPU starts at once.
        at_once = has_say and (not self._model.on_demand or (task == "answer" and bool(request.history)))
        chunks, image_tokens = await self._pick(trace, picture, request.question) if parsed.picks else ([], 0)
        grounded = None if at_once else await ground(joined(chunks) if chunks else None)
        streamed = ""
        if grounded is None or (has_say and not grounded.settled):
            sampling = self._sampling(request, task)
            prompt = await pipeline.prompt(trace, turns, sampling, options=NO_THINKING)
            image_tokens = sum(view.tokens for view in prompt.views)
            text, held = "", _HELD_TOKENS
            async with (
                self._read_meanwhile(trace, screen),
                aclosing(pipeline.answer(trace, prompt, sampling)) as stream,
            ):
                async for chunk in stream:
                    chunks.append(chunk)
                    text, held = text + chunk.text, held - len(chunk.logprobs)
                    may_stream = task == "answer" and held <= 0 and is_all_answer(text)
                    if may_stream and (new := text.strip()[len(streamed) :]):
                        streamed += new
                        yield new
            grounded = await ground(replace(joined(chunks), text=streamed or text), bool(streamed))
        finding = grounded.finding
        if not streamed:
            yield finding.answer
        done = "extract" if isinstance(parsed.meaning, Field) else task
        pipeline.metrics.answers.labels(done, finding.status).inc()
        yield AskReply(
            **dict(finding),
            task=done,
            screen=ScreenInfo(id=parsed.upload.id, width=screen.size[0], height=screen.size[1]),
            hierarchy=screen.hierarchy_use,
            model=ModelInfo(name=self._model.resolved.name, version=self._model.resolved.version),
            resolution="336" if picture.single else "anyres",
            usage=TokenUsage(image_tokens=image_tokens, **vars(joined(chunks).usage or Usage())),
            timings_ms=trace.timings_ms(),
        )

    def _parse(self, request: AskRequest, tenant: str) -> _Parsed:
        if request.proposal and request.proposal_scale is None and has_points(request.proposal):
            raise InputError(
                "`proposal` has coordinates, so send `proposal_scale`: what its model calls the far edge of "
                'the image, such as 1 or 1000, or "pixels".',
                code="invalid_value",
                param="proposal_scale",
            )
        upload = self.pipeline.workers.upload(tenant, request)
        if request.data_schema is not None:
            return _Parsed(upload, read_schema(request.data_schema, request.question))
        task = request.task if request.task in ("answer", "locate", "check") else None
        query = self._grounder.verifier.parse(request.question, task)  # type: ignore[arg-type]
        auto = request.resolution == "auto" and request.screen_text is None
        plain = request.proposal is None and not request.history
        return _Parsed(upload, query, query.task == "locate" and auto and plain and self._model.picks)

    def _has_say(self, parsed: _Parsed) -> bool:
        """Whether anything that this model could reply would count."""
        if isinstance(parsed.meaning, Field):
            return False
        if parsed.task == "locate":
            return bool(self._family.coordinate_scale)
        return parsed.task == "answer" or self._model.passes_above is not None

    def _turns(self, request: AskRequest, parsed: _Parsed) -> list[SentTurn]:
        path = FULL_PATH if parsed.picks else (request.resolution, request.screen_text)
        turns: list[SentTurn] = [("user", [Attachment(parsed.upload, *path)])]
        for earlier in request.history:
            turns += [("user", [earlier.question]), ("assistant", [earlier.answer])]
        return [*turns, ("user", [instruction(self._family, parsed.task, request.question)])]

    async def _pick(self, trace: Trace, picture: Picture, request: str) -> tuple[list[Chunk], int]:
        """The model's reply and its image tokens. It is not asked if the document is empty or too long."""
        pipeline = self.pipeline
        document = await pipeline.workers.run(trace, "read", lambda: picture.screen.document)
        if not document.elements:
            return [], 0
        template = self._model.prompter.template
        question = await pipeline.workers.run(
            trace, "prompt", lambda: pick_question(template, outline(document), request)
        )
        sampling = Sampling(max_tokens=PICK_TOKENS, response_format=pick_format(len(document.elements)))
        try:
            prompt = await pipeline.prompt(
                trace, [Turn("user", (picture, question))], sampling, options=NO_THINKING
            )
        except InputError as error:
            if error.code != "context_length_exceeded":
                raise
            return [], 0
        async with aclosing(pipeline.answer(trace, prompt, sampling)) as stream:
            return [chunk async for chunk in stream], prompt.views[0].tokens

    def _sampling(self, request: AskRequest, task: Task) -> Sampling:
        if task == "check":
            return Sampling(max_tokens=1, logprobs=True, top_logprobs=10)
        # A stream's chunk may hold several tokens, and its log-probabilities say how many.
        return Sampling(max_tokens=request.max_tokens, logprobs=request.stream)

    @asynccontextmanager
    async def _read_meanwhile(self, trace: Trace, screen: Screen) -> AsyncIterator[None]:
        """Reads the screen while the model generates."""
        reading = asyncio.ensure_future(self.pipeline.workers.run(trace, "read", lambda: screen.document))
        try:
            yield
            await reading
        finally:
            await stop(reading)

    def _ground(
        self, picture: Picture, request: AskRequest, parsed: _Parsed, said: Chunk | None, sent: bool
    ) -> Grounded:
        screen = picture.screen
        if isinstance(parsed.meaning, Field):
            return Grounded(extract(self._grounder, screen, parsed.meaning))
        if request.proposal is not None:
            proposal = read_proposal(request.proposal, request.proposal_scale, screen.size)
            # Nobody has measured the caller's model, so its yes passes nothing.
            agrees = yes_or_no(proposal)
            opinion = None if agrees is None else Opinion(1 if agrees else -1, None)
        elif said:
            scale = View(screen.shot, self._family, picture.single).scale
            text = said.text.strip()
            if parsed.picks:
                text, scale = as_proposal(text, [e.box for e in screen.elements], screen.size), screen.size
            proposal = read_proposal(text, scale, screen.size, sent)
            if not request.history:  # No measurement had any.
                proposal = proposal._replace(trust=self._model.trust(picture, parsed.picks))
            opinion = (
                Opinion(yes_odds(said.logprobs), self._model.passes_above) if parsed.task == "check" else None
            )
        else:
            proposal, opinion = None, None
        if parsed.task == "check":
            return self._grounder.check(screen, parsed.meaning, opinion)
        if parsed.task == "locate":
            return self._grounder.locate(screen, request.question, proposal)
        return self._grounder.answer(screen, request.question, proposal, follows=bool(request.history))
