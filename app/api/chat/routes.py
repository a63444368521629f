"""`POST /v1/chat/completions`. The model's text comes back unedited, since agents parse it themselves."""

import time
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse

from app.api.chat.completion import prepare
from app.api.chat.request import ChatRequest
from app.api.chat.tools import whole_calls
from app.api.wire import BEARER, EventStream, again_if_interrupted, event, json_or_events, read_json
from app.engines.base import Chunk, Usage, joined
from app.logs import request_id
from app.serving.service import Service
from vga_common.types import Json


def chat_routes(service: Service, image_hosts: Sequence[str]) -> APIRouter:
    router = APIRouter(dependencies=[BEARER])

    @router.post("/v1/chat/completions", **json_or_events(ChatRequest))
    async def chat(request: Request) -> Response:
        """OpenAI's chat API. An image's `detail` of `low` or `high` selects one view or anyres."""
        body = await read_json(request, ChatRequest)
        completion = await prepare(service.pipeline, body, request.state.tenant, image_hosts)
        model, headers, generate = completion.model, completion.headers, completion.generate
        head = {
            "id": f"chatcmpl-{request_id.get()}",
            "created": int(time.time()),
            "model": model.name,
            "system_fingerprint": model.version,
        }
        if body.stream:
            return EventStream(_events(generate(), head, bool(body.stream_options.include_usage)), headers)
        return JSONResponse(await again_if_interrupted(lambda: _whole(generate(), head)), headers=headers)

    return router


async def _whole(chunks: AsyncGenerator[Chunk], head: Json) -> Json:
    whole = joined([chunk async for chunk in chunks])
    message = {"role": "assistant", **_said(whole, whole_calls(whole.tool_calls))}
    choice = _choice(whole, message=message)
    return head | {"object": "chat.completion", "choices": [choice], "usage": _usage(whole.usage or Usage())}


async def _events(chunks: AsyncGenerator[Chunk], head: Json, with_usage: bool) -> AsyncGenerator[bytes]:
    head = head | {"object": "chat.completion.chunk"}
    role, usage = {"role": "assistant"}, Usage()
    async with aclosing(chunks):
        async for chunk in chunks:
            usage = chunk.usage or usage
            if chunk.text or chunk.reasoning or chunk.logprobs or chunk.tool_calls or chunk.finish_reason:
                choice = _choice(chunk, delta=role | _said(chunk, chunk.tool_calls))
                yield event(head | {"choices": [choice]})
                role = {}
    if with_usage:
        yield event(head | {"choices": [], "usage": _usage(usage)})
    yield b"data: [DONE]\n\n"


def _said(chunk: Chunk, tool_calls: Sequence[Json]) -> Json:
    """`content` is never null, which breaks some agents."""
    # vLLM renamed the field, and clients read one name or the other.
    more = {"tool_calls": tool_calls, "reasoning": chunk.reasoning, "reasoning_content": chunk.reasoning}
    return {"content": chunk.text} | {name: value for name, value in more.items() if value}


def _choice(chunk: Chunk, **text: Any) -> Json:
    return {
        "index": 0,
        **text,
        "logprobs": {"content": chunk.logprobs} if chunk.logprobs else None,
        "finish_reason": chunk.finish_reason,
    }


def _usage(usage: Usage) -> Json:
    return {
        "prompt_tokens": usage.prompt_tokens,
        "completion_tokens": usage.completion_tokens,
        "total_tokens": usage.prompt_tokens + usage.completion_tokens,
        "prompt_tokens_details": {"cached_tokens": usage.cached_tokens},
        "completion_tokens_details": {"reasoning_tokens": usage.reasoning_tokens},
    }
