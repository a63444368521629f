"""The prompt: a conversation about screens, made to fit one model's context."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import accumulate, groupby, takewhile
from operator import attrgetter
from pathlib import Path
from typing import Any, Literal

from screens.language.query import Task
from screens.perception.text.line import Line
from screens.prompt.families import Family, load_family
from screens.prompt.template import THINK, THOUGHT_ENDS, ChatTemplate, Conversation, Message
from screens.prompt.tools import tool_instructions
from screens.prompt.views import View
from screens.screen import Screen
from vga_common.errors import InputError
from vga_common.types import Json

Role = Literal["system", "user", "assistant"]

_DROPPED = "(earlier screenshot left out)"
_SLACK = 8  # A template or a separator may add this many tokens around one picture.
_MAX_CHARS_PER_TOKEN = 32  # No real text has more, so a huge one can be refused without tokenizing it.


@dataclass(frozen=True, eq=False)
class Picture:
    screen: Screen
    single: bool
    with_text: bool


@dataclass(frozen=True)
class Turn:
    role: Role
    parts: tuple[str | Picture, ...]


@dataclass(frozen=True, kw_only=True)
class Prompt(Conversation):
    token_ids: list[int]
    thinks: bool = False
    """Whether the template has opened a thought, so that the reply starts as reasoning."""
    shrunk: int = 0
    dropped: int = 0
    """How many screenshots were reduced to one view, or left out, to fit."""


Plan = dict[Picture, Picture]
"""How each picture that was asked for is shown; one that is missing is left out."""
Read = Callable[[Screen], Sequence[Line]]
Show = Callable[[Picture], Iterator[str | View]]


class Prompter:
    def __init__(self, folder: Path) -> None:
        self.family = load_family(folder)
        self.template = ChatTemplate(folder, self.family)

    def build(
        self,
        turns: Sequence[Turn],
        context: int,
        room: int = 1,
        tools: Sequence[Json] = (),
        read: Read = attrgetter("lines"),
        options: Json | None = None,
    ) -> Prompt:
        """Leave `room` tokens for the reply if shrinking older screenshots can, and always at least one.

        `read` is called once for each screen whose text is needed. `options` are the template's variables.
        """
        show = partial(self._show, context=context, read=cache(read))
        parts = [part for turn in turns for part in turn.parts]
        listed = "\n".join(json.dumps(tool["function"], ensure_ascii=False) for tool in tools)
        chars = len(listed) + sum(len(part) for part in parts if isinstance(part, str))
        if chars > context * _MAX_CHARS_PER_TOKEN:
            raise _too_long(f"{chars:,} characters", context)
        if tools and not self.template.lists_tools:
            turns = [Turn("system", (tool_instructions(self.family.call_form, listed),)), *turns]
        options = {name: value for name, value in (options or {}).items() if name in self.template.options}
        setting = Conversation((), tuple(map(self._escaped, tools)), self._escaped(options))
        pictures = [part for part in parts if isinstance(part, Picture)]
        plan = {picture: picture for picture in pictures[-1:]}
        prompt = self._compose(turns, plan, show, setting)
        if len(prompt.token_ids) >= context:
            raise _too_long(f"{len(prompt.token_ids):,} tokens", context)
        if len(pictures) < 2:
            return prompt
        spare = context - room - len(prompt.token_ids) + self._cost(pictures[-1], show)
        plan = self._fit(pictures, spare, show)
        shrunk = sum(
            shown.single > asked.single or shown.with_text < asked.with_text for asked, shown in plan.items()
        )
        prompt = self._compose(turns, plan, show, setting)
        return replace(prompt, shrunk=shrunk, dropped=len(pictures) - len(plan))

    def into_thought(self, prompt: Prompt) -> Prompt:
        """For a model that opens its thought itself."""
        return self._continued(prompt, f"{THINK}\n")

    def past_thought(self, prompt: Prompt, thought: str, context: int) -> Prompt:
        """A prompt that `thinks`, followed by the thought and its end, so that the answer is next."""
        # Text may come back as more tokens than it was written in, so the thought may have to be cut.
        most = context - 1 - (context - len(prompt.token_ids)) // 8
        thought = self.template.escape(thought.rstrip(), from_caller=True)
        while len((longer := self._continued(prompt, f"{thought}\n{THOUGHT_ENDS}\n\n")).token_ids) > most:
            if not thought:
                raise _too_long(f"{len(longer.token_ids):,} tokens", context)
            thought = thought[: len(thought) * 3 // 4]
        return longer

    def _continued(self, prompt: Prompt, text: str) -> Prompt:
        return self._encoded(
            Conversation(prompt.messages, prompt.tools, prompt.options, prompt.opening + text)
        )

    def _encoded(self, conversation: Conversation) -> Prompt:
        text = self.template.render(conversation)
        ids = self.template.encode(text, conversation.views)
        return Prompt(**vars(conversation), token_ids=ids, thinks=text.rstrip().endswith(THINK))

    def _escaped(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self._escaped(key): self._escaped(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(self._escaped, value))
        return self.template.escape(value, from_caller=True) if isinstance(value, str) else value

    def _fit(self, pictures: Sequence[Picture], spare: int, show: Show) -> Plan:
        """Keep as many as fit at one view, newest first; then give back their detail, newest first."""
        *older, latest = pictures
        shown = latest
        if not self.family.mixes_views and not latest.single:
            tiled = {picture: replace(picture, single=False) for picture in pictures}
            if sum(self._cost(picture, show) for picture in tiled.values()) <= spare:
                return tiled
            shown = replace(latest, single=True)
        spare -= self._cost(shown, show)
        plan: Plan = {}
        for picture in reversed(older):
            small = Picture(picture.screen, single=True, with_text=False)
            if (cost := self._cost(small, show)) > spare:
                break
            spare -= cost
            plan[picture] = small
        for picture, small in plan.items():
            wanted = picture if self.family.mixes_views else replace(picture, single=True)
            if (extra := self._cost(wanted, show) - self._cost(small, show)) > spare:
                break
            spare -= extra
            plan[picture] = wanted
        return plan | {latest: shown}

    def _cost(self, picture: Picture, show: Show) -> int:
        return _SLACK + sum(
            self.template.count(part) if isinstance(part, str) else len(self.template.image_ids(part))
            for part in show(picture)
        )

    def _show(self, picture: Picture, context: int, read: Read) -> Iterator[str | View]:
        yield View(picture.screen.shot, self.family, picture.single)
        if picture.with_text and (
            rows := [self.template.escape(row) for row in text_rows(read(picture.screen))]
        ):
            # A long capture can have more text than fits, so its text may take only half the context.
            totals = accumulate(self.template.count(row) + 1 for row in rows)
            kept = sum(1 for _ in takewhile(lambda total: total <= context // 2, totals))
            yield "Text on the screen:\n" + "\n".join(rows[:kept])

    def _compose(self, turns: Sequence[Turn], plan: Plan, show: Show, setting: Conversation) -> Prompt:
        """Fold repeated roles into alternating turns, which every template takes."""
        opening = sum(1 for _ in takewhile(_is_instruction, turns[:-1])) if self.family.has_system_turn else 0
        roles: list[Role] = ["assistant" if turn.role == "assistant" else "user" for turn in turns]
        roles[:opening] = ["system"] * opening
        messages = []
        for role, group in groupby(zip(roles, turns, strict=True), lambda pair: pair[0]):
            parts: list[str | View] = []
            for part in (part for _, turn in group for part in self._ordered(turn.parts)):
                if isinstance(part, str):
                    parts.append(self.template.escape(part, from_caller=True))
                else:
                    parts += show(plan[part]) if part in plan else [_DROPPED]
            messages.append(Message(role, _join_text(parts)))
        if messages[0].role == "assistant":
            messages.insert(0, Message("user", ("",)))
        return self._encoded(replace(setting, messages=tuple(messages)))

    def _ordered(self, parts: Sequence[str | Picture]) -> Sequence[str | Picture]:
        """Where a lone picture led its turn in training, it does here, which also helps the prefix cache."""
        if self.family.image_first and sum(isinstance(part, Picture) for part in parts) == 1:
            return sorted(parts, key=lambda part: isinstance(part, str))
        return parts


def instruction(family: Family, task: Task, question: str) -> str:
    """How a question is put to the model."""
    if task == "check":
        asked = question if question.endswith("?") else f"Is this true of the screen? {question}"
        return f"{asked}\nAnswer yes or no."
    hint = family.pointing if task == "locate" and family.pointing else family.brevity
    return f"{question}\n{hint}".strip()


def text_rows(lines: Iterable[Line]) -> list[str]:
    """Lines in reading order, with those that stand side by side joined, so a label keeps its value."""
    rows: list[list[Line]] = []
    for line in lines:
        if rows and rows[-1][-1].box.y1 <= line.box.center[1] < rows[-1][-1].box.y2:
            rows[-1].append(line)
        else:
            rows.append([line])
    return [" | ".join(line.text for line in row) for row in rows]


def _is_instruction(turn: Turn) -> bool:
    return turn.role == "system" and all(isinstance(part, str) for part in turn.parts)


def _join_text(parts: Iterable[str | View]) -> tuple[str | View, ...]:
    joined: list[str | View] = []
    for is_text, group in groupby(parts, lambda part: isinstance(part, str)):
        run = list(group)
        joined += ["\n\n".join(map(str, run))] if is_text else run
    return tuple(joined) or ("",)


def _too_long(size: str, context: int) -> InputError:
    return InputError(
        f"The text and the latest screenshot take {size}, but the model's context holds {context:,} tokens.",
        code="context_length_exceeded",
        param="messages",
    )
