"""What the pipeline needs from an engine."""

from collections.abc import AsyncGenerator, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import Annotated, Any, Protocol

from pydantic import BaseModel, ConfigDict, Field

from screens.prompt.prompter import Prompt


class Sampling(BaseModel):
    """The only options that reach an engine, under OpenAI's and vLLM's names."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    max_tokens: int | None = Field(default=None, ge=1)
    temperature: float = Field(default=0, ge=0, le=2)
    top_p: float = Field(default=1, gt=0, le=1)
    top_k: int = Field(default=0, ge=-1, le=1_000_000)
    seed: int | None = Field(default=None, ge=-(2**63), lt=2**63)
    stop: tuple[Annotated[str, Field(max_length=1000)], ...] = Field(default=(), max_length=16)
    presence_penalty: float = Field(default=0, ge=-2, le=2)
    frequency_penalty: float = Field(default=0, ge=-2, le=2)
    repetition_penalty: float = Field(default=1, ge=0.01, le=10)
    logprobs: bool = False
    top_logprobs: int | None = Field(default=None, ge=0, le=20)
    response_format: dict[str, Any] | None = None
    tool_choice: str | dict[str, Any] | None = None
    parallel_tool_calls: bool | None = None


@dataclass(frozen=True)
class Usage:
    prompt_tokens: int = 0
    cached_tokens: int = 0
    completion_tokens: int = 0
    reasoning_tokens: int = 0
    """Those of the completion's tokens that are in `Chunk.reasoning`."""


@dataclass(frozen=True)
class Chunk:
    """A piece of the model's reply, or all of it."""

    text: str = ""
    logprobs: tuple[dict[str, Any], ...] = ()
    """One entry a token, in OpenAI's shape."""
    finish_reason: str | None = None
    usage: Usage | None = None
    tool_calls: tuple[dict[str, Any], ...] = ()
    """Pieces of calls, in OpenAI's streaming shape."""
    reasoning: str = ""
    """What a thinking model wrote before its answer."""


def joined(chunks: Sequence[Chunk]) -> Chunk:
    return Chunk(
        text="".join(chunk.text for chunk in chunks),
        logprobs=tuple(entry for chunk in chunks for entry in chunk.logprobs),
        finish_reason=next((chunk.finish_reason for chunk in reversed(chunks) if chunk.finish_reason), None),
        usage=next((chunk.usage for chunk in reversed(chunks) if chunk.usage), None),
        tool_calls=tuple(piece for chunk in chunks for piece in chunk.tool_calls),
        reasoning="".join(chunk.reasoning for chunk in chunks),
    )


class Engine(Protocol):
    def running(self) -> AbstractAsyncContextManager[None]:
        """Holds the engine's connections or threads."""

    def context(self) -> int:
        """The tokens that a prompt and its reply may take. If it cannot answer, a 503 says why."""

    def generate(self, prompt: Prompt, sampling: Sampling, tenant: str) -> AsyncGenerator[Chunk]:
        """Closing the stream stops the work. Nothing cached for one `tenant` serves another."""
