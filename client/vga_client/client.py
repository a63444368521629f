"""`Client`, which calls a gateway's `/v1/ask` and `/v1/screen`."""

import hashlib
import json
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Literal, Self

import httpx

from .replies import Document, Reply, document_of, reply_of

_SCREENS_REMEMBERED = 256


class GatewayError(Exception):
    """The gateway's refusal. A failure to reach it is an `httpx.HTTPError`."""

    def __init__(
        self, message: str, code: str, retry_after: float | None = None, param: str | None = None
    ) -> None:
        super().__init__(message)
        self.code = code
        self.retry_after = retry_after
        self.param = param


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
        proposal: str | None = None,
        proposal_scale: float | Literal["pixels"] | None = None,
        on_text: Callable[[str], object] | None = None,
    ) -> Reply:
        """`history` is earlier (question, answer) pairs. `on_text` gets the answer as it is written.

        `proposal` is your own model's reply to the question, verified in place of the served model's.
        `proposal_scale` is what its points call the far edge of the image.
        """
        options = {
            "question": question,
            "task": task,
            "resolution": resolution,
            "history": json.dumps([{"question": asked, "answer": said} for asked, said in history]),
            "max_tokens": max_tokens,
            # The gateway takes an empty form field for a missing one, and would run its own model.
            "proposal": " " if proposal == "" else proposal,
            "proposal_scale": proposal_scale,
            "stream": on_text is not None,
        }
        return reply_of(self._about("v1/ask", options, image, hierarchy, screen_size, on_text))

    def extract(
        self,
        image: bytes,
        schema: Mapping[str, Any],
        question: str = "",
        *,
        resolution: Literal["auto", "336", "anyres"] = "auto",
        hierarchy: str | bytes | None = None,
        screen_size: tuple[int, int] | None = None,
    ) -> Reply:
        """The reply's `data` fits the JSON Schema. `question` may say what that stands for."""
        options = {"question": question, "task": "extract", "resolution": resolution}
        options["schema"] = json.dumps(dict(schema))
        return reply_of(self._about("v1/ask", options, image, hierarchy, screen_size))

    def screen(
        self,
        image: bytes,
        *,
        hierarchy: str | bytes | None = None,
        screen_size: tuple[int, int] | None = None,
        since: Document | str | None = None,
    ) -> Document:
        """`since` is an earlier document or its id. If the gateway has forgotten it, that is an error."""
        options = {"since": since.id if isinstance(since, Document) else since}
        return document_of(self._about("v1/screen", options, image, hierarchy, screen_size))

    def _about(
        self,
        path: str,
        options: Mapping[str, Any],
        image: bytes,
        hierarchy: str | bytes | None,
        screen_size: tuple[int, int] | None,
        on_text: Callable[[str], object] | None = None,
    ) -> Any:
        """Sends the screen's id if it has one, and otherwise the screen."""
        options = {**options, "screen_size": screen_size and json.dumps(screen_size)}
        tree = hierarchy.encode(errors="surrogatepass") if isinstance(hierarchy, str) else hierarchy
        files = {"image": image} | ({"hierarchy": tree} if tree else {})
        key = b"".join(
            hashlib.sha256(data).digest() for data in (*files.values(), repr(screen_size).encode())
        )
        screen_id, retries = self._screen_ids.pop(key, None), self._retries
        while True:
            try:
                reply = self._post(
                    path, options, {"screen_id": screen_id.encode()} if screen_id else files, on_text
                )
                break
            except GatewayError as error:
                if screen_id and error.code == "screen_not_found" and error.param != "since":
                    screen_id = None
                elif retries and error.retry_after is not None:
                    retries -= 1
                    time.sleep(error.retry_after)
                else:
                    raise
        self._screen_ids[key] = reply["screen"]["id"]
        for oldest in list(self._screen_ids)[:-_SCREENS_REMEMBERED]:
            self._screen_ids.pop(oldest, None)
        return reply

    def _post(
        self,
        path: str,
        options: Mapping[str, Any],
        files: dict[str, bytes],
        on_text: Callable[[str], object] | None,
    ) -> Any:
        form = {name: value for name, value in options.items() if value is not None}
        with self._http.stream("POST", path, data=form, files=files) as response:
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
        message, code, param = data["error"]["message"], data["error"]["code"], data["error"].get("param")
    except (ValueError, LookupError, TypeError, AttributeError):
        message = f"{response.url} answered HTTP {response.status_code}, and not as a VGA gateway does."
        code, param = "unexpected_reply", None
    raise GatewayError(message, code, retry_after, param)
