"""A plain OpenAI-compatible server, asked the way a user without VGA would ask it."""

import mimetypes
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import openai

from model_store.resolve import resolve
from screens.grounding.proposal import is_refusal, read_proposal
from screens.image import decode
from screens.prompt.families import Family, load_family
from screens.prompt.prompter import instruction
from screens.prompt.template import NO_THINKING
from screens.prompt.views import View
from training.common import chat
from training.common.datasets import Row, Shape
from training.evaluation.clients.prediction import Prediction, Target
from training.evaluation.metrics import tokens
from vga_common.errors import InputError

_PLACEHOLDER = "{question}"
_DEFAULTS: dict[Shape, tuple[str, int]] = {
    "screenqa": ("{question}\nGive a very brief answer.", 48),
    "statements": ("{question}\nIs this true? Answer yes or no.", 48),
    "grounding": (_PLACEHOLDER, 96),
    "gui-bench": (_PLACEHOLDER, 512),
    "llava": (_PLACEHOLDER, 512),
}
_VERDICTS = {"yes": True, "true": True, "no": False, "false": False}
_THINKING_TOKENS = 1024  # The gateway allows a thought as many.


class CannotPoint(InputError):
    """The model's family writes no coordinates."""


@dataclass(frozen=True)
class Baseline:
    server: chat.Chat
    template: str
    max_tokens: int
    family: Family | None = None
    """If it is known, the server is taken to be vLLM, and reasoning is dealt with as the gateway does."""
    points: bool = False

    @property
    def identity(self) -> dict[str, str | bool | None]:
        return {"model": self.server.model, "version": None, "url": self.server.url, "prompt": self.template}

    def ask(self, row: Row) -> Prediction:
        history = [(self._filled(question), answer) for question, answer in row.history]
        messages = conversation(row, self._filled(row.question), history)
        started = time.perf_counter()
        options: dict[str, Any] = {"max_tokens": self.max_tokens}
        if self.family:
            options["max_tokens"] += _THINKING_TOKENS
            options["extra_body"] = {"chat_template_kwargs": NO_THINKING}
        text = self.server.complete(messages, temperature=0, **options)
        seconds = round(time.perf_counter() - started, 3)
        if self.family and self.points:
            return read_tap(text, self.family, row, seconds)
        return read_reply(read_proposal(text, None, (1, 1)).said if self.family else text, seconds)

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


def read_tap(text: str, family: Family, row: Row, seconds: float) -> Prediction:
    """The first point or box of the final answer, on the scale of a model that saw the screen at anyres."""
    try:
        shot = decode(row.image.read_bytes())
    except InputError as error:
        raise chat.RequestError(str(error)) from None
    proposal = read_proposal(text, View(shot, family, single=False).scale, shot.size)
    target = Target(tap=proposal.points[0].center) if proposal.points else None
    if proposal.refused:
        return Prediction(answer=text, status="not_on_screen", seconds=seconds)
    return Prediction(answer=text, status="unverified", target=target, seconds=seconds)


@contextmanager
def connect(
    url: str, model: str | None, shape: Shape, template: str | None, by_family: bool = False
) -> Iterator[Baseline]:
    """`by_family` reads the model's config, as a grounding set always needs."""
    if shape == "extract":
        raise InputError("A plain server returns no `data`, so it cannot be scored on an extract set.")
    if template is not None and _PLACEHOLDER not in template:
        raise InputError(f"--baseline-prompt must contain {_PLACEHOLDER}.")
    default, max_tokens = _DEFAULTS[shape]
    with chat.connect(url, model, "VGA_BASELINE_API_KEY", "--model") as server:
        points = shape == "grounding"
        family = _family(server) if points or by_family else None
        if family and points:
            if not family.coordinate_scale:
                raise CannotPoint(
                    f"{server.model} writes no points, so it cannot be scored on a grounding set."
                )
            default = instruction(family, "locate", default)
        # A shell passes \n as two characters.
        template = default if template is None else template.replace("\\n", "\n")
        yield Baseline(server, template, max_tokens, family, points)


def _family(server: chat.Chat) -> Family:
    """The served name may be any word, so vLLM's `root`, which is what it loaded, is tried first."""
    names, problem = [server.model], ""
    with suppress(openai.OpenAIError, AttributeError, TypeError):
        cards = server.client.models.list().data
        names[:0] = [
            root for card in cards if card.id == server.model and (root := getattr(card, "root", None))
        ]
    # A bare word is no Hugging Face id, so it is not looked up there.
    for name in dict.fromkeys(name for name in names if "/" in name or "@" in name or Path(name).is_dir()):
        try:
            return load_family(resolve(name, weights=False).folder)
        except InputError as error:
            problem = str(error)
    raise InputError(
        f"The prompt and scale of the baseline's model come from its config, which was not found. Serve it "
        f"from a Hugging Face id, or from a folder or a store's version that is here too. {problem}"
    )
