"""Keeps a thinking model's reasoning apart from its answer.

The reasoning is one request and the answer is a second, which continues it from the prefix cache. So
log-probabilities, stop strings, tools and schemas apply to the answer alone, and a long thought can be cut.
"""

from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing
from dataclasses import dataclass, replace
from functools import partial

from app.engines.base import Chunk, Sampling, Usage, joined
from screens.prompt.prompter import Prompt, Prompter
from screens.prompt.template import THINK, THOUGHT_ENDS

MAX_THINKING_TOKENS = 1024
THINKING_SHARE = 0.75

_FOR_THE_ANSWER = {"logprobs": False, "top_logprobs": None, "response_format": None}


@dataclass(frozen=True)
class Thinker:
    prompter: Prompter
    context: int
    generate: Callable[[Prompt, Sampling], AsyncGenerator[Chunk]]
    on_worker: Callable[[Callable[[], Prompt]], Awaitable[Prompt]]

    async def answer(self, prompt: Prompt, sampling: Sampling) -> AsyncGenerator[Chunk]:
        """For any model. One that thinks gets a short allowance for that, besides `max_tokens`."""
        if not prompt.thinks:
            async with aclosing(self.generate(prompt, sampling)) as chunks:
                head = await _head(chunks)
                if not _opens_a_thought(head):
                    yield head
                    async for chunk in chunks:
                        yield chunk
                    return
            prompt = await self.on_worker(partial(self.prompter.into_thought, prompt))
        limit = min(MAX_THINKING_TOKENS, (self.context - len(prompt.token_ids)) // 2)
        async with aclosing(self._in_two(prompt, sampling, limit)) as chunks:
            async for chunk in chunks:
                yield chunk

    def reply(self, prompt: Prompt, sampling: Sampling) -> AsyncGenerator[Chunk]:
        """For a prompt that `thinks`. `max_tokens` covers both parts, and the answer keeps a share."""
        room = self.context - len(prompt.token_ids)
        total = min(sampling.max_tokens or room, room)
        return self._in_two(prompt, sampling, int(total * THINKING_SHARE), total)

    async def _in_two(
        self, prompt: Prompt, sampling: Sampling, limit: int, total: int | None = None
    ) -> AsyncGenerator[Chunk]:
        thought, spent = "", Usage(len(prompt.token_ids))
        if limit > 0:
            tool_choice = "none" if prompt.tools else None
            options = {"max_tokens": limit, "stop": (THOUGHT_ENDS,), "tool_choice": tool_choice}
            thinking = sampling.model_copy(update=_FOR_THE_ANSWER | options)
            async with aclosing(self.generate(prompt, thinking)) as chunks:
                async for chunk in chunks:
                    thought, spent = thought + chunk.text, chunk.usage or spent
                    if chunk.text:
                        yield Chunk(reasoning=chunk.text)
        used = spent.completion_tokens
        if total:
            sampling = sampling.model_copy(update={"max_tokens": total - used})
        prompt = await self.on_worker(partial(self.prompter.past_thought, prompt, thought, self.context))
        async with aclosing(self.generate(prompt, sampling)) as chunks:
            async for chunk in chunks:
                if chunk.usage:
                    both = used + chunk.usage.completion_tokens
                    chunk = replace(
                        chunk, usage=replace(spent, completion_tokens=both, reasoning_tokens=used)
                    )
                yield chunk


async def _head(chunks: AsyncGenerator[Chunk]) -> Chunk:
    """As much of the reply as shows whether it opens with the tag."""
    head = Chunk()
    async for chunk in chunks:
        head = joined([head, chunk])
        if not THINK[:-1].startswith(head.text.lstrip()):
            break
    return head


def _opens_a_thought(head: Chunk) -> bool:
    # A tokenizer without the tag spells it from "<th", which is all that a reply of one token shows.
    start = head.text.lstrip()[: len(THINK)]
    return start.startswith(THINK[:3]) and THINK.startswith(start)
