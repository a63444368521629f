"""Takes a chat request through the pipeline, whichever of OpenAI's two APIs it came by."""

from collections.abc import AsyncGenerator, Callable, Sequence
from dataclasses import dataclass
from functools import partial

from app.api.chat.request import ChatRequest
from app.api.fetch import fetch_image
from app.engines.base import Chunk
from app.serving.pipeline import Pipeline
from model_store.resolve import ResolvedModel


@dataclass(frozen=True)
class Completion:
    model: ResolvedModel
    headers: dict[str, str]
    generate: Callable[[], AsyncGenerator[Chunk]]
    """Each call starts the reply over."""


async def prepare(
    pipeline: Pipeline, body: ChatRequest, tenant: str, image_hosts: Sequence[str]
) -> Completion:
    trace = pipeline.begin(tenant)
    fetched = {url: await fetch_image(url, image_hosts) for url in body.image_urls()}
    family = pipeline.model.prompter.family
    turns = await pipeline.decode(trace, lambda: body.turns(fetched, family), "answer")
    sampling, options = body.sampling(), body.chat_template_kwargs
    prompt = await pipeline.prompt(trace, turns, sampling, body.offered_tools(), options)
    reduced = prompt.shrunk or prompt.dropped
    headers = {"X-VGA-Images": f"shrunk={prompt.shrunk}, dropped={prompt.dropped}"} if reduced else {}
    if prompt.views and family.coordinate_scale == "pixels":
        headers["X-VGA-Image-Size"] = "{}x{}".format(*prompt.views[-1].size)
    # A caller who switched thinking off has left no room for it in `max_tokens`.
    unwanted = prompt.thinks and options.get("enable_thinking") is False
    generate = pipeline.answer if unwanted else pipeline.generate
    return Completion(pipeline.model.resolved, headers, partial(generate, trace, prompt, sampling))
