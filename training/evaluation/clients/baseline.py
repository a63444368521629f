"""A plain OpenAI-compatible server, asked the way a user without VGA would ask it."""

import mimetypes
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from screens.grounding.proposal import is_refusal
from training.common import chat
from training.common.datasets import Row, Shape
from training.evaluation.clients.prediction import Prediction
from training.evaluation.metrics import tokens
from vga_common.errors import InputError

_PLACEHOLDER = "{question}"
_DEFAULTS: dict[Shape, tuple[str, int]] = {
    "screenqa": ("{question}\nGive a very brief answer.", 48),
    "statements": ("{question}\nIs this true? Answer yes or no.", 48),
    "gui-bench": (_PLACEHOLDER, 512),
    "llava": (_PLACEHOLDER, 512),
}
_VERDICTS = {"yes": True, "true": True, "no": False, "false": False}


@dataclass(frozen=True)
class Baseline:
    server: chat.Chat
    template: str
    max_tokens: int

    @property
    def identity(self) -> dict[str, str | bool | None]:
        return {"model": self.server.model, "version": None, "url": self.server.url, "prompt": self.template}

    def ask(self, row: Row) -> Prediction:
        history = [(self._filled(question), answer) for question, answer in row.history]
        messages = conversation(row, self._filled(row.question), history)
        started = time.perf_counter()
        text = self.server.complete(messages, temperature=0, max_tokens=self.max_tokens)
        return read_reply(text, round(time.perf_counter() - started, 3))

    def _filled(self, question: str) -> str:
        return self.template.replace(_PLACEHOLDER, question)


def conversation(
    row: Row, question: str, history: Sequence[tuple[str, str]], **image_options: str
) -> list[dict[str, Any]]:
    """Chat messages about the row's screen."""

    def user(text: str) -> dict[str, Any]:
        return {"role": "user", "content": [{"type": "text", "text": text}]}

    messages = []
    for earlier, answer in history:
        messages += [user(earlier), {"role": "assistant", "content": answer}]
    messages.append(user(question))
    media_type = mimetypes.guess_type(row.image)[0] or f"image/{row.image.suffix[1:].lower()}"
    # The image goes first, so that the server's prefix cache serves later questions about the screen.
    messages[0]["content"].insert(0, chat.image_part(row.image.read_bytes(), media_type, **image_options))
    return messages


def read_reply(text: str, seconds: float) -> Prediction:
    words = tokens(text)
    # "No answer" is no verdict, but "No, that is not shown" is one.
    verdict = _VERDICTS.get(words[0]) if words and words[:2] != ["no", "answer"] else None
    if is_refusal(text):
        return Prediction(answer=text, status="not_on_screen", verdict=verdict, seconds=seconds)
    return Prediction(answer=text, short_answer=text, status="unverified", verdict=verdict, seconds=seconds)


@contextmanager
def connect(url: str, model: str | None, shape: Shape, template: str | None) -> Iterator[Baseline]:
    if shape == "extract":
        raise InputError("A plain server returns no `data`, so it cannot be scored on an extract set.")
    if shape not in _DEFAULTS:
        raise InputError("A plain server returns no tap point, so it cannot be scored on a grounding set.")
    default, max_tokens = _DEFAULTS[shape]
    # A shell passes \n as two characters.
    template = default if template is None else template.replace("\\n", "\n")
    if _PLACEHOLDER not in template:
        raise InputError(f"--baseline-prompt must contain {_PLACEHOLDER}.")
    with chat.connect(url, model, "VGA_BASELINE_API_KEY", "--model") as server:
        yield Baseline(server, template, max_tokens)
