"""Tools and structured replies in OpenAI's chat API. Only the fields named here reach an engine."""

import json
from collections.abc import Iterable
from typing import Annotated, Any, Literal

from pydantic import (
    BaseModel,
    Discriminator,
    Field,
    StringConstraints,
    Tag,
    field_validator,
    model_serializer,
)

from app.limits import MAX_TOOLS
from screens.prompt.tools import CallForm, written_call
from vga_common.types import Json

Name = Annotated[str, StringConstraints(pattern=r"^[a-zA-Z0-9_.:-]{1,128}$")]
Mode = Literal["none", "auto", "required"]


def by_type(default: str) -> Discriminator:
    """Picks a union's member by a `type` that may be left out, so that an error is about that member."""

    def type_of(value: Any) -> str:
        if isinstance(value, str):
            return "string"
        return str(
            (value.get("type") if isinstance(value, dict) else getattr(value, "type", None)) or default
        )

    return Discriminator(type_of)


class JsonSchema(BaseModel):
    name: str = "reply"
    schema_: Json = Field(alias="schema")
    strict: bool | None = None

    @model_serializer
    def _for_vllm(self) -> Json:
        return {"name": self.name, "schema": self.schema_, "strict": self.strict}


class AnyObject(BaseModel):
    type: Literal["json_object"]


class ShapedObject(BaseModel):
    type: Literal["json_schema"]
    json_schema: JsonSchema


ResponseFormat = Annotated[AnyObject | ShapedObject, Field(discriminator="type")]


class Function(BaseModel):
    """In vLLM's order, so that a chat template spells it alike here and there."""

    name: Name
    description: str | None = ""
    parameters: Json | None = {"type": "object", "properties": {}}
    strict: bool | None = Field(None, exclude_if=lambda value: value is None)


class Tool(BaseModel):
    type: Literal["function"] = "function"
    function: Function


class FunctionName(BaseModel):
    name: Name


class NamedTool(BaseModel):
    type: Literal["function"] = "function"
    function: FunctionName


class Allowed(BaseModel):
    mode: Literal["auto", "required"] = "auto"
    tools: list[NamedTool] = Field(min_length=1, max_length=MAX_TOOLS, fail_fast=True)


class AllowedTools(BaseModel):
    type: Literal["allowed_tools"]
    allowed_tools: Allowed


ToolChoice = Annotated[
    Annotated[Mode, Tag("string")]
    | Annotated[NamedTool, Tag("function")]
    | Annotated[AllowedTools, Tag("allowed_tools")],
    by_type("function"),
]


class Call(BaseModel):
    name: str
    arguments: str = "{}"

    @field_validator("arguments", mode="before")
    @classmethod
    def _as_text(cls, value: Any) -> Any:
        return json.dumps(value, ensure_ascii=False) if isinstance(value, dict) else value or "{}"


class ToolCall(BaseModel):
    function: Call

    def text(self, form: CallForm) -> str:
        """An earlier call, as the model wrote it. LLaVA's and SmolVLM's templates would leave it out."""
        return written_call(form, self.function.name, self.function.arguments)


def as_tool_result(text: str) -> str:
    return f"<tool_response>\n{text}\n</tool_response>"


def whole_calls(deltas: Iterable[Json]) -> list[Json]:
    """The calls that a stream gave in pieces."""
    calls: dict[int, Json] = {}
    for delta in deltas:
        empty = {"id": delta.get("id"), "type": "function", "function": {"name": "", "arguments": ""}}
        function = calls.setdefault(delta["index"], empty)["function"]
        for key in function:
            function[key] += (delta.get("function") or {}).get(key) or ""
    return list(calls.values())
