"""Each parser as a function of bytes, with the inputs that a fuzzer starts from."""

import asyncio
import io
import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

from PIL import Image
from starlette.datastructures import Headers

from app.api.access import tenant_of
from app.api.chat.request import ChatRequest
from app.api.fetch import allowed_url
from app.api.forms import read_form
from app.api.wire import event, parse_json
from app.embedded import EMBEDDED_MODEL
from app.errors import ApiError
from app.serving.schema import AskRequest, validate
from app.settings import Settings
from model_store.resolve import resolve
from screens.hierarchy import parse_hierarchy
from screens.image import decode, from_base64
from screens.prompt.prompter import Prompter, Turn
from vga_common.errors import InputError


@dataclass(frozen=True)
class Target:
    parse: Callable[[bytes], object]
    seeds: tuple[bytes, ...]

    def run(self, data: bytes) -> None:
        try:
            self.parse(data)
        except (InputError, ApiError) as error:
            event(ApiError.of(error).body())  # The refusal must be sendable too.


def _image(data: bytes) -> None:
    shot = decode(from_base64(data.decode("latin-1")) if data.startswith(b"data") else data)
    assert shot.pixels.shape[2] == 3 and shot.pixels.dtype == "uint8" and min(shot.size) > 0


def _hierarchy(data: bytes) -> None:
    hierarchy = parse_hierarchy(data)
    for width, height in ((1080, 2400), (2400, 1080), (1, 1)):
        for node in hierarchy.placed((width, height)) if hierarchy else ():
            assert not node.box.area or (node.box.x2 <= width and node.box.y2 <= height)
            (node.text + node.description + node.resource_id).encode()


def _ask(data: bytes) -> None:
    if data.startswith(b"--"):
        asyncio.run(read_form(Headers({"content-type": "multipart/form-data; boundary=b"}), data, AskRequest))
    else:
        validate(AskRequest, parse_json(data))


def _chat(data: bytes) -> None:
    request = validate(ChatRequest, parse_json(data))
    sent = request.turns(dict.fromkeys(request.image_urls(), b""))
    turns = [Turn(role, tuple(part for part in parts if isinstance(part, str))) for role, parts in sent]
    prompt = _prompter().build(turns, 8192, tools=[tool.model_dump() for tool in request.tools])
    assert _prompter().template.image_token_id not in prompt.token_ids
    request.sampling().model_dump_json()


def _access(data: bytes) -> None:
    """Only parses: nothing is fetched."""
    url, *values = data.split(b"\n")
    with suppress(InputError):
        assert allowed_url(url.decode(errors="replace"), ["shots.test:81"]).host == "shots.test"
    headers = Headers(raw=list(zip((b"host", b"origin", b"authorization"), values, strict=False)))
    for settings in _settings():
        with suppress(ApiError):
            assert not tenant_of(headers, settings) or "key" in headers["authorization"]


@cache
def _prompter() -> Prompter:
    return Prompter(resolve(EMBEDDED_MODEL, weights=False).folder)


@cache
def _settings() -> list[Settings]:
    return [Settings.from_options(api_key=key) for key in ("", "key")]


def _picture(mode: str, kind: str) -> bytes:
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.linear_gradient("L").resize((6, 9)).convert(mode).save(file := io.BytesIO(), kind, exif=exif)
    return file.getvalue()


_PICTURES = [(mode, "PNG") for mode in ("1", "P", "LA", "I;16", "RGBA")]
_PICTURES += [("RGB", "JPEG"), ("CMYK", "JPEG"), ("RGBA", "WEBP")]
_ANDROID = (
    b'<?xml version="1.0"?><hierarchy width="1080" height="2400"><node bounds="[0,0][1080,2400]">'
    b'<node class="a.Switch" text="On" checkable="true" password="false" bounds="[1,2][30,40]"/>'
    b"</node></hierarchy>"
)
_IOS = (
    b'<AppiumAUT><XCUIElementTypeApplication x="0" y="0" width="390" height="844">'
    b'<XCUIElementTypeTextField x="1" y="2.5" width="30" height="40" value="a" label="b" visible="true"/>'
    b"</XCUIElementTypeApplication></AppiumAUT>"
)
_UNTIDY = b"A warning\n" + _ANDROID.replace(b'"On"', b'"&#55357;&#xDE00;&#0; < & &nbsp;"') + b"dumped to: a"
_SAVED = (_UNTIDY, _UNTIDY.decode().encode("utf-16"), json.dumps({"value": _IOS.decode()}).encode())
_PNG = _picture("P", "PNG")
_EXIF = _PNG[_PNG.index(b"eXIf") - 4 : _PNG.index(b"IDAT") - 4]
_CAPTURES = (
    b"data:image/png;base64,iVBORw0K\nGgo=",
    b"A warning\r\n" + _PNG.replace(b"\n", b"\r\n"),
    _PNG.replace(_EXIF, b"")[:-12] + _EXIF + _PNG[-12:],
)
_NODE = {"bounds": [0, 0, 9, 9], "class": "a.Button", "content-desc": [None], "ancestors": ["a"], "text": "b"}
_RICO = {"activity_name": "a/b", "activity": {"root": _NODE | {"children": [_NODE, None]}}}
_ASK = {"image": "AAAA", "question": "a", "resolution": 336, "screen_size": [1, 2], "stream": None}
_ASK |= {"history": [{"question": "a", "answer": "b"}]}
_FIELDS = {b'question"': b"a", b'image"; filename="a"': b"b", b'screen_size"': b"[1,2]", b'history"': b"[]"}
_FORM = b"".join(
    b'--b\r\nContent-Disposition: form-data; name="%s\r\n\r\n%s\r\n' % f for f in _FIELDS.items()
)
_TOOL = {"type": "function", "function": {"name": "a", "parameters": {"a": ["<image>"]}}}
_CHAT = {
    "messages": [
        {"role": "system", "content": "<image>"},
        {
            "role": "user",
            "content": [{"type": "image_url", "image_url": "AAAA"}, {"type": "text", "text": "a"}],
        },
        {"role": "assistant", "content": None, "tool_calls": [{"function": {"name": "a", "arguments": {}}}]},
        {"role": "tool", "content": "a"},
    ],
    "tools": [_TOOL],
    "tool_choice": _TOOL,
    "response_format": {"type": "json_schema", "json_schema": {"schema": {}}},
    **{"stop": "a", "top_p": 0, "max_completion_tokens": 9, "logprobs": True, "top_logprobs": 2},
}

TARGETS = {
    "image": Target(_image, (*_CAPTURES, *(_picture(*p) for p in _PICTURES))),
    "xml": Target(_hierarchy, (_ANDROID, _IOS, *_SAVED)),
    "rico": Target(_hierarchy, (json.dumps(_RICO).encode(),)),
    "ask": Target(_ask, (json.dumps(_ASK).encode(), _FORM + b"--b--\r\n")),
    "chat": Target(_chat, (json.dumps(_CHAT).encode(),)),
    "access": Target(_access, (b"http://a@shots.test:81/a?b\n[::1]:80\nhttp://[::1]:80\nBearer key",)),
}
