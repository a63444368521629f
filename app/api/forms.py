"""A request about one screen, sent as JSON or as a form."""

import asyncio
from collections.abc import AsyncGenerator, Sequence
from typing import Any, TypeVar

from fastapi import Request
from python_multipart.exceptions import FormParserError
from starlette.datastructures import Headers, UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser

from app.api.fetch import fetch_image, is_url
from app.api.wire import json_body, parse_json, read_json
from app.serving.schema import ScreenSource, validate
from vga_common.errors import InputError

S = TypeVar("S", bound=ScreenSource)

_UNLIMITED = 2**40  # The guard has already limited the whole body.
_SLICE = 2**16
_FILES = {"image", "hierarchy"}
_JSON_TEXTS = {"history", "schema", "screen_size"}


class _InMemoryParser(MultiPartParser):
    spool_max_size = _UNLIMITED  # Starlette would write a screenshot over 1 MB to the disk.


def request_body(kind: type[ScreenSource]) -> dict[str, Any]:
    """For the OpenAPI document. Swagger UI offers the first kind of body, so that is the form."""
    body = json_body(kind)
    fields = {name: _form_field(name, field) for name, field in body["schema"]["properties"].items()}
    if "question" in fields:
        fields["question"]["examples"] = [body["example"]["question"]]
    form = {"schema": body["schema"] | {"properties": fields}}
    content = {"multipart/form-data": form, "application/json": body}
    return {"requestBody": {"required": True, "content": content}}


def _form_field(name: str, field: dict[str, Any]) -> dict[str, Any]:
    """A field with no default is blank text, since Swagger UI would make up a value and send it."""
    text = {"type": "string", "description": field.get("description", "")}
    if name in _FILES:
        return text | {"format": "binary"}
    if name in _JSON_TEXTS:
        return text | {"description": f"{text['description']} As JSON text.".strip(), "default": ""}
    return text | {"default": ""} if field.get("default") in (None, "") else field


async def read_request(request: Request, kind: type[S], image_hosts: Sequence[str]) -> S:
    if request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        body = await read_form(request.headers, await request.body(), kind)
    else:
        body = await read_json(request, kind)
    if isinstance(body.image, str) and is_url(body.image):
        return body.model_copy(update={"image": await fetch_image(body.image, image_hosts)})
    return body


async def read_form(headers: Headers, body: bytes, kind: type[S]) -> S:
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
    for name in fields.keys() & _JSON_TEXTS:
        data = fields[name].encode(errors="replace") if isinstance(fields[name], str) else fields[name]
        fields[name] = parse_json(data, f"`{name}`")
    return validate(kind, fields)
