"""OpenAI's sampling options and streamed text, as hooks for transformers' `generate`."""

import random
from collections.abc import Callable, Sequence
from typing import Any

import torch

from app.engines.base import Chunk, Sampling, Usage


def generation_options(sampling: Sampling) -> dict[str, Any]:
    options = {
        "max_new_tokens": sampling.max_tokens,
        "repetition_penalty": float(sampling.repetition_penalty),
    }
    if sampling.temperature < 0.01:  # A lower temperature would make the scaled logits overflow.
        return options | {"do_sample": False}
    chance = {"temperature": sampling.temperature, "top_p": sampling.top_p, "top_k": max(sampling.top_k, 0)}
    return options | chance | {"do_sample": True}


def penalize(sampling: Sampling, prompt_length: int, ids: Any, scores: Any) -> Any:
    """Applies OpenAI's presence and frequency penalties, which count only the reply's tokens."""
    tokens, counts = ids[0, prompt_length:].unique(return_counts=True)
    scores[0, tokens] -= sampling.presence_penalty + sampling.frequency_penalty * counts
    return scores


def reseed(seeds: random.Random, ids: Any, scores: Any) -> Any:
    """Seeds each draw, since another request may use torch's one generator between two of them."""
    torch.manual_seed(seeds.getrandbits(63))
    return scores


class TokenStreamer:
    """Turns tokens into chunks of text as they are chosen, and says when to stop."""

    def __init__(
        self,
        decode: Callable[[Sequence[int]], str],
        sampling: Sampling,
        emit: Callable[[Chunk], None],
    ) -> None:
        self.tokens: list[int] = []
        self._decode = decode
        self._sampling = sampling
        self._emit = emit
        self._text = ""
        self._sent = 0
        self._stopped = False

    def keep_logprobs(self, ids: Any, scores: Any) -> Any:
        if self._sampling.logprobs:
            self._logprobs = scores[0].log_softmax(-1)
        return scores

    def add_token(self, ids: Any, scores: Any, **_: Any) -> Any:
        self.tokens.append(int(ids[0, -1]))
        self._text = self._decode(self.tokens)
        if found := [at for stop in self._sampling.stop if (at := self._text.find(stop)) >= 0]:
            self._text, self._stopped = self._text[: min(found)], True
        # Hold back half a character, and what may turn out to be the start of a stop string.
        safe = len(self._text.rstrip("\ufffd")) - max(map(len, self._sampling.stop), default=1) + 1
        self._emit(Chunk(self._unsent(safe), (self._entry(),) if self._sampling.logprobs else ()))
        return torch.tensor([self._stopped], device=ids.device)

    def finish(self, end_tokens: Sequence[int], usage: Usage) -> None:
        reason = "stop" if self._stopped or self.tokens[-1] in end_tokens else "length"
        self._emit(Chunk(self._unsent(len(self._text)), finish_reason=reason, usage=usage))

    def _unsent(self, end: int) -> str:
        start, self._sent = self._sent, max(self._sent, end)
        return self._text[start : self._sent]

    def _entry(self) -> dict[str, Any]:
        def describe(token: int) -> dict[str, Any]:
            text = self._decode([token])
            return {"token": text, "logprob": float(self._logprobs[token]), "bytes": list(text.encode())}

        likeliest = self._logprobs.topk(self._sampling.top_logprobs or 0).indices.tolist()
        return describe(self.tokens[-1]) | {"top_logprobs": list(map(describe, likeliest))}
