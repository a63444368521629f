"""What the endpoints share on the wire: JSON bodies, server-sent events and OpenAPI fragments."""

import asyncio
import io
import logging
from base64 import b64encode
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing
from functools import cache
from typing import Any, TypeVar

import pydantic_core
from fastapi import Depends, Request
from fastapi.responses import JSONResponse, StreamingResponse
from fastapi.security import HTTPBearer
from PIL import Image, ImageDraw
from pydantic import BaseModel
from starlette.types import Receive, Scope, Send

from app.errors import ApiError, Interrupted
from app.limits import MAX_JSON_VALUES
from app.serving.schema import M, validate
from vga_common.errors import InputError

log = logging.getLogger(__name__)

T = TypeVar("T")

RETRY_AFTER_SECONDS = 2
BEARER = Depends(HTTPBearer(auto_error=False))
"""This only puts the key in the OpenAPI document. The guard checks it."""
ERRORS: dict[int | str, dict[str, Any]] = {
    "4XX": {"description": 'Bad input, as `{"error": {"message", "type", "param", "code"}}`.'},
    "5XX": {"description": "No engine can answer, or time ran out. The same shape."},
}


def parse_json(data: bytes, what: str = "The body") -> Any:
    # A parsed value takes some fifty times the memory of its text, and the parser holds the GIL meanwhile.
    if len(data) > MAX_JSON_VALUES and sum(map(data.count, b",[{")) > MAX_JSON_VALUES:
        message = f"{what} has more than {MAX_JSON_VALUES:,} commas and brackets."
        raise InputError(message, code="body_too_large")
    try:
        return pydantic_core.from_json(
            data.removeprefix(b"\xef\xbb\xbf"), allow_inf_nan=False, cache_strings="keys"
        )
    except ValueError as error:
        raise InputError(f"{what} is not valid JSON: {error}", code="invalid_json") from None


async def read_json(request: Request, kind: type[M]) -> M:
    body = await request.body()
    return await asyncio.to_thread(lambda: validate(kind, parse_json(body)))


async def again_if_interrupted(attempt: Callable[[], Awaitable[T]]) -> T:
    """A caller that does not stream has seen nothing of a reply that broke off, so it can start over."""
    try:
        return await attempt()
    except Interrupted:
        return await attempt()


def public_error(error: Exception) -> ApiError:
    if not isinstance(error, ApiError | InputError):
        log.error("The gateway failed on a request", exc_info=error)
    return ApiError.of(error)


def error_response(error: ApiError) -> JSONResponse:
    retry = {"Retry-After": str(RETRY_AFTER_SECONDS)} if error.status in (429, 503) else {}
    challenge = {"WWW-Authenticate": "Bearer"} if error.status == 401 else {}
    return JSONResponse(error.body(), error.status, retry | challenge)


def event(data: Any, name: str | None = None) -> bytes:
    return (f"event: {name}\n".encode() if name else b"") + b"data: " + pydantic_core.to_json(data) + b"\n\n"


class EventStream(StreamingResponse):
    """Sent once its first event exists, so that an early failure still gets its own HTTP status."""

    def __init__(self, events: AsyncGenerator[bytes], headers: dict[str, str] | None = None) -> None:
        plain = {"Cache-Control": "no-cache", "X-Accel-Buffering": "no"}
        super().__init__(events, headers=plain | (headers or {}), media_type="text/event-stream")
        self._events = events

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async with aclosing(self._events) as events:
            first = await anext(events)
            await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
            await send({"type": "http.response.body", "body": first, "more_body": True})
            async for body in events:
                await send({"type": "http.response.body", "body": body, "more_body": True})
            await send({"type": "http.response.body"})


def json_or_events(model: type[BaseModel]) -> dict[str, Any]:
    """Describes a route that reads `model` from JSON by itself, and may stream its reply."""
    content = {"application/json": json_body(model)}
    return {
        "responses": ERRORS | {200: {"content": {"text/event-stream": {}}}},
        "openapi_extra": {"requestBody": {"required": True, "content": content}},
    }


def json_body(model: type[BaseModel]) -> dict[str, Any]:
    """With an example that can be sent as it is. Swagger UI would make up a value for every field."""
    schema = json_schema(model)
    example = {name: value for name, value in _examples().items() if name in schema["properties"]}
    return {"schema": schema, "example": example}


@cache
def _examples() -> dict[str, Any]:
    screen, png = Image.new("1", (120, 48), "white"), io.BytesIO()
    ImageDraw.Draw(screen).text((12, 12), "Settings", "black", font_size=22)
    screen.save(png, "PNG")
    return {
        "image": "data:image/png;base64," + b64encode(png.getvalue()).decode(),
        "question": "What is the title?",
        "messages": [{"role": "user", "content": "Say hello."}],
        "input": "Say hello.",
    }


def json_schema(model: type[BaseModel]) -> dict[str, Any]:
    """The model's schema with `$defs` inlined, since OpenAPI would look for them in the document's root."""
    schema = model.model_json_schema()
    definitions = schema.pop("$defs", {})

    def inline(node: Any) -> Any:
        if isinstance(node, dict) and "$ref" in node:
            return inline(definitions[node["$ref"].rpartition("/")[2]])
        if isinstance(node, dict):
            return {key: inline(value) for key, value in node.items() if key != "discriminator"}
        return list(map(inline, node)) if isinstance(node, list) else node

    return dict(inline(schema))
