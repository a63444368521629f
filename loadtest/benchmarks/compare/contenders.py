"""How each server is asked."""

import json
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import httpx

from training.common.chat import image_part
from vga_common.types import Json

BRIEFLY = "\nGive a very brief answer."
SHORT_TOKENS = 24
_TIMEOUT = 1800


class Stream(NamedTuple):
    first_seconds: float
    seconds: float
    tokens: int
    text: str


@dataclass(frozen=True)
class Peer:
    """Any OpenAI-compatible server."""

    url: str
    model: str
    options: Json = field(default_factory=dict)
    pid: int | None = None
    """The process that listens, where we started it."""
    engine: "Peer | None" = None
    """The server behind it."""
    endless: Json = field(default_factory=dict)
    """The options that keep a reply from ending before its limit."""
    http: httpx.Client = field(default_factory=lambda: httpx.Client(timeout=_TIMEOUT, trust_env=False))

    def ask(self, image: bytes, question: str, **fields: str) -> None:
        self.chat([user(image, question + BRIEFLY)])

    def chat(self, messages: Sequence[Json], max_tokens: int = SHORT_TOKENS, **options: object) -> Stream:
        body = {"model": self.model, "messages": messages, "temperature": 0, "max_tokens": max_tokens}
        body |= {"stream": True, "stream_options": {"include_usage": True}, **self.options, **options}
        started, first, tokens, text = time.perf_counter(), 0.0, 0, ""
        with self.http.stream("POST", f"{self.url}/v1/chat/completions", json=body) as response:
            for line in _checked(response).iter_lines():
                event = json.loads(line[6:]) if line.startswith("data: {") else {}
                if "error" in event:
                    raise RuntimeError(event["error"])
                text += "".join(choice["delta"].get("content") or "" for choice in event.get("choices", ()))
                if text and not first:
                    first = time.perf_counter() - started
                tokens = (event.get("usage") or {}).get("completion_tokens", tokens)
        return Stream(first, time.perf_counter() - started, tokens, text)

    def cpu_seconds(self) -> float:
        """Of the processes that handle a request before the model does."""
        # Linux's clock_getcpuclockid, which Python lacks. /proc counts in steps of 10 ms.
        own = time.clock_gettime(~self.pid << 3 | 2) if self.pid else 0.0
        return own + (self.engine.cpu_seconds() if self.engine else 0.0)


class Gateway(Peer):
    def ask(self, image: bytes, question: str, **fields: str) -> None:
        form = {"task": "answer", "question": question, "max_tokens": SHORT_TOKENS, **fields}
        _checked(self.http.post(f"{self.url}/v1/ask", data=form, files={"image": image}))


def _checked(response: httpx.Response) -> httpx.Response:
    if not response.is_success:
        raise RuntimeError(f"HTTP {response.status_code}: {response.read().decode(errors='replace')}")
    return response


def user(*parts: bytes | str, detail: str = "auto") -> Json:
    def content(part: bytes | str) -> Json:
        if isinstance(part, str):
            return {"type": "text", "text": part}
        return image_part(part, "image/png", detail=detail)

    return {"role": "user", "content": list(map(content, parts))}
