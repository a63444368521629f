"""A VGA gateway, asked over HTTP."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import httpx
from pydantic import ValidationError

from screens.geometry import Box, Size
from screens.prompt.template import NO_THINKING
from training.common.chat import RequestError, http_error
from training.common.datasets import Row
from training.evaluation.clients.prediction import Prediction
from vga_common.errors import InputError
from vga_common.types import Json

KEY_VARIABLE = "VGA_API_KEY"
ATTEMPTS = 4
_BUSY = (429, 502, 503, 504)


class TooLong(RequestError):
    """The prompt does not fit in the model's context."""


class Listed(NamedTuple):
    size: Size
    outline: str
    boxes: list[Box]
    """Of the elements, in the order of their numbers."""


@dataclass(frozen=True)
class Options:
    task: str
    resolution: str = "auto"
    screen_text: bool | None = None


@dataclass(frozen=True)
class Gateway:
    client: httpx.Client
    model: str
    version: str | None
    gateway_version: str
    options: Options

    @property
    def identity(self) -> dict[str, str | bool | None]:
        return {
            "model": self.model,
            "version": self.version,
            "gateway": self.gateway_version,
            **asdict(self.options),
        }

    def ask(self, row: Row, **more: str) -> Prediction:
        fields: dict[str, Any] = {"question": row.question, **asdict(self.options), **more}
        if row.history:
            fields["history"] = json.dumps([{"question": q, "answer": a} for q, a in row.history])
        if row.schema is not None:
            fields["schema"] = json.dumps(row.schema)
        started = time.perf_counter()
        body = _request(
            self.client,
            "POST",
            "v1/ask",
            data={name: value for name, value in fields.items() if value is not None},
            files=_files(row),
        )
        try:
            reply = Prediction.model_validate(body | {"seconds": round(time.perf_counter() - started, 3)})
            name, version = body["model"]["name"], body["model"]["version"]
        except (ValidationError, KeyError, TypeError) as error:
            raise RequestError(f"The reply is not of the /v1/ask shape: {error}") from None
        self._require_same_model(name, version)
        return reply

    def screen(self, row: Row) -> Listed:
        body = _request(self.client, "POST", "v1/screen", files=_files(row))
        try:
            size = body["screen"]["width"], body["screen"]["height"]
            return Listed(size, body["text"], [Box(*element["bounds"]) for element in body["elements"]])
        except (LookupError, TypeError) as error:
            raise RequestError(f"The reply is not of the /v1/screen shape: {error!r}") from None

    def chat(
        self, messages: list[Json], max_tokens: int, top_logprobs: int = 0, **more: Json
    ) -> tuple[str, list[Json]]:
        """The reply's text, and its tokens' log-probabilities if they were asked for."""
        request: Json = {"messages": messages, "temperature": 0, "max_tokens": max_tokens, **more}
        request["chat_template_kwargs"] = NO_THINKING  # `/v1/ask` sets this too.
        request |= {"logprobs": True, "top_logprobs": top_logprobs} if top_logprobs else {}
        body = _request(self.client, "POST", "v1/chat/completions", json=request)
        try:
            self._require_same_model(body["model"], body["system_fingerprint"])
            choice = body["choices"][0]
            return str(choice["message"]["content"]).strip(), (choice.get("logprobs") or {}).get(
                "content", []
            )
        except (LookupError, TypeError) as error:
            raise RequestError(f"The reply is not a chat completion: {error!r}") from None

    def _require_same_model(self, name: str, version: str | None) -> None:
        if (name, version) != (self.model, self.version):
            raise InputError(
                f"The model changed during the run, from {self.model}@{self.version} to {name}@{version}."
            )


@contextmanager
def connect(url: str, options: Options) -> Iterator[Gateway]:
    # Where a gateway shares this environment, the variable may list several keys.
    keys = os.environ.get(KEY_VARIABLE, "").replace(",", " ").split()
    try:
        client = httpx.Client(
            base_url=url.rstrip("/").removesuffix("/v1"),
            headers={"Authorization": f"Bearer {keys[0]}"} if keys else {},
            timeout=httpx.Timeout(600, connect=10),
            limits=httpx.Limits(max_connections=None),
            # A proxy named in the environment cannot reach this machine's loopback.
            trust_env=httpx.URL(url).host not in ("127.0.0.1", "localhost", "::1"),
        )
    except httpx.InvalidURL as error:
        raise InputError(f"{url} is not a URL: {error}") from None
    with client:
        try:
            served = _request(client, "GET", "v1/models")["data"][0]
            release = _request(client, "GET", "openapi.json")["info"]["version"]
            gateway = Gateway(client, served["id"], served["version"], release, options)
        except RequestError as error:
            raise InputError(str(error)) from None
        except (LookupError, TypeError):
            raise InputError(f"{url} is not a VGA gateway; --baseline-url scores other servers.") from None
        yield gateway


def _files(row: Row) -> dict[str, tuple[str, bytes]]:
    paths = {"image": row.image, "hierarchy": row.hierarchy}
    return {name: (name, path.read_bytes()) for name, path in paths.items() if path}


def _request(client: httpx.Client, method: str, path: str, **content: Any) -> Any:
    url = str(client.base_url.copy_with(userinfo=b"")).rstrip("/") + f"/{path}"
    for attempt in range(1, ATTEMPTS + 1):
        try:
            response = client.request(method, path, **content)
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.UnsupportedProtocol) as error:
            raise InputError(f"Cannot reach {url}: {error}") from None
        except httpx.HTTPError as error:
            raise RequestError(f"{url}: {error!r}") from None
        if response.status_code not in _BUSY or attempt == ATTEMPTS:
            break
        wait = response.headers.get("Retry-After", "")
        time.sleep(min(int(wait), 60) if wait.isdecimal() else attempt)
    try:
        if response.is_success:
            return response.json()
        message = str(response.json()["error"]["message"])
        if response.json()["error"].get("code") == "context_length_exceeded":
            raise TooLong(f"{url} answered {response.status_code}: {message}")
    except (ValueError, LookupError, TypeError):
        message = response.text
    raise http_error(url, response.status_code, message, KEY_VARIABLE)
