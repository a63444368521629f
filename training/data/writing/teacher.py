"""Asking the teachers: what it will cost, then the requests, each paid for only once."""

import io
import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from PIL import Image

from screens.geometry import Size
from screens.image import decode
from training.common import chat
from training.common.cache import Cache, digest
from training.common.parallel import in_order, progress
from training.common.subsets import Role
from vga_common.errors import InputError

_RETRIES = 5
_FAILED = {"text": "", "end": "failed"}
_GIVE_UP_AFTER = 20  # requests in a row that failed even with retries
_MAX_IMAGE_SIDE = 1536
# These overestimate on purpose, since tokenizers differ and JSON full of numbers takes many tokens.
_CHARS_PER_TOKEN = 2.5
_PIXELS_PER_TOKEN = 28 * 28


class Request(NamedTuple):
    subset: str
    role: Role
    system: str
    text: str
    screen_id: str
    image: Path
    size: Size


class _Failure(NamedTuple):
    message: str
    is_new: bool


@dataclass(frozen=True)
class CostEstimate:
    requests: int
    cached: int
    """How many further requests have their replies in the cache already."""
    prompt_tokens: int
    max_reply_tokens: int


def connect(role: Role, url: str, model: str | None) -> AbstractContextManager[chat.Chat]:
    return chat.connect(
        url, model, f"VGA_{role.upper()}_TEACHER_API_KEY", f"--{role}-teacher-model", _RETRIES
    )


@dataclass(frozen=True)
class Teachers:
    servers: Mapping[Role, chat.Chat]
    cache: Cache
    concurrency: int
    max_tokens: int
    approve: Callable[[CostEstimate], None]
    """Called before anything is spent; it raises to stop."""

    def key(self, request: Request) -> str:
        model = self.servers[request.role].model
        return digest("reply", model, self.max_tokens, request.system, request.text, request.screen_id)

    def estimate(self, requests: Iterable[Request]) -> CostEstimate:
        new = cached = tokens = 0
        for request in requests:
            if self._is_paid(request):
                cached += 1
                continue
            new += 1
            tokens += math.ceil(len((request.system + request.text).encode()) / _CHARS_PER_TOKEN)
            if request.role == "vision":
                tokens += math.prod(_sent_size(request.size)) // _PIXELS_PER_TOKEN
        return CostEstimate(new, cached, tokens, new * self.max_tokens)

    def ask(self, requests: Iterable[Request], total: int) -> tuple[Counter[str], str]:
        """Puts the replies in the cache. Gives what this run spent, and the last failure."""
        spent: Counter[str] = Counter()
        failure, in_a_row = "", 0
        jobs = (partial(self._ask, request) for request in requests if not self._is_paid(request))
        results = in_order(ThreadPoolExecutor(self.concurrency), jobs, 4 * self.concurrency)
        # Closing `results` cancels the requests that have not been sent yet.
        with closing(results), progress("Asking teachers", total) as advance:
            for result in results:
                advance()
                if isinstance(result, _Failure):
                    # Only new failures count, or requests that always fail would stop every later run.
                    failure, in_a_row = result.message, in_a_row + result.is_new
                    if in_a_row >= min(_GIVE_UP_AFTER, max(total, 3)):
                        raise InputError(f"{in_a_row} requests in a row failed. The last: {failure}")
                else:
                    in_a_row = 0
                    spent.update(result)
        return spent, failure

    def _is_paid(self, request: Request) -> bool:
        return (self.cache.get(self.key(request)) or _FAILED) != _FAILED

    def _ask(self, request: Request) -> Counter[str] | _Failure:
        """Caches the reply, and gives the tokens that it cost."""
        server, key = self.servers[request.role], self.key(request)
        content: Any = request.text
        if request.role == "vision":
            content = [chat.image_part(_jpeg(request), "image/jpeg"), {"type": "text", "text": request.text}]
        messages = [{"role": "system", "content": request.system}, {"role": "user", "content": content}]
        try:
            choice, usage = server.request(messages, max_completion_tokens=self.max_tokens)
        except chat.RequestError as error:
            is_new = self.cache.get(key) is None
            self.cache.put(key, _FAILED)
            return _Failure(str(error), is_new)
        refused = choice.message.refusal or choice.finish_reason == "content_filter"
        end = "refused" if refused else choice.finish_reason
        self.cache.put(key, {"text": choice.message.content, "end": end})
        tokens = {name: getattr(usage, name, 0) or 0 for name in ("prompt_tokens", "completion_tokens")}
        return Counter(requests=1, **tokens)


def _sent_size(size: Size) -> Size:
    scale = min(_MAX_IMAGE_SIDE / max(size), 1)
    return max(round(size[0] * scale), 1), max(round(size[1] * scale), 1)


def _jpeg(request: Request) -> bytes:
    """Re-encodes the screenshot upright, no larger than servers use, and without the file's metadata."""
    image = Image.fromarray(decode(request.image.read_bytes()).pixels)
    file = io.BytesIO()
    image.resize(_sent_size(image.size), Image.Resampling.LANCZOS).save(file, "JPEG", quality=90)
    return file.getvalue()
