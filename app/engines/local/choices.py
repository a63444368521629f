"""The one kind of `response_format` that the local engine honours: a choice among whole numbers and null."""

import json
from collections.abc import Sequence
from typing import Any

from screens.prompt.template import ChatTemplate
from vga_common.types import Json


def choices(response_format: Json | None) -> list[str]:
    """The replies that it allows. Empty if it is of any other kind."""
    match response_format:
        case {"type": "json_schema", "json_schema": {"schema": {"enum": [*values], **others}}} if not others:
            if all(value is None or type(value) is int for value in values):
                return list(map(json.dumps, values))
    return []


class Chooser:
    """A logits processor that allows only the tokens with which one of the replies goes on, or ends."""

    def __init__(
        self, template: ChatTemplate, replies: Sequence[str], ends: Sequence[int], start: int
    ) -> None:
        opening = len(template.encode("", ()))
        self._replies = [[*template.encode(reply, ())[opening:], end] for reply in replies for end in ends]
        self._start = start

    def __call__(self, ids: Any, scores: Any) -> Any:
        said = ids[0, self._start :].tolist()
        allowed = list({reply[len(said)] for reply in self._replies if reply[: len(said)] == said})
        masked = scores.new_full(scores.shape, float("-inf"))
        masked[:, allowed] = scores[:, allowed]
        return masked
