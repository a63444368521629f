"""OpenAI's chat request, as agents really send it."""

import json
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, Field, model_validator

from app.api.chat.tools import (
    AllowedTools,
    NamedTool,
    ResponseFormat,
    Tool,
    ToolCall,
    ToolChoice,
    as_tool_result,
)
from app.api.fetch import is_url
from app.engines.base import Sampling
from app.limits import MAX_IMAGES, MAX_MESSAGES, MAX_SCHEMA_CHARS, MAX_TOOLS
from app.model import Resolution
from app.serving.pipeline import Attachment, SentTurn
from app.serving.schema import without_nulls
from app.serving.screen_cache import Upload
from screens.image import from_base64
from screens.prompt.families import Family
from screens.prompt.prompter import Role
from vga_common.errors import InputError
from vga_common.types import Json

_RESOLUTIONS: dict[str | None, Resolution] = {"low": "336", "high": "anyres", "original": "anyres"}
_ROLES: dict[str, Role] = {"system": "system", "developer": "system", "assistant": "assistant"}
_MAX_TEMPLATE_OPTIONS = 16
# Ignoring one of these would change what the reply means. Any other unknown option is harmless to ignore.
_UNSUPPORTED = (
    *("functions", "logit_bias", "audio", "web_search_options"),
    *("structured_outputs", "guided_json", "guided_choice", "guided_regex", "guided_grammar"),
    *("continue_final_message", "echo", "prompt_logprobs", "ignore_eos", "min_tokens"),
    *("stop_token_ids", "allowed_token_ids", "bad_words", "include_stop_str_in_output"),
)


class ImageUrl(BaseModel):
    url: str
    """A data URL, bare base64, or a URL on a host that `--image-host` names."""
    detail: str | None = None


class TextPart(BaseModel):
    type: Literal["text"]
    text: str


class RefusalPart(BaseModel):
    """What a model said when it declined, in an earlier turn."""

    type: Literal["refusal"]
    refusal: str


class ImagePart(BaseModel):
    type: Literal["image_url"]
    image_url: Annotated[
        ImageUrl,
        BeforeValidator(
            lambda value: {"url": value} if isinstance(value, str) else value,
            json_schema_input_type=ImageUrl | str,
        ),
    ]


Parts = Annotated[
    list[Annotated[TextPart | RefusalPart | ImagePart, Field(discriminator="type")]],
    Field(max_length=MAX_MESSAGES, fail_fast=True),
]


def _as_parts(content: Any) -> Any:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


class ChatMessage(BaseModel):
    role: Literal["system", "developer", "user", "assistant", "tool"]
    content: Annotated[Parts, BeforeValidator(_as_parts, json_schema_input_type=str | Parts | None)] = []
    refusal: str = ""
    tool_calls: list[ToolCall] = Field([], max_length=MAX_TOOLS, fail_fast=True)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, data: Any) -> Any:
        return without_nulls(data) if isinstance(data, dict) else data

    def parts(self, fetched: Mapping[str, bytes], family: Family | None) -> list[str | Attachment]:
        # An agent works out from its upload what size its model's pixels refer to, so that size must hold.
        whole = family is not None and family.coordinate_scale == "pixels"
        parts: list[str | Attachment] = []
        for part in self.content:
            if isinstance(part, TextPart):
                parts.append(as_tool_result(part.text) if self.role == "tool" else part.text)
            elif isinstance(part, RefusalPart):
                parts.append(part.refusal)
            elif self.role == "assistant":
                raise InputError("An assistant message cannot hold an image.", param="messages")
            else:
                url, detail = part.image_url.url, part.image_url.detail
                upload = Upload(fetched[url] if is_url(url) else from_base64(url))
                parts.append(Attachment(upload, "anyres" if whole else _RESOLUTIONS.get(detail, "auto")))
        return [part for part in (*parts, self.refusal) if part != ""] + [
            call.text(family.call_form if family else "hermes") for call in self.tool_calls
        ]


class StreamOptions(BaseModel):
    include_usage: bool | None = None


def _plain_value(value: Any) -> Any:
    if isinstance(value, bool | int | float | str) and len(str(value)) <= 1000:
        return value
    raise ValueError("It must be a boolean, a number, or text of at most 1,000 characters.")


def _wants_thinking(data: Json) -> bool | None:
    """Each provider has its own switch, and agents send the one that they were written for."""
    if isinstance(switch := data.get("enable_thinking"), bool):
        return switch
    if isinstance(thinking := data.get("thinking"), dict) and thinking.get("type") in ("enabled", "disabled"):
        return bool(thinking["type"] == "enabled")
    reasoning = data.get("reasoning")
    effort = data.get("reasoning_effort", reasoning.get("effort") if isinstance(reasoning, dict) else None)
    return None if effort is None else bool(effort != "none")


class ChatRequest(Sampling):
    messages: list[ChatMessage] = Field(min_length=1, max_length=MAX_MESSAGES, fail_fast=True)
    model: str | None = None
    stream: bool = False
    stream_options: StreamOptions = StreamOptions()
    n: Literal[1] = 1
    response_format: ResponseFormat | None = None  # type: ignore[assignment]
    tools: list[Tool] = Field([], max_length=MAX_TOOLS, fail_fast=True)
    tool_choice: ToolChoice | None = None  # type: ignore[assignment]
    chat_template_kwargs: dict[str, Annotated[bool | int | float | str, BeforeValidator(_plain_value)]] = (
        Field({})
    )

    @model_validator(mode="before")
    @classmethod
    def _repair(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        data = without_nulls(data)
        if unsupported := [name for name in _UNSUPPORTED if data.get(name)]:
            raise ValueError(f"`{unsupported[0]}` is not supported.")
        if "max_completion_tokens" in data:
            data["max_tokens"] = data["max_completion_tokens"]
        if isinstance(options := data.get("chat_template_kwargs", {}), dict):
            if len(options) > _MAX_TEMPLATE_OPTIONS:
                raise ValueError(f"`chat_template_kwargs` has more than {_MAX_TEMPLATE_OPTIONS} entries.")
            switch = without_nulls({"enable_thinking": _wants_thinking(data)})
            data["chat_template_kwargs"] = switch | without_nulls(options)
        if data.get("top_p") == 0:  # OpenAI takes it, and vLLM does not.
            data |= {"top_p": 1, "temperature": 0}
        stop = data.get("stop", [])
        if isinstance(stop, str | list):
            data["stop"] = [text for text in ([stop] if isinstance(stop, str) else stop) if text != ""]
        if data.get("response_format") == {"type": "text"}:
            del data["response_format"]
        if not data.get("logprobs"):
            data.pop("top_logprobs", None)
        choice = data.get("tool_choice", "auto")
        if choice == "none" or (choice == "auto" and not data.get("tools")):
            for name in ("tools", "tool_choice", "parallel_tool_calls"):
                data.pop(name, None)
        return data

    @model_validator(mode="after")
    def _tools_agree(self) -> Self:
        names = {tool.function.name for tool in self.tools}
        if (self.tool_choice and not names) or self._chosen() - names:
            raise ValueError("`tool_choice` asks for a tool that `tools` does not have.")
        for name, value in self.model_dump(include={"tools", "response_format"}).items():
            if len(json.dumps(value)) > MAX_SCHEMA_CHARS:
                raise ValueError(f"`{name}` is over the limit of {MAX_SCHEMA_CHARS:,} characters.")
        return self

    def _chosen(self) -> set[str]:
        """The tools that `tool_choice` names."""
        if isinstance(choice := self.tool_choice, AllowedTools):
            return {tool.function.name for tool in choice.allowed_tools.tools}
        return {choice.function.name} if isinstance(choice, NamedTool) else set()

    def offered_tools(self) -> list[Json]:
        """vLLM is given `allowed_tools` as a shorter list of tools, with a plain mode."""
        allowed = self._chosen() if isinstance(self.tool_choice, AllowedTools) else None
        return [tool.model_dump() for tool in self.tools if allowed is None or tool.function.name in allowed]

    def image_urls(self) -> set[str]:
        """The images that are given by URL, and so must be fetched."""
        parts = (part for message in self.messages for part in message.content)
        urls = [part.image_url.url for part in parts if isinstance(part, ImagePart)]
        if len(urls) > MAX_IMAGES:
            message = f"The request has {len(urls)} images; the limit is {MAX_IMAGES}."
            raise InputError(message, code="too_many_images", param="messages")
        return set(filter(is_url, urls))

    def turns(self, fetched: Mapping[str, bytes], family: Family | None = None) -> list[SentTurn]:
        return [
            (_ROLES.get(message.role, "user"), message.parts(fetched, family)) for message in self.messages
        ]

    def sampling(self) -> Sampling:
        options = self.model_dump(include=set(Sampling.model_fields))
        if isinstance(self.tool_choice, AllowedTools):
            options["tool_choice"] = self.tool_choice.allowed_tools.mode
        return Sampling(**options)
