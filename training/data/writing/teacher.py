"""Asking the teachers: what it will cost, then the requests, each paid for only once."""

import io
import json
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import pybase64
from PIL import Image

from screens.geometry import Size
from screens.image import decode
from training.data.files import Cache, digest
from training.data.parallel import in_order, shown
from training.data.subsets import Role
from training.evaluation.clients import chat
from training.evaluation.clients.replies import RowError
from vga_common.errors import InputError

_RETRIES = 5
_FAILED = {"text": "", "end": "failed"}
_GIVE_UP_AFTER = 20  # requests in a row that failed even with retries
_MAX_IMAGE_SIDE = 1536
# Rough, and on the high side: tokenizers differ, and JSON full of numbers is dense.
_CHARS_PER_TOKEN = 2.5
_PIXELS_PER_TOKEN = 28 * 28


class Request(NamedTuple):
    role: Role
    system: str
    text: str
    screen_id: str
    image: Path
    size: Size


class _Failure(NamedTuple):
    message: str
    first: bool


@dataclass(frozen=True)
class Estimate:
    requests: int
    cached: int
    """More requests, whose replies are already paid for."""
    prompt_tokens: int
    max_reply_tokens: int


@contextmanager
def connect(role: Role, url: str, model: str | None) -> Iterator[chat.Chat]:
    variable, flag = f"VGA_{role.upper()}_TEACHER_API_KEY", f"--{role}-teacher-model"
    with chat.connect(url, model, key_variable=variable, model_flag=flag) as server:
        # The SDK backs off, and waits as long as Retry-After says.
        yield replace(server, client=server.client.with_options(max_retries=_RETRIES))


@dataclass(frozen=True)
class Teachers:
    servers: Mapping[Role, chat.Chat]
    cache: Cache
    concurrency: int
    max_tokens: int
    approve: Callable[[Estimate], None]
    """Called before anything is spent; it raises to stop."""

    def key(self, request: Request) -> str:
        model = self.servers[request.role].model
        return digest("reply", model, self.max_tokens, request.system, request.text, request.screen_id)

    def estimate(self, requests: Iterable[Request]) -> Estimate:
        new = cached = tokens = 0
        for request in requests:
            if self._is_paid(request):
                cached += 1
                continue
            new += 1
            tokens += math.ceil(len((request.system + request.text).encode()) / _CHARS_PER_TOKEN)
            if request.role == "vision":
                tokens += math.prod(_sent_size(request.size)) // _PIXELS_PER_TOKEN
        return Estimate(new, cached, tokens, new * self.max_tokens)

    def ask(self, requests: Iterable[Request], total: int) -> tuple[Counter[str], str]:
        """Puts the replies in the cache. Gives what this run spent, and the last failure."""
        spent: Counter[str] = Counter()
        failure, in_a_row = "", 0
        new = (request for request in requests if not self._is_paid(request))
        results = in_order(ThreadPoolExecutor(self.concurrency), self._ask, new, 4 * self.concurrency)
        try:
            for result in shown("Asking teachers", results, total):
                if isinstance(result, _Failure):
                    # Those that always fail come together on a later run, and must not keep it from ending.
                    failure, in_a_row = result.message, in_a_row + result.first
                    if in_a_row >= min(_GIVE_UP_AFTER, max(total, 3)):
                        raise InputError(f"{in_a_row} requests in a row failed. The last: {failure}")
                else:
                    in_a_row = 0
                    spent.update(result)
        finally:
            results.close()  # Sends nothing more.
        return spent, failure

    def _is_paid(self, request: Request) -> bool:
        return (self.cache.get(self.key(request)) or _FAILED) != _FAILED

    def _failed(self, request: Request, message: str) -> _Failure:
        first = self.cache.get(self.key(request)) is None
        self.cache.put(self.key(request), _FAILED)
        return _Failure(message, first)

    def _ask(self, request: Request) -> Counter[str] | _Failure:
        """What was spent."""
        server = self.servers[request.role]
        content: Any = request.text
        if request.role == "vision":
            image = {"type": "image_url", "image_url": {"url": _data_url(request)}}
            content = [image, {"type": "text", "text": request.text}]
        messages: Any = [{"role": "system", "content": request.system}, {"role": "user", "content": content}]
        try:
            with chat._explained(server):
                reply = server.client.chat.completions.create(
                    model=server.model, messages=messages, max_completion_tokens=self.max_tokens
                )
            choice = reply.choices[0]
            text, refusal = (choice.message.content or "").strip(), choice.message.refusal
        except RowError as error:
            return self._failed(request, str(error))
        except (AttributeError, IndexError, TypeError, json.JSONDecodeError):
            return self._failed(request, f"{server.url} sent no completion.")
        refused = refusal or choice.finish_reason == "content_filter"
        self.cache.put(
            self.key(request), {"text": text, "end": "refused" if refused else choice.finish_reason}
        )
        usage = {name: getattr(reply.usage, name, 0) or 0 for name in ("prompt_tokens", "completion_tokens")}
        return Counter(requests=1, **usage)


def _sent_size(size: Size) -> Size:
    scale = min(_MAX_IMAGE_SIDE / max(size), 1)
    return max(round(size[0] * scale), 1), max(round(size[1] * scale), 1)


def _data_url(request: Request) -> str:
    """Encoded afresh: upright, no larger than servers use, and without the file's metadata."""
    image = Image.fromarray(decode(request.image.read_bytes()).pixels)
    file = io.BytesIO()
    image.resize(_sent_size(image.size), Image.Resampling.LANCZOS).save(file, "JPEG", quality=90)
    return f"data:image/jpeg;base64,{pybase64.b64encode_as_string(file.getvalue())}"
