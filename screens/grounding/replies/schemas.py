"""The part of JSON Schema that `extract` can fill."""

import re
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from vga_common.errors import InputError

MAX_FIELDS, MAX_DEPTH = 200, 8
_SCALARS = ("string", "number", "integer", "boolean")
_NAME_CHARACTERS = 200


@dataclass(frozen=True)
class Field:
    name: str
    """In words: its description, or else its key."""
    kind: str
    fields: dict[str, "Field"] = field(default_factory=dict)
    items: "Field | None" = None
    choices: list[Any] | None = None
    nested: bool = False
    """An object inside another, whose name then says whose fields these are."""


def read_schema(schema: dict[str, Any], about: str = "") -> Field:
    """`about` says in words what the whole is, such as "the items in the cart"."""
    counter = count(1)

    def read(node: Any, key: str, path: tuple[str, ...], in_list: bool) -> Field:
        where = "/".join(path) or "the top"
        if next(counter) > MAX_FIELDS or len(path) > MAX_DEPTH:
            raise _refusal(f"has more than {MAX_FIELDS} fields, or more than {MAX_DEPTH} levels")
        node = _resolved(schema, node, where)
        said = node.get("description") if path else about or node.get("description") or node.get("title")
        name = (said if isinstance(said, str) and said.strip() else _in_words(key))[:_NAME_CHARACTERS]
        choices = node.get("enum") if isinstance(node.get("enum"), list) else None
        kind = node.get("type", "object" if "properties" in node else "string")
        kinds = [one for one in (kind if isinstance(kind, list) else [kind]) if one != "null"]
        if len(kinds) != 1 or kinds[0] not in (*_SCALARS, "object", "array"):
            raise _refusal(f"needs one type, besides null, at {where}")
        if kinds[0] in _SCALARS:
            return Field(name, kinds[0], choices=choices)
        if in_list and (kinds[0] == "array" or path[-1] != "items"):
            raise _refusal(f"nests a list or an object inside a list's row, at {where}")
        if kinds[0] == "array":
            return Field(name, "array", items=read(node.get("items", {}), "", (*path, "items"), True))
        if not isinstance(properties := node.get("properties"), dict) or not properties:
            raise _refusal(f"has an object without `properties` at {where}")
        fields = {
            own: read(inner, own, (*path, f".{own[:50]}"), in_list) for own, inner in properties.items()
        }
        return Field(name, "object", fields, nested=bool(path))

    return read(schema, "items", (), False)


def _resolved(schema: dict[str, Any], node: Any, where: str) -> dict[str, Any]:
    """Without `$ref`, and without the `anyOf` by which Pydantic marks a field as optional."""
    for _ in range(MAX_DEPTH):
        if not isinstance(node, dict):
            raise _refusal(f"must be an object at {where}")
        key = next((key for key in ("$ref", "anyOf", "oneOf", "allOf") if key in node), None)
        if key is None:
            return node
        inner: Any = schema
        if key == "$ref":
            start, *steps = str(node[key]).split("/")
            for step in steps:
                inner = (
                    inner.get(step.replace("~1", "/").replace("~0", "~")) if isinstance(inner, dict) else None
                )
            if start != "#" or not isinstance(inner, dict):
                raise _refusal(f"has a `$ref` at {where} to something that it does not hold")
        else:
            options = (
                [one for one in node[key] if one != {"type": "null"}] if isinstance(node[key], list) else []
            )
            # A decimal is offered as a number or a string, and the first will do.
            if not options or not all(
                isinstance(one, dict) and (len(options) == 1 or one.get("type") in _SCALARS)
                for one in options
            ):
                raise _refusal(f"offers a choice of shapes at {where}")
            inner = options[0]
        node = inner | {name: value for name, value in node.items() if name != key}
    raise _refusal(f"refers to itself at {where}")


def _in_words(key: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[_\-]+", " ", key).lower().strip()


def _refusal(problem: str) -> InputError:
    return InputError(f"The schema {problem}.", code="invalid_value", param="schema")
