"""`Client`, which calls a gateway's `/v1/ask`, and the types that it returns."""

import hashlib
import json
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal, Self

import httpx

_SCREENS_REMEMBERED = 256


@dataclass(frozen=True)
class Target:
    text: str
    tap: tuple[int, int]
    """Where to tap, in pixels of the image that was sent, once it is turned upright."""
    tap_normalized: tuple[float, float]
    bounds: tuple[int, int, int, int]
    color: str
    position: str
    evidence: Literal["ocr", "hierarchy", "pixels", "model"]
    confidence: float


@dataclass(frozen=True)
class Reply:
    answer: str
    short_answer: str | None
    status: Literal["grounded", "not_on_screen", "unverified"]
    """Act only on `grounded`."""
    target: Target | None
    verdict: bool | None
    """Whether the statement of a `check` is true. It is None when that cannot be told."""
    json: dict[str, Any]
    """The whole reply, with `referents`, `usage` and the rest."""
    hierarchy: Literal["used", "stale", "none"] | None = None
    """`stale` if it described another screen, `none` if it was absent or blank. A 0.1 gateway gives None."""


class GatewayError(Exception):
    """The gateway's refusal. A failure to reach it is an `httpx.HTTPError`."""

    def __init__(self, message: str, code: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.retry_after = retry_after


class Client:
    """Uploads each screen once, and again by itself if the gateway that answers does not know it."""

    def __init__(
        self,
        url: str = "http://127.0.0.1:8000",
        api_key: str | None = None,
        *,
        timeout: float | None = 600,
        retries: int = 3,
    ) -> None:
        """`retries` is how often a busy gateway is asked again, after the pause that it names."""
        self._http = httpx.Client(
            base_url=url.rstrip("/").removesuffix("/v1"),
            headers={"Authorization": f"Bearer {api_key}"} if api_key else {},
            timeout=httpx.Timeout(timeout, connect=10),
        )
        self._retries = retries
        self._screen_ids: dict[bytes, str] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def ask(
        self,
        image: bytes,
        question: str,
        *,
        task: Literal["auto", "answer", "locate", "check"] = "auto",
        resolution: Literal["auto", "336", "anyres"] = "auto",
        hierarchy: str | bytes | None = None,
        screen_size: tuple[int, int] | None = None,
        history: Sequence[tuple[str, str]] = (),
        max_tokens: int | None = None,
        on_text: Callable[[str], object] | None = None,
    ) -> Reply:
        """`history` is earlier (question, answer) pairs. `on_text` gets the answer as it is written."""
        options = {
            "question": question,
            "task": task,
            "resolution": resolution,
            "screen_size": screen_size and json.dumps(screen_size),
            "history": json.dumps([{"question": asked, "answer": said} for asked, said in history]),
            "max_tokens": max_tokens,
            "stream": on_text is not None,
        }
        tree = hierarchy.encode(errors="surrogatepass") if isinstance(hierarchy, str) else hierarchy
        files = {"image": image} | ({"hierarchy": tree} if tree else {})
        key = b"".join(
            hashlib.sha256(data).digest() for data in (*files.values(), repr(screen_size).encode())
        )
        screen_id, retries = self._screen_ids.pop(key, None), self._retries
        while True:
            try:
                reply = self._post(
                    options, {"screen_id": screen_id.encode()} if screen_id else files, on_text
                )
                break
            except GatewayError as error:
                if screen_id and error.code == "screen_not_found":
                    screen_id = None
                elif retries and error.retry_after is not None:
                    retries -= 1
                    time.sleep(error.retry_after)
                else:
                    raise
        self._screen_ids[key] = reply["screen"]["id"]
        for oldest in list(self._screen_ids)[:-_SCREENS_REMEMBERED]:
            self._screen_ids.pop(oldest, None)
        target = reply["target"] and _target(reply["target"])
        said = reply["answer"], reply["short_answer"], reply["status"]
        return Reply(*said, target, reply["verdict"], reply, reply.get("hierarchy"))

    def _post(
        self, options: dict[str, Any], files: dict[str, bytes], on_text: Callable[[str], object] | None
    ) -> Any:
        form = {name: value for name, value in options.items() if value is not None}
        with self._http.stream("POST", "v1/ask", data=form, files=files) as response:
            if not (on_text and response.is_success):
                return _parse(response.read(), response)
            for line in _lines(response):
                if line.startswith(b"data: "):
                    if "screen" in (data := _parse(line[6:], response)):
                        return data
                    on_text(data["text"])
        raise GatewayError("The reply broke off.", "incomplete_reply")


def _lines(response: httpx.Response) -> Iterator[bytes]:
    """httpx's `iter_lines` also breaks at Unicode's line separators, which an answer may hold."""
    rest = b""
    for piece in response.iter_bytes():
        *lines, rest = (rest + piece).split(b"\n")
        yield from lines


def _parse(body: bytes, response: httpx.Response) -> Any:
    pause = response.headers.get("Retry-After", "")
    retry_after = float(pause) if pause.isdecimal() else None
    try:
        data = json.loads(body)
        if response.is_success and data.keys() & {"screen", "text"}:
            return data
        message, code = data["error"]["message"], data["error"]["code"]
    except (ValueError, LookupError, TypeError, AttributeError):
        message = f"{response.url} answered HTTP {response.status_code}, and not as a VGA gateway does."
        code = "unexpected_reply"
    raise GatewayError(message, code, retry_after)


def _target(data: dict[str, Any]) -> Target:
    known = {field.name: data[field.name] for field in fields(Target)}
    known.update({name: tuple(known[name]) for name in ("tap", "tap_normalized", "bounds")})
    return Target(**known)
