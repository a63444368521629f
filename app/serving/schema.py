"""The request and the reply of `/v1/ask`, which `vga ask` shares."""

import unicodedata
from contextlib import suppress
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)

from app.limits import MAX_MESSAGES, MAX_QUESTION_CHARS
from screens.grounding.finding import Finding
from vga_common.errors import InputError

Side = Annotated[int, Field(gt=0, le=100_000)]
M = TypeVar("M", bound=BaseModel)

_MAX_PROPOSAL_CHARS = 100_000  # This leaves room for a model's reasoning.


class _Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True)


class ScreenSource(_Strict):
    """The fields that say which screen a request is about."""

    image: str | bytes | None = None
    """A PNG, JPEG or WebP screenshot: base64, a data URL, or a file part."""
    screen_id: str | None = None
    """Instead of `image`: the `screen.id` of an earlier reply."""
    hierarchy: str | bytes | None = None
    """uiautomator XML, Appium page source or Rico JSON, as text or a file part."""
    screen_size: tuple[Side, Side] | None = None
    """Width and height in the hierarchy's units, where those are not the image's pixels."""

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        given = without_nulls(data)
        known = {field.alias or name for name, field in cls.model_fields.items()}
        # Only the first unknown field is reported, and pydantic would take seconds to list a million.
        for unknown in [name for name in given if name not in known][1:]:
            del given[unknown]
        return given

    @model_validator(mode="after")
    def _one_screen(self) -> Self:
        if (self.image is None) == (self.screen_id is None):
            raise ValueError("Send exactly one of `image` and `screen_id`.")
        return self


class Exchange(_Strict):
    question: str
    answer: str


class AskRequest(ScreenSource):
    question: Annotated[str, StringConstraints(strip_whitespace=True, max_length=MAX_QUESTION_CHARS)] = ""
    """For `extract` it may be left out, or say what the schema stands for: "the items in the cart"."""
    task: Literal["auto", "answer", "locate", "check", "extract"] = "auto"
    """`answer` reads, `locate` finds what to tap, `check` judges a statement, `extract` fills `schema`."""
    data_schema: dict[str, Any] | None = Field(None, alias="schema")
    """A JSON Schema, for `extract`."""
    proposal: Annotated[str, StringConstraints(max_length=_MAX_PROPOSAL_CHARS)] | None = None
    """Another model's reply to `question`, as it wrote it. It is verified; no model of ours runs."""
    proposal_scale: Annotated[float, Field(gt=0, allow_inf_nan=False)] | Literal["pixels"] | None = None
    """What the points in `proposal` call the far edge of the image, such as 1 or 1000, or `pixels`."""
    resolution: Literal["auto", "336", "anyres"] = "auto"
    screen_text: bool | None = None
    """Whether the prompt includes the screen's text. Omitted, it is the model's measured choice."""
    history: list[Exchange] = Field([], max_length=MAX_MESSAGES // 2, fail_fast=True)
    stream: bool = False
    max_tokens: int = Field(256, ge=1)
    model: str | None = None
    """Any name is accepted; the reply names the model that answered."""

    @model_validator(mode="before")
    @classmethod
    def _as_people_write_it(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        given = dict(data)
        if isinstance(question := given.get("question"), str) and len(question) <= MAX_QUESTION_CHARS:
            given["question"] = unicodedata.normalize("NFC", question)  # OCR composes accents too.
        return given | {"resolution": "336"} if given.get("resolution") == 336 else given

    @field_validator("proposal_scale", mode="wrap")
    @classmethod
    def _one_error_for_both_kinds(cls, value: Any, parse: ValidatorFunctionWrapHandler) -> Any:
        with suppress(ValidationError):
            if not isinstance(value, bool):
                return parse(value)
        raise ValueError('It must be a positive number, such as 1 or 1000, or "pixels".')

    @model_validator(mode="after")
    def _fits_the_task(self) -> Self:
        extracts = self.data_schema is not None
        if self.task not in ("auto", "extract") if extracts else self.task == "extract":
            raise InputError(
                "`schema` goes with the task `extract`, which needs it.", code="invalid_value", param="schema"
            )
        if extracts and self.proposal is not None:
            raise InputError(
                "The task `extract` takes no `proposal`.", code="invalid_value", param="proposal"
            )
        if self.proposal is None and self.proposal_scale is not None:
            raise InputError("`proposal_scale` needs a `proposal`.", code="invalid_value", param="proposal")
        if not (self.question or extracts):
            raise InputError("question: It is missing or empty.", code="invalid_value", param="question")
        return self


class ScreenInfo(_Strict):
    id: str
    width: int
    height: int


class ModelInfo(_Strict):
    name: str
    version: str


class TokenUsage(_Strict):
    prompt_tokens: int
    image_tokens: int
    cached_tokens: int
    completion_tokens: int
    reasoning_tokens: int = 0


class AskReply(Finding):
    task: Literal["answer", "locate", "check", "extract"]
    screen: ScreenInfo
    hierarchy: Literal["used", "stale", "none"]
    """`stale`: it describes another screen, so only the pixels were used."""
    model: ModelInfo
    resolution: Literal["336", "anyres"]
    usage: TokenUsage
    timings_ms: dict[str, float]


def without_nulls(fields: dict[str, Any]) -> dict[str, Any]:
    """Clients send an explicit null for "the default"."""
    return {name: value for name, value in fields.items() if value is not None}


def validate(kind: type[M], data: Any) -> M:
    try:
        return kind.model_validate(data)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        param = ".".join(map(str, first["loc"]))[:200]
        if isinstance(own := first.get("ctx", {}).get("error"), InputError):
            raise own from None
        cause = first["msg"].removeprefix("Value error, ")
        if first["type"] == "string_unicode":
            cause = "The text is not UTF-8; save it as UTF-8."
        raise InputError(
            f"{param}: {cause}" if param else cause, code="invalid_value", param=param or None
        ) from None
