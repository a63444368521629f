"""How a model writes a tool call. Each form has the name of the vLLM parser that reads it."""

import json
from typing import Literal

CallForm = Literal["hermes", "qwen3_xml"]

_SAMPLE_ARGUMENTS = {"hermes": "{...}", "qwen3_xml": '{"its parameter": "..."}'}


def written_call(form: CallForm, name: str, arguments: str) -> str:
    """`arguments` is the JSON text of OpenAI's API."""
    if form == "hermes":
        return f'<tool_call>\n{{"name": {json.dumps(name)}, "arguments": {arguments}}}\n</tool_call>'
    try:
        values = dict(json.loads(arguments).items())
    except (
        ValueError,
        AttributeError,
        RecursionError,
    ):  # A call that was cut off still belongs to the history.
        values = {"arguments": arguments}
    parameters = "".join(
        f"<parameter={key}>\n{_value(value)}\n</parameter>\n" for key, value in values.items()
    )
    call = f"<tool_call>\n<function={name}>\n{parameters}</function>\n</tool_call>"
    return call.encode(errors="replace").decode()  # JSON can escape half of a surrogate pair.


def tool_instructions(form: CallForm, listed: str) -> str:
    """For a chat template that does not list tools."""
    sample = written_call(form, "its name", _SAMPLE_ARGUMENTS[form])
    return f"You can use these tools:\n{listed}\nTo use one, reply with\n{sample}"


def _value(value: object) -> str:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, dict | list) else str(value)
