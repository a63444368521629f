"""A Responses request, and the chat request that means the same. Chat checks all that the two share."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, Tag, model_validator

from app.api.chat.request import ChatRequest, RefusalPart
from app.api.chat.tools import AnyObject, Call, Function, FunctionName, JsonSchema, Mode, by_type
from app.limits import MAX_MESSAGES, MAX_TOOLS
from app.serving.schema import validate, without_nulls
from vga_common.errors import InputError
from vga_common.types import Json

_RESEND = "Nothing is stored here, so send the whole conversation in `input`."
_UNSUPPORTED = {
    "previous_response_id": _RESEND,
    "conversation": _RESEND,
    "background": "Nothing is stored here, so wait for the reply or stream it.",
    "prompt": "Nothing is stored here, so send its text as `instructions`.",
    "moderation": "No moderation model runs here.",
}


def _unsupported(what: str, advice: str, param: str) -> InputError:
    return InputError(f"{what} is not supported. {advice}", code="unsupported_parameter", param=param)


class _Fields(BaseModel):
    @model_validator(mode="before")
    @classmethod
    def _prepare(cls, data: Any) -> Any:
        if isinstance(data, dict):
            cls.refuse_unsupported(data := without_nulls(data))
        return data

    @classmethod
    def refuse_unsupported(cls, data: Json) -> None:
        """Says what to send instead, where a failed field would only say what is missing."""


class TextPart(BaseModel):
    type: Literal["input_text", "output_text"]
    text: str

    def for_chat(self) -> Json:
        return {"type": "text", "text": self.text}


class ImagePart(_Fields):
    type: Literal["input_image"]
    image_url: str
    """A data URL, bare base64, or a URL on a host that `--image-host` names."""
    detail: str | None = None

    @classmethod
    def refuse_unsupported(cls, data: Json) -> None:
        if "file_id" in data:
            raise _unsupported("`file_id`", "Send the image as a data URL in `image_url`.", "input")

    def for_chat(self) -> Json:
        return {"type": "image_url", "image_url": {"url": self.image_url, "detail": self.detail}}


class Refusal(RefusalPart):
    def for_chat(self) -> Json:
        return self.model_dump()


def _as_parts(content: Any) -> Any:
    return [{"type": "input_text", "text": content}] if isinstance(content, str) else content


Parts = Annotated[
    list[Annotated[TextPart | ImagePart | Refusal, Field(discriminator="type")]],
    Field(max_length=MAX_MESSAGES, fail_fast=True),
]
Content = Annotated[Parts, BeforeValidator(_as_parts, json_schema_input_type=str | Parts)]


class Message(_Fields):
    type: Literal["message"] = "message"
    role: Literal["system", "developer", "user", "assistant"]
    content: Content = []

    def for_chat(self) -> list[Json]:
        return [{"role": self.role, "content": [part.for_chat() for part in self.content]}]


class FunctionCall(Call):
    type: Literal["function_call"]

    def for_chat(self) -> list[Json]:
        return [{"role": "assistant", "tool_calls": [{"function": self}]}]


class FunctionOutput(BaseModel):
    type: Literal["function_call_output"]
    output: Content

    def for_chat(self) -> list[Json]:
        return [{"role": "tool", "content": [part.for_chat() for part in self.output]}]


class Reasoning(BaseModel):
    """Another model's thoughts, in a conversation that was handed over. They are left out."""

    type: Literal["reasoning"]

    def for_chat(self) -> list[Json]:
        return []


def _not_a_reference(item: Any) -> Any:
    if isinstance(item, dict) and (item.get("type") == "item_reference" or item.keys() == {"id"}):
        raise _unsupported("`item_reference`", f"{_RESEND} Clients do so when `store` is false.", "input")
    return item


def _as_items(given: Any) -> Any:
    return [{"role": "user", "content": given}] if isinstance(given, str) else given


Item = Annotated[
    Annotated[Message, Tag("message")]
    | Annotated[FunctionCall, Tag("function_call")]
    | Annotated[FunctionOutput, Tag("function_call_output")]
    | Annotated[Reasoning, Tag("reasoning")],
    by_type("message"),
    BeforeValidator(_not_a_reference),
]
Items = Annotated[list[Item], Field(min_length=1, max_length=MAX_MESSAGES, fail_fast=True)]


class _FunctionOnly(_Fields):
    type: Literal["function"] = "function"

    @classmethod
    def refuse_unsupported(cls, data: Json) -> None:
        if (kind := data.get("type", "function")) != "function":
            advice = "No tools are hosted here; give tools of type `function`, which you run."
            raise _unsupported(f"The tool type `{str(kind)[:100]}`", advice, "tools")

    def for_chat(self) -> Json:
        return {"type": "function", "function": self.model_dump(exclude={"type"})}


class Tool(_FunctionOnly, Function):
    """Chat's function, without the object around it."""


class NamedTool(_FunctionOnly, FunctionName):
    """One of `tools`, by its name."""


class AllowedTools(BaseModel):
    type: Literal["allowed_tools"]
    mode: Literal["auto", "required"] = "auto"
    tools: list[NamedTool] = Field(min_length=1, max_length=MAX_TOOLS, fail_fast=True)

    def for_chat(self) -> Json:
        allowed = {"mode": self.mode, "tools": [tool.for_chat() for tool in self.tools]}
        return {"type": self.type, self.type: allowed}


ToolChoice = Annotated[
    Annotated[Mode, Tag("string")]
    | Annotated[NamedTool, Tag("function")]
    | Annotated[AllowedTools, Tag("allowed_tools")],
    by_type("function"),
]


class PlainText(BaseModel):
    type: Literal["text"]


class ShapedObject(JsonSchema):
    type: Literal["json_schema"]


class TextOptions(_Fields):
    format: PlainText | AnyObject | ShapedObject = Field(default=PlainText(type="text"), discriminator="type")

    def for_chat(self) -> Json:
        kind = self.format.type
        return {"type": kind} | ({kind: self.format.model_dump()} if kind == "json_schema" else {})


class ResponsesRequest(_Fields):
    """Any other option, such as `seed` or `stop`, means what it does in chat."""

    model_config = ConfigDict(extra="allow")

    input: Annotated[Items, BeforeValidator(_as_items, json_schema_input_type=str | Items)]
    instructions: str | None = None
    model: str | None = None
    stream: bool = False
    max_output_tokens: int | None = Field(None, ge=1)
    temperature: float = 0
    top_p: float = 1
    text: TextOptions = TextOptions()
    tools: list[Tool] = Field([], max_length=MAX_TOOLS, fail_fast=True)
    tool_choice: ToolChoice = "auto"
    parallel_tool_calls: bool = True
    include: list[str] = Field([], fail_fast=True)
    metadata: dict[str, Annotated[str, Field(max_length=512)]] = Field({}, max_length=16)

    @classmethod
    def refuse_unsupported(cls, data: Json) -> None:
        for name, advice in _UNSUPPORTED.items():
            if data.get(name):
                raise _unsupported(f"`{name}`", advice, name)

    def as_chat(self) -> ChatRequest:
        system = [{"role": "system", "content": self.instructions}] if self.instructions else []
        choice = self.tool_choice
        translated = {
            "messages": system + [message for item in self.input for message in item.for_chat()],
            "max_tokens": self.max_output_tokens,
            "temperature": self.temperature,
            "top_p": self.top_p,
            "response_format": self.text.for_chat() if "text" in self.model_fields_set else None,
            "tools": [tool.for_chat() for tool in self.tools],
            "tool_choice": choice if isinstance(choice, str) else choice.for_chat(),
            "parallel_tool_calls": self.parallel_tool_calls,
            "logprobs": "message.output_text.logprobs" in self.include,
        }
        return validate(ChatRequest, (self.model_extra or {}) | without_nulls(translated))

    def echo(self) -> Json:
        """The options, which a response repeats."""
        options = self.model_dump(exclude={"input", "model", "stream", "include", *(self.model_extra or ())})
        options["text"]["format"]["type"] = self.text.format.type
        return options
