"""Rows from a JSON list or a JSON Lines file, with errors that name the place."""

import json
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from pydantic import BaseModel, ValidationError

from vga_common.errors import InputError

Model = TypeVar("Model", bound=BaseModel)


class RawRow(NamedTuple):
    place: str
    """Such as `data.jsonl, line 3`."""
    fields: dict[str, Any]

    def parse(self, model: type[Model]) -> Model:
        try:
            return model.model_validate(self.fields)
        except ValidationError as error:
            first = error.errors()[0]
            field = ".".join(map(str, first["loc"]))
            parts = [self.place, field, first["msg"].removeprefix("Value error, ")]
            raise InputError(": ".join(filter(None, parts))) from None


def read_text(path: Path) -> str:
    data = path.read_bytes()
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text (byte {error.start}); save it as UTF-8.") from None


def read_rows(path: Path) -> list[RawRow]:
    """At least one row, each an object. The content decides the format, not the suffix."""
    text = read_text(path)
    if text.lstrip().startswith("["):
        values = [(f"{path}, item {n}", value) for n, value in enumerate(_loads(text, path, 1), 1)]
    else:
        # Not `splitlines`, which also breaks at separators that are legal inside a JSON string.
        lines = enumerate(text.split("\n"), 1)
        values = [(f"{path}, line {n}", _loads(line, path, n)) for n, line in lines if line.strip()]
    if not values:
        raise InputError(f"{path} has no rows.")
    for place, value in values:
        if not isinstance(value, dict):
            raise InputError(f"{place}: a row must be a JSON object.")
    return [RawRow(place, value) for place, value in values]


def _loads(text: str, path: Path, first_line: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{path}, line {first_line + error.lineno - 1}, column {error.colno}: {error.msg}. "
            "Expected one JSON list, or one JSON object on each line."
        ) from None
    except (RecursionError, ValueError) as error:
        raise InputError(f"{path}, from line {first_line}: unreadable JSON: {error}") from None
