"""`POST /v1/ask`, as JSON or as a form."""

import asyncio
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from typing import Any

from fastapi import APIRouter, Request, Response
from python_multipart.exceptions import FormParserError
from starlette.datastructures import Headers, UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser

from app.api.fetch import fetch_image, is_url
from app.api.wire import (
    BEARER,
    ERRORS,
    EventStream,
    again_if_interrupted,
    event,
    json_schema,
    parse_json,
    read_json,
)
from app.serving.asker import Asker
from app.serving.schema import AskReply, AskRequest, validate
from vga_common.errors import InputError

_UNLIMITED = 2**40  # The guard has already limited the whole body.
_SLICE = 2**16


class _InMemoryParser(MultiPartParser):
    spool_max_size = _UNLIMITED  # Starlette would write a screenshot over 1 MB to the disk.


def ask_routes(asker: Asker, image_hosts: Sequence[str]) -> APIRouter:
    router = APIRouter(dependencies=[BEARER])
    schema = json_schema(AskRequest)
    form = schema | {"properties": schema["properties"] | {"image": {"type": "string", "format": "binary"}}}
    content = {"application/json": {"schema": schema}, "multipart/form-data": {"schema": form}}

    @router.post(
        "/v1/ask",
        response_model=AskReply,
        responses=ERRORS | {200: {"content": {"text/event-stream": {}}}},
        openapi_extra={"requestBody": {"required": True, "content": content}},
    )
    async def ask(request: Request) -> Response:
        """Answer a question about a screenshot, and tie the answer to the screen."""
        is_form = request.headers.get("content-type", "").lower().startswith("multipart/form-data")
        if is_form:
            question = await read_form(request.headers, await request.body())
        else:
            question = await read_json(request, AskRequest)
        if isinstance(question.image, str) and is_url(question.image):
            question = question.model_copy(update={"image": await fetch_image(question.image, image_hosts)})
        if question.stream:
            return EventStream(_events(asker.ask(question, request.state.tenant)))

        async def whole() -> Response:
            steps = asker.ask(question, request.state.tenant)
            (reply,) = [step async for step in steps if isinstance(step, AskReply)]
            return Response(reply.model_dump_json(), media_type="application/json")

        return await again_if_interrupted(whole)

    return router


async def _events(steps: AsyncGenerator[str | AskReply]) -> AsyncGenerator[bytes]:
    async with aclosing(steps):
        async for step in steps:
            yield event({"text": step}, "delta") if isinstance(step, str) else event(step, "result")


async def read_form(headers: Headers, body: bytes) -> AskRequest:
    async def slices() -> AsyncGenerator[bytes]:
        """The parser runs on the event loop, and is slow on some bodies, so others get a turn in between."""
        for start in range(0, len(body), _SLICE):
            yield body[start : start + _SLICE]
            await asyncio.sleep(0)

    try:
        form = await _InMemoryParser(headers, slices(), max_part_size=_UNLIMITED).parse()
    except (MultiPartException, FormParserError, UnicodeError) as error:
        raise InputError(f"The multipart body is malformed: {error}", code="invalid_form") from None
    fields: dict[str, Any] = {}
    for name, value in form.multi_items():
        if name in fields:
            raise InputError(f"The form has `{name[:50]}` twice.", code="invalid_form", param=name[:50])
        fields[name] = await value.read() if isinstance(value, UploadFile) else value
    await form.close()
    # A form sends its blank fields too.
    fields = {name: value for name, value in fields.items() if value != "" or name == "question"}
    for name in fields.keys() & {"history", "screen_size"}:
        data = fields[name].encode(errors="replace") if isinstance(fields[name], str) else fields[name]
        fields[name] = parse_json(data, f"`{name}`")
    return validate(AskRequest, fields)
