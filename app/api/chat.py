"""`POST /v1/chat/completions`. The model's text comes back unedited, since agents parse it themselves."""

import time
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from dataclasses import replace
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse

from app.api.chat_request import ChatRequest
from app.api.chat_tools import whole_calls
from app.api.fetch import fetch_image
from app.api.wire import BEARER, ERRORS, EventStream, again_if_interrupted, event, json_schema, read_json
from app.engines.base import Chunk
from app.logs import request_id
from app.pipeline import Job, Pipeline
from screens.families import Json


def chat_routes(pipeline: Pipeline, image_hosts: Sequence[str]) -> APIRouter:
    router = APIRouter(dependencies=[BEARER])
    model = pipeline.model.resolved
    content = {"application/json": {"schema": json_schema(ChatRequest)}}

    @router.post(
        "/v1/chat/completions",
        responses=ERRORS | {200: {"content": {"text/event-stream": {}}}},
        openapi_extra={"requestBody": {"required": True, "content": content}},
    )
    async def chat(request: Request) -> Response:
        """OpenAI's chat API. An image's `detail` of `low` or `high` selects one view or anyres."""
        body = await read_json(request, ChatRequest)
        pipeline.engine.context()  # Refuse before any work if no engine can answer.
        fetched = {url: await fetch_image(url, image_hosts) for url in body.image_urls()}
        job = await pipeline.scheduler.run(
            request.state.tenant, lambda: body.job(request.state.tenant, fetched)
        )
        await pipeline.decode(job)
        head = {
            "id": f"chatcmpl-{request_id.get()}",
            "created": int(time.time()),
            "model": model.name,
            "system_fingerprint": model.version,
        }
        if body.stream:
            events = _events(job, pipeline.generate(job), head, bool(body.stream_options.include_usage))
            return EventStream(events, lambda: _headers(job))
        return await again_if_interrupted(
            lambda: _whole(pipeline, replace(job, logprobs=[], tool_calls=[]), head)
        )

    return router


async def _whole(pipeline: Pipeline, job: Job, head: Json) -> Response:
    async for _ in pipeline.generate(job):
        pass
    message = {"role": "assistant", **_said(job.text, whole_calls(job.tool_calls))}
    choice = _choice(job.logprobs, job.finish_reason, message=message)
    reply = head | {"object": "chat.completion", "choices": [choice], "usage": _usage(job)}
    return JSONResponse(reply, headers=_headers(job))


async def _events(job: Job, chunks: AsyncGenerator[Chunk], head: Json, usage: bool) -> AsyncGenerator[bytes]:
    head = head | {"object": "chat.completion.chunk"}
    role = {"role": "assistant"}
    async with aclosing(chunks):
        async for chunk in chunks:
            if chunk.text or chunk.logprobs or chunk.tool_calls or chunk.finish_reason:
                delta = role | _said(chunk.text, chunk.tool_calls)
                choice = _choice(chunk.logprobs, chunk.finish_reason, delta=delta)
                yield event(head | {"choices": [choice]})
                role = {}
    if usage:
        yield event(head | {"choices": [], "usage": _usage(job)})
    yield b"data: [DONE]\n\n"


def _said(text: str, tool_calls: Sequence[Json]) -> Json:
    """`content` is never null, which breaks some agents."""
    return {"content": text, "tool_calls": tool_calls} if tool_calls else {"content": text}


def _choice(logprobs: Sequence[Json], finish_reason: str | None, **text: Any) -> Json:
    return {
        "index": 0,
        **text,
        "logprobs": {"content": logprobs} if logprobs else None,
        "finish_reason": finish_reason,
    }


def _usage(job: Job) -> Json:
    usage = job.usage
    return {
        "prompt_tokens": usage.prompt_tokens,
        "completion_tokens": usage.completion_tokens,
        "total_tokens": usage.prompt_tokens + usage.completion_tokens,
        "prompt_tokens_details": {"cached_tokens": usage.cached_tokens},
    }


def _headers(job: Job) -> dict[str, str]:
    if job.prompt and (job.prompt.shrunk or job.prompt.dropped):
        return {"X-VGA-Images": f"shrunk={job.prompt.shrunk}, dropped={job.prompt.dropped}"}
    return {}
