"""An OpenAI-compatible server, as the baseline and the judge both use it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import openai

from training.evaluation.clients.replies import RowError, refusal
from vga_common.errors import InputError


@dataclass(frozen=True)
class Chat:
    client: openai.OpenAI
    model: str
    key_variable: str

    @property
    def url(self) -> str:
        """Without a password, since it goes into reports."""
        return str(self.client.base_url.copy_with(userinfo=b"")).rstrip("/")

    def complete(self, messages: list[Any], **sampling: Any) -> str:
        with _explained(self):
            reply = self.client.chat.completions.create(model=self.model, messages=messages, **sampling)
        if not getattr(reply, "choices", None):
            raise RowError(f"{self.url} sent no completion.")
        return str(reply.choices[0].message.content or "").strip()


@contextmanager
def connect(url: str, model: str | None, *, key_variable: str, model_flag: str) -> Iterator[Chat]:
    """`model` may be left out when the server has only one."""
    # Each role has its own variable: the SDK would send OPENAI_API_KEY to whichever server this is.
    key = os.environ.get(key_variable, "").strip() or "none"
    try:
        client = openai.OpenAI(base_url=url, api_key=key, max_retries=3)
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
    except RowError as error:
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
        raise refusal(chat.url, error.status_code, error.message, chat.key_variable) from None
    except openai.APITimeoutError:
        raise RowError(f"{chat.url} did not answer in time.") from None
    except openai.APIConnectionError as error:
        raise InputError(f"Cannot reach {chat.url}: {error.__cause__ or error}") from None
