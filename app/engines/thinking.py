"""Gets the final answer alone from a model that thinks first.

The reasoning is one request and the answer is a second, which continues it from the prefix cache. So the
caller's `max_tokens` and log-probabilities belong to the answer, and reasoning that runs long is cut short.
"""

from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing
from dataclasses import replace

from app.engines.base import Chunk, Sampling, Usage, joined
from screens.prompt.prompter import Prompt
from screens.prompt.template import THINK, THOUGHT_ENDS

MAX_THINKING_TOKENS = 1024

Generate = Callable[[Prompt, Sampling], AsyncGenerator[Chunk]]
Continue = Callable[[str], Awaitable[Prompt]]
"""Gives the prompt with a reply that already starts with this text."""


async def final_answer(
    generate: Generate, continued: Continue, prompt: Prompt, sampling: Sampling, context: int
) -> AsyncGenerator[Chunk]:
    opening = ""
    if not prompt.thinks:
        async with aclosing(generate(prompt, sampling)) as chunks:
            head = await _head(chunks)
            if not _opens_a_thought(head):
                yield head
                async for chunk in chunks:
                    yield chunk
                return
        opening = f"{THINK}\n"
    limit = max(min(MAX_THINKING_TOKENS, (context - len(prompt.token_ids)) // 2), 1)
    thinking = generate(
        await continued(opening) if opening else prompt, Sampling(max_tokens=limit, stop=(THOUGHT_ENDS,))
    )
    thought = joined([chunk async for chunk in thinking])
    spent = thought.usage or Usage()
    answering = await continued(f"{opening}{thought.text.rstrip()}\n{THOUGHT_ENDS}\n\n")
    async with aclosing(generate(answering, sampling)) as chunks:
        async for chunk in chunks:
            if chunk.usage:
                total = spent.completion_tokens + chunk.usage.completion_tokens
                chunk = replace(chunk, usage=replace(spent, completion_tokens=total))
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
