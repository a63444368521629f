"""A checkpoint's chat template and tokenizer, without transformers."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache, partial
from itertools import pairwise
from pathlib import Path
from typing import Literal, NoReturn

from jinja2 import TemplateError, meta, nodes
from jinja2.ext import Extension, loopcontrols
from jinja2.parser import Parser
from jinja2.sandbox import ImmutableSandboxedEnvironment
from tokenizers import Tokenizer

from screens.prompt.families import IMAGE_TOKEN, Family, read_config
from screens.prompt.views import View
from vga_common.errors import InputError
from vga_common.types import Json

THINK, THOUGHT_ENDS = "<think>", "</think>"
NO_THINKING = {"enable_thinking": False}

_OPENING = "vga_opening"
# The gateway or transformers fills these, so they are no options.
_GIVEN = re.compile(
    rf"messages|tools|documents|add_generation_prompt|continue_final_message|\w+_token|{_OPENING}"
)
# LLaVA's templates move a turn's images to its front. This prefix turns them into text, which stays put.
_KEEP_ORDER = (
    "{% set kept = namespace(turns=[]) %}{% for turn in messages %}"
    "{% set text %}{% for part in turn['content'] %}"
    "{{ part['text'] if part['type'] == 'text' else '" + IMAGE_TOKEN + "\\n' }}"
    "{% endfor %}{% endset %}"
    "{% set content = [{'type': 'text', 'text': text}] %}"
    "{% set kept.turns = kept.turns + [{'role': turn['role'], 'content': content}] %}"
    "{% endfor %}{% set messages = kept.turns %}"
)


class _Generation(Extension):
    """`{% generation %}` marks what a trainer learns from, and changes no text."""

    tags = {"generation"}  # noqa: RUF012

    def parse(self, parser: Parser) -> nodes.Node:
        line = next(parser.stream).lineno
        return nodes.Scope(parser.parse_statements(("name:endgeneration",), drop_needle=True), lineno=line)


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant"]
    parts: tuple[str | View, ...]


@dataclass(frozen=True)
class Conversation:
    """Everything that a template is given. Its text is escaped already."""

    messages: tuple[Message, ...]
    tools: tuple[Json, ...] = ()
    """OpenAI's tool definitions."""
    options: Json = field(default_factory=dict)
    """The template's own variables, such as `enable_thinking`."""
    opening: str = ""
    """What the reply starts with."""

    @property
    def views(self) -> list[View]:
        return [part for message in self.messages for part in message.parts if isinstance(part, View)]

    @property
    def variables(self) -> Json:
        return self.options | ({_OPENING: self.opening} if self.opening else {})


class ChatTemplate:
    def __init__(self, folder: Path, family: Family) -> None:
        self._family = family
        config = read_config(folder, "tokenizer_config.json")
        self.source = _read_source(folder, config)
        try:
            self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        except Exception as error:  # tokenizers raises nothing narrower
            raise InputError(f"Cannot read {folder / 'tokenizer.json'}: {error}", param="model") from None
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        if (image_token_id := self._tokenizer.token_to_id(family.image_token)) is None:
            raise InputError(f"The tokenizer in {folder} has no {family.image_token} token.", param="model")
        self.image_token_id: int = image_token_id

        environment = ImmutableSandboxedEnvironment(
            trim_blocks=True, lstrip_blocks=True, extensions=[_Generation, loopcontrols]
        )
        environment.globals["raise_exception"] = _raise
        environment.globals["strftime_now"] = lambda form: datetime.now().strftime(form)
        environment.filters["tojson"] = partial(json.dumps, ensure_ascii=False)  # transformers does so too.
        for name in ("bos_token", "eos_token"):
            token = config.get(name) or ""
            environment.globals[name] = token["content"] if isinstance(token, dict) else token
        self._compile = lru_cache(maxsize=4)(environment.from_string)
        self._placeholder_ids = lru_cache(maxsize=256)(self._ids)

        probe = [{"role": "user", "content": [{"type": "text", "text": "\0"}, {"type": "image"}]}]
        text = self._render(self.source, probe)
        used = meta.find_undeclared_variables(environment.parse(self.source))
        self.options = frozenset(name for name in used if not _GIVEN.fullmatch(name))
        """The variables that a request may set, such as `enable_thinking`."""
        self._moves_images = text.find(family.image_token) < text.find("\0")
        tool = {"type": "function", "function": {"name": "a", "description": "", "parameters": {}}}
        self.lists_tools = self._render(self.source, probe, [tool]) != text
        """Whether the template itself tells the model of a request's tools."""
        bos = str(environment.globals["bos_token"])
        self.adds_special_tokens = not (bos and text.startswith(bos))
        """Whether the tokenizer must add the opening token, because the template does not."""

        reserved = [token.content for token in self._tokenizer.get_added_tokens_decoder().values()]
        markers = [marker for marker in (*reserved, *family.turn_markers) if len(marker.strip()) > 1]
        self._any_marker = _starts(markers)
        self._closed_marker = _starts([marker for marker in markers if marker not in family.open_tokens])

    def escape(self, text: str, from_caller: bool = False) -> str:
        """Break each reserved token with a zero-width space, so that it reads the same and stays text."""
        return (self._closed_marker if from_caller else self._any_marker).sub("\\1\u200b", text)

    def count(self, text: str) -> int:
        return len(self._ids(text))

    def decode(self, ids: Sequence[int]) -> str:
        return str(self._tokenizer.decode(ids))

    def override(self, conversation: Conversation) -> str | None:
        """The template to use where the checkpoint's own would reorder images, or leave out the opening."""
        source = self.source
        neighbours = (pair for message in conversation.messages for pair in pairwise(message.parts))
        if self._moves_images and any(isinstance(a, str) and isinstance(b, View) for a, b in neighbours):
            source = _KEEP_ORDER + source
        if conversation.opening:  # Jinja drops a template's last newline.
            source = source.removesuffix("\n") + "{{ " + _OPENING + " }}"
        return None if source == self.source else source

    def render(self, conversation: Conversation) -> str:
        """The text up to where the model goes on, with one token for each image."""
        turns = [{"role": m.role, "content": list(map(_content, m.parts))} for m in conversation.messages]
        source = self.override(conversation) or self.source
        return self._render(source, turns, conversation.tools, conversation.variables)

    def encode(self, text: str, images: Sequence[View]) -> list[int]:
        """The token ids that the model sees for a rendered text."""
        views = iter(images)
        ids: list[int] = []
        for token in self._ids(text, self.adds_special_tokens):
            ids += self.image_ids(next(views)) if token == self.image_token_id else [token]
        return ids

    def image_ids(self, view: View) -> list[int]:
        return self._placeholder_ids(self._family.placeholder(view.size, view.single))

    def _ids(self, text: str, special: bool = False) -> list[int]:
        # Unlike `encode`, the batch call lets other threads run.
        return list(self._tokenizer.encode_batch_fast([text], add_special_tokens=special)[0].ids)

    def _render(
        self, source: str, turns: Sequence[Json], tools: Sequence[Json] = (), variables: Json | None = None
    ) -> str:
        try:
            return self._compile(source).render(
                variables or {}, messages=turns, tools=tools or None, add_generation_prompt=True
            )
        except (TemplateError, TypeError, ValueError) as error:  # An option may have the wrong type.
            raise InputError(f"The model's chat template refuses this: {error}", param="messages") from None


def _starts(markers: Sequence[str]) -> re.Pattern[str]:
    return re.compile(f"(?={'|'.join(map(re.escape, markers))})(.)")


def _content(part: str | View) -> Json:
    return {"type": "text", "text": part} if isinstance(part, str) else {"type": "image"}


def _raise(message: str) -> NoReturn:
    raise TemplateError(message)


def _read_source(folder: Path, tokenizer_config: Json) -> str:
    if (path := folder / "chat_template.jinja").exists():
        return path.read_text("utf-8")
    for config in (read_config(folder, "chat_template.json"), tokenizer_config):
        if isinstance(source := config.get("chat_template"), str):
            return source
    raise InputError(f"The model in {folder} has no chat template.", param="model")
