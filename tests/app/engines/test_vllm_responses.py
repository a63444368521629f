"""Tools, structured replies and many stop strings, on real vLLM."""

import json
from typing import Literal

import pytest
from pydantic import BaseModel

from tests.support.http import chat, events, gateway_client
from tests.support.images import image_part, text_part
from tests.support.responses import checked, input_image, respond, sdk
from tests.support.tools import TAP, calls_of

pytestmark = pytest.mark.vllm

TOOLS = [{"type": "function", **TAP}, {"type": "function", **TAP, "name": "hold"}]
HOLD = {"type": "function", "name": "hold"}


@pytest.fixture(scope="module")
def smol(smol_vllm):
    with gateway_client(vllm_url=smol_vllm) as client:
        yield client


@pytest.fixture
def asking(example):
    question = {"type": "input_text", "text": "What is the total? Be brief."}
    return [{"role": "user", "content": [question, input_image(example, "auto")]}]


def test_the_sdk_gets_the_right_answer(smol, asking):
    assert "24.50" in sdk(smol).responses.create(model="any", input=asking, max_output_tokens=16).output_text


def test_a_structured_reply_is_parsed_streamed_or_not(smol, asking):
    class Report(BaseModel):
        total: Literal["$22.00", "$24.50"]

    request = {"model": "any", "input": asking, "text_format": Report, "max_output_tokens": 60}
    assert isinstance(sdk(smol).responses.parse(**request).output_parsed, Report)
    with sdk(smol).responses.stream(**request) as stream:
        assert isinstance(stream.get_final_response().output_parsed, Report)


@pytest.mark.parametrize("choice", [HOLD, {"type": "allowed_tools", "mode": "required", "tools": [HOLD]}])
def test_a_call_comes_back_and_its_result_goes_in(smol, asking, choice):
    options = {"tools": TOOLS, "tool_choice": choice, "parallel_tool_calls": False, "max_output_tokens": 300}
    with sdk(smol).responses.stream(model="any", input=asking, **options) as stream:
        first = stream.get_final_response()
    (call,) = [item for item in first.output if item.type == "function_call"]
    assert call.name == "hold" and json.loads(call.arguments)["corner"] in ("left", "right")
    wire = checked([data for _, data in events(respond(smol, asking, stream=True, **options))])
    assert wire[-1].response.output[-1].name == "hold"

    history = [*asking, call, {"type": "function_call_output", "call_id": call.call_id, "output": "Done"}]
    later = sdk(smol).responses.create(model="any", input=history, tools=TOOLS, max_output_tokens=4)
    assert later.usage.input_tokens > first.usage.input_tokens + 20


def test_chat_calls_only_an_allowed_tool(smol):
    tools = [{"type": "function", "function": TAP | {"name": name}} for name in ("tap", "hold")]
    choice = {"type": "allowed_tools", "allowed_tools": {"mode": "required", "tools": tools[1:]}}
    options = {"tools": tools, "tool_choice": choice, "parallel_tool_calls": False, "max_tokens": 300}
    assert [name for name, _ in calls_of(chat(smol, text_part("Tap left."), **options).json())] == ["hold"]


def test_sixteen_stop_strings_cut_where_vllm_cuts_at_one(smol, example):
    parts = text_part("What is the total? Be brief."), image_part(example)
    many = [*(f"never {number}" for number in range(15)), ".5"]
    ours, theirs = (chat(smol, *parts, stop=stop, max_tokens=16).json() for stop in (many, ".5"))
    assert ours["choices"] == theirs["choices"] and ours["choices"][0]["message"]["content"].endswith("24")
    assert ours["usage"]["total_tokens"] == theirs["usage"]["total_tokens"]
