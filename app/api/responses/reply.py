"""Turns the engine's chunks into a response's events. The last event holds the whole response."""

import time
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing
from typing import Any

from app.engines.base import Chunk, Usage
from app.errors import ApiError
from vga_common.types import Json

_TEXT = -1  # The message's key among the output items. A call's key is its index.


class Reply:
    def __init__(self, key: str, fields: Json) -> None:
        """`key` makes the ids, and `fields` are repeated in the response."""
        self._key = key
        self._response: Json = fields | {
            "id": f"resp_{key}",
            "object": "response",
            "created_at": int(time.time()),
            "status": "in_progress",
            "store": False,
            "error": None,
            "incomplete_details": None,
            "output": [],
            "usage": None,
        }
        self._items: dict[int, Json] = {}
        self._places: dict[int, Json] = {}
        self._part: Json = _empty_part()
        self._sent = 0

    async def events(self, chunks: AsyncGenerator[Chunk]) -> AsyncGenerator[Json]:
        """Nothing comes before the first chunk, so that an early failure still gets its own HTTP status."""
        usage, reason = Usage(), None
        async with aclosing(chunks):
            async for chunk in chunks:
                usage, reason = chunk.usage or usage, chunk.finish_reason or reason
                for event in self._add(chunk):
                    yield event
        for event in self._finish(usage, cut_short=reason == "length"):
            yield event

    def failure(self, error: ApiError) -> Json:
        """OpenAI's types put the cause at the top, but its clients raise only for a nested `error`."""
        cause = {"code": error.code, "message": str(error), "param": error.param}
        return {"type": "error", "sequence_number": self._sent, **cause, **error.body()}

    def _event(self, kind: str, **fields: Any) -> Json:
        self._sent += 1
        return {"type": f"response.{kind}", "sequence_number": self._sent - 1, **fields}

    def _add(self, chunk: Chunk) -> Iterator[Json]:
        if not self._sent:
            yield self._event("created", response=self._response)
            yield self._event("in_progress", response=self._response)
        if chunk.text and _TEXT not in self._items:
            yield from self._open_message()
        logprobs = [] if chunk.tool_calls else list(map(_with_bytes, chunk.logprobs))
        self._part["text"] += chunk.text
        self._part["logprobs"] += logprobs
        if _TEXT in self._items and (chunk.text or logprobs):
            yield self._event("output_text.delta", **self._places[_TEXT], delta=chunk.text, logprobs=logprobs)
        for piece in chunk.tool_calls:
            yield from self._add_to_call(piece)

    def _add_to_call(self, piece: Json) -> Iterator[Json]:
        index, function = piece["index"], piece.get("function") or {}
        name = function.get("name") or ""
        if index in self._items:
            self._items[index]["name"] += name
        else:
            call = {"call_id": piece.get("id") or f"call_{self._key}{index}", "name": name, "arguments": ""}
            yield self._open(index, {"id": f"fc_{self._key}{index}", "type": "function_call", **call})
        if delta := function.get("arguments"):
            self._items[index]["arguments"] += delta
            yield self._event("function_call_arguments.delta", **self._places[index], delta=delta)

    def _open(self, key: int, item: Json) -> Json:
        index = len(self._items)
        self._items[key], self._places[key] = item, {"item_id": item["id"], "output_index": index}
        return self._event("output_item.added", output_index=index, item=item | {"status": "in_progress"})

    def _open_message(self) -> Iterator[Json]:
        message = {"id": f"msg_{self._key}", "type": "message", "role": "assistant", "content": []}
        yield self._open(_TEXT, message)
        self._places[_TEXT]["content_index"] = 0
        yield self._event("content_part.added", **self._places[_TEXT], part=_empty_part())

    def _finish(self, usage: Usage, cut_short: bool) -> Iterator[Json]:
        """Items stay open until now, since an engine may go back to an earlier one."""
        status = "incomplete" if cut_short else "completed"
        if not self._items:
            yield from self._open_message()
        for index, (key, item) in enumerate(self._items.items()):
            place, part = self._places[key], self._part
            if key == _TEXT:
                item["content"] = [part]
                yield self._event("output_text.done", **place, text=part["text"], logprobs=part["logprobs"])
                yield self._event("content_part.done", **place, part=part)
            else:
                call = {"name": item["name"], "arguments": item["arguments"]}
                yield self._event("function_call_arguments.done", **place, **call)
            item["status"] = status
            yield self._event("output_item.done", output_index=index, item=item)
        ending = {
            "status": status,
            "incomplete_details": {"reason": "max_output_tokens"} if cut_short else None,
            "output": list(self._items.values()),
            "usage": _usage(usage),
        }
        yield self._event(status, response=self._response | ending)


def _empty_part() -> Json:
    return {"type": "output_text", "text": "", "annotations": [], "logprobs": []}


def _with_bytes(entry: Json) -> Json:
    """Chat allows a token's `bytes` to be null, and this API does not."""
    others = [other | {"bytes": other.get("bytes") or []} for other in entry.get("top_logprobs") or ()]
    return entry | {"bytes": entry.get("bytes") or [], "top_logprobs": others}


def _usage(usage: Usage) -> Json:
    return {
        "input_tokens": usage.prompt_tokens,
        "input_tokens_details": {"cached_tokens": usage.cached_tokens, "cache_write_tokens": 0},
        "output_tokens": usage.completion_tokens,
        "output_tokens_details": {"reasoning_tokens": usage.reasoning_tokens},
        "total_tokens": usage.prompt_tokens + usage.completion_tokens,
    }
