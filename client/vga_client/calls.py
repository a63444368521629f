"""What is sent to a gateway, how its reply is read, and when to try again. Nothing here does any I/O."""

import hashlib
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Generic, Literal, TypeVar

import httpx

from .replies import Document, Reply, document_of, reply_of

T = TypeVar("T")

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


class Session:
    """What one client's calls share."""

    def __init__(self, retries: int) -> None:
        self.retries = retries
        self.screen_ids: dict[bytes, str] = {}

    def remember(self, key: bytes, screen_id: str) -> None:
        self.screen_ids.pop(key, None)
        self.screen_ids[key] = screen_id
        for oldest in list(self.screen_ids)[:-_SCREENS_REMEMBERED]:
            self.screen_ids.pop(oldest, None)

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
    ) -> "Call[Reply]":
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
        return Call(self, "v1/ask", reply_of, options, image, hierarchy, screen_size, on_text)

    def extract(
        self,
        image: bytes,
        schema: Mapping[str, Any],
        question: str = "",
        *,
        resolution: Literal["auto", "336", "anyres"] = "auto",
        hierarchy: str | bytes | None = None,
        screen_size: tuple[int, int] | None = None,
    ) -> "Call[Reply]":
        """The reply's `data` fits the JSON Schema. `question` may say what that stands for."""
        options = {"question": question, "task": "extract", "resolution": resolution}
        options["schema"] = json.dumps(dict(schema))
        return Call(self, "v1/ask", reply_of, options, image, hierarchy, screen_size)

    def screen(
        self,
        image: bytes,
        *,
        hierarchy: str | bytes | None = None,
        screen_size: tuple[int, int] | None = None,
        since: Document | str | None = None,
    ) -> "Call[Document]":
        """`since` is an earlier document or its id. If the gateway has forgotten it, that is an error."""
        options = {"since": since.id if isinstance(since, Document) else since}
        return Call(self, "v1/screen", document_of, options, image, hierarchy, screen_size)


class Call(Generic[T]):
    """One call about one screen. Each attempt is a `request`, a `feed` of each piece, and the `result`."""

    def __init__(
        self,
        session: Session,
        path: str,
        typed: Callable[[Any], T],
        options: Mapping[str, Any],
        image: bytes,
        hierarchy: str | bytes | None,
        screen_size: tuple[int, int] | None,
        on_text: Callable[[str], object] | None = None,
    ) -> None:
        self._session, self._path, self._typed, self._on_text = session, path, typed, on_text
        options = {**options, "screen_size": screen_size and json.dumps(screen_size)}
        self._form = {name: value for name, value in options.items() if value is not None}
        tree = hierarchy.encode(errors="surrogatepass") if isinstance(hierarchy, str) else hierarchy
        self._files = {"image": image} | ({"hierarchy": tree} if tree else {})
        self._key = b"".join(
            hashlib.sha256(data).digest() for data in (*self._files.values(), repr(screen_size).encode())
        )
        self._screen_id, self._retries = session.screen_ids.get(self._key), session.retries
        self._unread = b""
        self._reply: Any = None

    def request(self) -> dict[str, Any]:
        """Arguments for httpx. They hold the screen's id if it has one, and otherwise the screen."""
        self._unread, self._reply = b"", None
        files = {"screen_id": self._screen_id.encode()} if self._screen_id else self._files
        return {"method": "POST", "url": self._path, "data": self._form, "files": files}

    def feed(self, response: httpx.Response, piece: bytes) -> Iterator[object]:
        """Calls `on_text` for each new part of the answer, and yields what it returns."""
        self._unread += piece
        if not (self._on_text and response.is_success):
            return
        # httpx's `iter_lines` also breaks at Unicode's line separators, which an answer may hold.
        *lines, self._unread = self._unread.split(b"\n")
        for line in lines:
            if line.startswith(b"data: "):
                if "screen" in (data := _parse(line[6:], response)):
                    self._reply = data
                else:
                    yield self._on_text(data["text"])

    def result(self, response: httpx.Response) -> T:
        reply = self._reply if self._on_text and response.is_success else _parse(self._unread, response)
        if reply is None:
            raise GatewayError("The reply broke off.", "incomplete_reply")
        self._session.remember(self._key, reply["screen"]["id"])
        return self._typed(reply)

    def pause_after(self, error: GatewayError) -> float:
        """The seconds until the next attempt. It raises the error if another attempt would not help."""
        if self._screen_id and error.code == "screen_not_found" and error.param != "since":
            self._session.screen_ids.pop(self._key, None)
            self._screen_id = None
            return 0
        if self._retries and error.retry_after is not None:
            self._retries -= 1
            return error.retry_after
        raise error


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
