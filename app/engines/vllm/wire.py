"""What is sent to vLLM, and what its replies and failures mean."""

import io
import json
from collections.abc import AsyncGenerator, Collection, Sequence
from contextlib import aclosing
from dataclasses import replace
from typing import Any

import pybase64
import pydantic_core

from app.engines.base import Chunk, Sampling, Usage
from app.engines.vllm.fleet import digest
from app.errors import ApiError
from screens.prompt.prompter import Prompt, Prompter
from screens.prompt.views import View
from vga_common.types import Json
from vga_common.work import checkpoint

_MAX_STOPS = 4  # The default of VLLM_MAX_STOP_STRINGS, which the gateway cannot see.


class Unreachable(Exception):
    """The connection failed, or the reply broke off."""


class LostImage(Exception):
    """vLLM no longer has an image that was sent as its uuid alone."""


class Failed(Exception):
    """A 5xx. vLLM gives one when it is stopping, and once after refusing a request with the same image."""


class Overloaded(Failed):
    """A 429 or a 503."""


def image_uuid(tenant: str, view: View) -> str:
    """vLLM trusts a uuid over the bytes, so it must come from a hash of the whole file."""
    return digest(tenant, view.key)


def request_body(
    prompter: Prompter, prompt: Prompt, sampling: Sampling, tenant: str, model: str, held: Collection[str]
) -> bytes:
    def content(part: str | View) -> Json:
        if isinstance(part, str):
            return {"type": "text", "text": part}
        uuid = image_uuid(tenant, part)
        return {"type": "image_url", "uuid": uuid, "image_url": None if uuid in held else _image_url(part)}

    body = {
        **{name: value for name, value in sampling if value is not None},
        "model": model,
        "messages": [{"role": m.role, "content": list(map(content, m.parts))} for m in prompt.messages],
        "add_special_tokens": prompter.template.adds_special_tokens,
        "cache_salt": digest(tenant),
        "stream": True,
        "stream_options": {"include_usage": True},
    }
    if gateway_stops(sampling):
        # The gateway will hang up before the last event, so each event must have the counts.
        body |= {"stop": [], "stream_options": {"include_usage": True, "continuous_usage_stats": True}}
    if (views := prompt.views) and (options := prompter.family.processor_options(views[-1].single)):
        body["mm_processor_kwargs"] = options
    if prompt.tools:
        # With tools, vLLM defaults to the tokenizer's template, which may know nothing of images.
        body |= {"tools": prompt.tools, "chat_template": prompter.template.source}
    if template := prompter.template.override(prompt):
        body["chat_template"] = template
    if variables := prompt.variables:
        body["chat_template_kwargs"] = variables
    return pydantic_core.to_json(body)


def gateway_stops(sampling: Sampling) -> Sequence[str]:
    """All of them or none, since vLLM's cut at one could hide another that ends earlier."""
    return sampling.stop if len(sampling.stop) > _MAX_STOPS else ()


async def until_stop(chunks: AsyncGenerator[Chunk], stops: Sequence[str]) -> AsyncGenerator[Chunk]:
    """Ends the reply as vLLM would: before the stop string that is complete first."""
    held, usage, reason = "", None, None
    longest = max(map(len, stops))
    async with aclosing(chunks):
        async for chunk in chunks:
            text, usage, reason = held + chunk.text, chunk.usage or usage, chunk.finish_reason or reason
            found = [(at + len(stop), at) for stop in stops if (at := text.find(stop)) >= 0]
            end = min(found, key=lambda span: span[0])[1] if found else max(len(text) - longest + 1, 0)
            held = "" if found else text[end:]
            if (safe := replace(chunk, text=text[:end], finish_reason=None, usage=None)) != Chunk():
                yield safe
            if found:
                reason = "stop"
                break
    yield Chunk(held, finish_reason=reason, usage=usage)


def _image_url(view: View) -> Json:
    checkpoint()
    file = io.BytesIO()
    view.image().save(file, "BMP")  # BMP is lossless, and costs almost nothing to write or read.
    return {"url": "data:image/bmp;base64," + pybase64.b64encode_as_string(file.getbuffer())}


def parse_event(data: bytes) -> Chunk:
    try:
        return _chunk(data)
    except (ValueError, LookupError, TypeError, AttributeError):
        raise Unreachable("ended a reply early.") from None


def _chunk(data: bytes) -> Chunk:
    event = json.loads(data)
    if "error" in event:  # After the headers, a failure arrives as an event.
        raise failure(event["error"].get("code"), data)
    choice: Json = next(iter(event["choices"]), {})
    if choice.get("finish_reason") in ("abort", "error"):
        raise Failed("it ended the reply early.")
    delta, usage = choice.get("delta") or {}, event.get("usage")
    cached = usage and (usage.get("prompt_tokens_details") or {}).get("cached_tokens")
    return Chunk(
        text=delta.get("content") or "",
        logprobs=tuple((choice.get("logprobs") or {}).get("content") or ()),
        finish_reason=choice.get("finish_reason"),
        usage=usage and Usage(usage["prompt_tokens"], cached or 0, usage["completion_tokens"]),
        tool_calls=tuple(delta.get("tool_calls") or ()),
    )


def failure(status: Any, body: bytes) -> Exception:
    try:
        message = str(json.loads(body)["error"]["message"])[:1000]
    except (ValueError, KeyError, TypeError):
        message = f"HTTP {status}"
    if status in (429, 503):
        return Overloaded(message)
    if status not in (400, 422):
        return Failed(message)
    if "Cache miss" in message:
        return LostImage(message)
    return ApiError(400, f"vLLM refused the request: {message}", "engine_refused")
