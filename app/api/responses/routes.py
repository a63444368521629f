"""`POST /v1/responses`."""

import asyncio
from collections.abc import AsyncGenerator, Iterator, Sequence
from contextlib import aclosing, contextmanager

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse

from app.api.chat.completion import prepare
from app.api.responses.reply import Reply
from app.api.responses.request import ResponsesRequest
from app.api.wire import BEARER, EventStream, again_if_interrupted, event, json_or_events, read_json
from app.logs import request_id
from app.serving.service import Service
from vga_common.errors import InputError
from vga_common.types import Json

_NAMES = {"messages": "input", "response_format": "text.format"}


def responses_routes(service: Service, image_hosts: Sequence[str]) -> APIRouter:
    router = APIRouter(dependencies=[BEARER])

    @router.post("/v1/responses", **json_or_events(ResponsesRequest))
    async def responses(request: Request) -> Response:
        """OpenAI's Responses API. Nothing is stored, so each request holds its whole conversation."""
        body = await read_json(request, ResponsesRequest)
        with _in_this_apis_terms():
            chat = await asyncio.to_thread(body.as_chat)
            completion = await prepare(service.pipeline, chat, request.state.tenant, image_hosts)
        key = str(request_id.get())
        fields = body.echo() | {"model": completion.model.name, "version": completion.model.version}

        async def whole() -> Json:
            with _in_this_apis_terms():
                events = [data async for data in Reply(key, fields).events(completion.generate())]
            return dict(events[-1]["response"])

        if not body.stream:
            return JSONResponse(await again_if_interrupted(whole), headers=completion.headers)
        reply = Reply(key, fields)
        request.state.error_event = lambda error: event(reply.failure(error), "error")
        return EventStream(_encoded(reply.events(completion.generate())), completion.headers)

    return router


async def _encoded(events: AsyncGenerator[Json]) -> AsyncGenerator[bytes]:
    with _in_this_apis_terms():
        async with aclosing(events):
            async for data in events:
                yield event(data, data["type"])


@contextmanager
def _in_this_apis_terms() -> Iterator[None]:
    """An error from chat's code must name the field that the caller sent."""
    try:
        yield
    except InputError as error:
        message = str(error)
        for theirs, ours in _NAMES.items():
            message = message.replace(f"`{theirs}`", f"`{ours}`").replace(f"{theirs}: ", f"{ours}: ")
        raise InputError(message, code=error.code, param=_NAMES.get(error.param or "", error.param)) from None
