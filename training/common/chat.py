"""An OpenAI-compatible server, as teachers, judges and baselines use it."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import openai
import pybase64

from vga_common.errors import InputError
from vga_common.types import Json


class RequestError(Exception):
    """One request failed. The others may still succeed."""


def http_error(url: str, status: int, message: str, key_variable: str) -> Exception:
    """The error for an HTTP status: a status that every request would get ends the run."""
    text = f"{url} answered {status}: {message[:300]}"
    if status in (401, 403):
        return InputError(f"{text} (the API key is read from {key_variable})")
    return InputError(text) if status < 400 or status in (404, 405) else RequestError(text)


@dataclass(frozen=True)
class Chat:
    client: openai.OpenAI
    model: str
    key_variable: str

    @property
    def url(self) -> str:
        """The URL goes into reports, so any password is left out."""
        return str(self.client.base_url.copy_with(userinfo=b"")).rstrip("/")

    def request(self, messages: list[Any], **sampling: Any) -> tuple[Any, Any]:
        """Gives the completion's first choice, and its token usage."""
        try:
            with _explained(self):
                reply = self.client.chat.completions.create(model=self.model, messages=messages, **sampling)
            choice = reply.choices[0]
            choice.message.content = (choice.message.content or "").strip()
        except (AttributeError, IndexError, TypeError, json.JSONDecodeError):
            raise RequestError(f"{self.url} sent no completion.") from None
        return choice, reply.usage

    def complete(self, messages: list[Any], **sampling: Any) -> str:
        return str(self.request(messages, **sampling)[0].message.content)


def image_part(data: bytes, media_type: str, **options: str) -> Json:
    url = f"data:{media_type};base64,{pybase64.b64encode_as_string(data)}"
    return {"type": "image_url", "image_url": {"url": url, **options}}


@contextmanager
def connect(
    url: str, model: str | None, key_variable: str, model_flag: str, retries: int = 3
) -> Iterator[Chat]:
    """`model` may be left out when the server has only one."""
    # Each role has its own variable: the SDK would send OPENAI_API_KEY to whichever server this is.
    key = os.environ.get(key_variable, "").strip() or "none"
    try:
        client = openai.OpenAI(base_url=url, api_key=key, max_retries=retries)
    except Exception as error:  # The type belongs to the SDK's private choice of HTTP library.
        raise InputError(f"{url} is not a usable URL: {error}") from None
    with client:
        if client.base_url.path == "/":
            client.base_url = client.base_url.join("v1")
        yield Chat(client, model or _only_model(Chat(client, "", key_variable), model_flag), key_variable)


def _only_model(chat: Chat, flag: str) -> str:
    try:
        with _explained(chat):
            names = [model.id for model in chat.client.models.list().data]
    except RequestError as error:
        raise InputError(str(error)) from None
    except (AttributeError, TypeError):
        raise InputError(f"{chat.url}/models is not a list of models.") from None
    if len(names) != 1:
        raise InputError(f"{chat.url} has {len(names)} models; name one with {flag}.")
    return names[0]


@contextmanager
def _explained(chat: Chat) -> Iterator[None]:
    try:
        yield
    except openai.APIStatusError as error:
        raise http_error(chat.url, error.status_code, error.message, chat.key_variable) from None
    except openai.APITimeoutError:
        raise RequestError(f"{chat.url} did not answer in time.") from None
    except openai.APIConnectionError as error:
        raise InputError(f"Cannot reach {chat.url}: {error.__cause__ or error}") from None
