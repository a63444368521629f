import asyncio
import json

import httpx
import openai
import pytest
from openai.lib.streaming.responses import ResponseStreamState
from openai.types import Model
from openai.types.responses import Response

from app.api.responses.reply import Reply
from app.engines.base import Chunk, Usage
from tests.support.http import chat, error_of, events, eventually, gateway_client, metric
from tests.support.images import image_part, labels, text_part
from tests.support.responses import checked, input_image, respond, sdk
from tests.support.stand_in import stand_in
from tests.support.tools import TAP

SMALL = labels({"Hello": (40, 200)})
ASKING = [{"role": "user", "content": [{"type": "input_text", "text": "What?"}, input_image(SMALL)]}]
TOOLS = [{"type": "function", **TAP}, {"type": "function", "name": "back"}]
CHAT_TOOLS = [{"type": "function", "function": TAP}, {"type": "function", "function": {"name": "back"}}]


def streamed(response):
    assert all(name == data["type"] for name, data in events(response))
    return checked([data for _, data in events(response)])


@pytest.fixture(scope="module")
def served(tiny):
    with pytest.MonkeyPatch.context() as patch, stand_in(tiny) as engine:
        patch.setattr("app.engines.vllm.engine._CHECK_SECONDS", 0.1)
        with gateway_client(model=str(tiny), vllm_url=engine.url, max_requests=1) as client:
            yield engine, client


@pytest.fixture
def pair(served):
    eventually(lambda: served[1].get("/readyz").status_code == 200)
    return served


def test_the_sdk_gets_what_chat_says_streamed_or_not(tiny_local):
    expected = chat(tiny_local, text_part("What?"), image_part(SMALL, "low"), max_tokens=12).json()
    responses, request = sdk(tiny_local).responses, {"model": "any", "input": ASKING, "max_output_tokens": 12}
    whole = responses.create(**request)
    with responses.stream(**request) as stream:
        seen = list(stream)
    deltas = "".join(event.delta for event in seen if event.type == "response.output_text.delta")
    assert whole.output_text == deltas == expected["choices"][0]["message"]["content"] != ""
    for response in (whole, seen[-1].response):
        assert (response.model, response.output_text) == ("tiny", deltas)
        assert (response.status, response.incomplete_details.reason) == ("incomplete", "max_output_tokens")
        assert response.usage.total_tokens == expected["usage"]["total_tokens"]


def test_the_sdks_stream_completes_and_its_output_can_be_sent_back(tiny_local):
    responses = sdk(tiny_local).responses
    said = responses.create(model="any", input="Hi", max_output_tokens=60).output_text
    stop = next(char for char in said[3:] if char.isascii() and char not in said[:3])
    with responses.stream(model="any", input="Hi", extra_body={"stop": stop}) as stream:
        final = stream.get_final_response()
    assert (final.status, final.output_text) == ("completed", said.partition(stop)[0])
    history = [{"role": "user", "content": "Hi"}, *final.output, {"role": "user", "content": "And?"}]
    later = responses.create(model="any", input=history, max_output_tokens=1)
    assert later.usage.input_tokens > final.usage.total_tokens


def test_the_wire_has_the_sdks_types(tiny_local):
    options = {"include": ["message.output_text.logprobs"], "top_logprobs": 2, "metadata": {"run": "7"}}
    whole = Response.model_validate(respond(tiny_local, store=True, **options).json(), strict=True)
    assert [len(entry.top_logprobs) for entry in whole.output[0].content[0].logprobs] == [2] * 4
    assert (whole.metadata, whole.store) == ({"run": "7"}, False)
    kinds = [event.type for event in streamed(respond(tiny_local, stream=True, **options))]
    assert [kind.removeprefix("response.") for kind in dict.fromkeys(kinds)] == [
        *("created", "in_progress", "output_item.added", "content_part.added", "output_text.delta"),
        *("output_text.done", "content_part.done", "output_item.done", "incomplete"),
    ]


def events_of(*chunks):
    async def source():
        for chunk in chunks:
            yield chunk

    async def run():
        fields = {"model": "any", "tools": [], "tool_choice": "auto", "parallel_tool_calls": True}
        return [json.loads(json.dumps(event)) async for event in Reply("1", fields).events(source())]

    return checked(asyncio.run(run()))


def test_the_sdk_puts_together_calls_that_come_in_pieces():
    def piece(index, id=None, **function):
        return Chunk(tool_calls=({"index": index, "id": id, "function": function},))

    seen = events_of(
        Chunk("On "),
        piece(0, "one", name="tap"),
        piece(0, arguments='{"corner": '),
        piece(1, "two", name="back", arguments="{}"),
        piece(0, arguments='"left"}'),
        Chunk("it.", finish_reason="tool_calls", usage=Usage(9, 8, 7)),
    )
    state = ResponseStreamState(input_tools=TOOLS, text_format=openai.omit)
    handled = [result for event in seen for result in state.handle_event(event)]
    final = handled[-1].response
    assert final.output_text == "On it."
    assert [(call.call_id, call.name, call.arguments) for call in final.output[1:]] == [
        ("one", "tap", '{"corner": "left"}'),
        ("two", "back", "{}"),
    ]
    assert final.output[1].parsed_arguments == {"corner": "left"}
    snapshots = {e.output_index: e.snapshot for e in handled if e.type.endswith(".delta")}
    assert snapshots == {0: "On it.", 1: '{"corner": "left"}', 2: "{}"}
    assert (final.usage.total_tokens, final.usage.input_tokens_details.cached_tokens) == (16, 8)


def test_an_empty_reply_is_an_empty_message():
    (message,) = events_of(Chunk(finish_reason="stop"))[-1].response.output
    assert message.content[0].text == ""


CALL = {"name": "tap", "arguments": '{"corner": "left"}'}
SHAPE = {"name": "corner", "schema": TAP["parameters"], "strict": True}
BACK = {"type": "function", "function": {"name": "back"}}
ALLOWED = {"type": "allowed_tools", "allowed_tools": {"mode": "required", "tools": [BACK]}}
SAME = {
    "a conversation": (
        {
            "instructions": "Act.",
            "input": [
                {"role": "user", "content": "Hi"},
                {"type": "reasoning", "id": "rs_1", "summary": []},
                {"type": "message", "role": "assistant", "content": [{"type": "refusal", "refusal": "No."}]},
                {"type": "function_call", "call_id": "one", **CALL},
                {"type": "function_call_output", "call_id": "one", "output": "Done"},
            ],
            "tools": TOOLS,
        },
        {
            "messages": [
                {"role": "system", "content": "Act."},
                {"role": "user", "content": "Hi"},
                {"role": "assistant", "content": "No."},
                {"role": "assistant", "tool_calls": [{"function": CALL}]},
                {"role": "tool", "content": "Done"},
            ],
            "tools": CHAT_TOOLS,
            "tool_choice": "auto",
            "parallel_tool_calls": True,
        },
    ),
    "a named tool": (
        {"tools": TOOLS, "tool_choice": {"type": "function", "name": "back"}, "parallel_tool_calls": False},
        {"tools": CHAT_TOOLS, "tool_choice": BACK, "parallel_tool_calls": False},
    ),
    "allowed tools": (
        {"tools": TOOLS, "tool_choice": {"type": "allowed_tools", "mode": "required", "tools": TOOLS[1:]}},
        {"tools": CHAT_TOOLS, "tool_choice": ALLOWED, "parallel_tool_calls": True},
    ),
    "a schema": (
        {"text": {"format": {"type": "json_schema", **SHAPE}}},
        {"response_format": {"type": "json_schema", "json_schema": SHAPE}},
    ),
    "any JSON": ({"text": {"format": {"type": "json_object"}}}, {"response_format": {"type": "json_object"}}),
    "sampling": ({"temperature": 0.5, "top_p": 0.9, "seed": 7},) * 2,
    "defaults": ({"previous_response_id": None, "background": False, "tools": [], "text": {}}, {}),
}


@pytest.mark.parametrize("case", SAME)
def test_vllm_is_sent_what_the_same_chat_request_sends(pair, case):
    (engine, client), (ours, chats) = pair, SAME[case]
    Response.model_validate(respond(client, **ours).raise_for_status().json(), strict=True)
    chat(client, text_part("Hi"), **chats).raise_for_status()
    assert engine.bodies[-2] == engine.bodies[-1]


def test_only_allowed_tools_reach_the_model(pair):
    engine, client = pair
    chat(client, text_part("Hi"), tools=CHAT_TOOLS, tool_choice=ALLOWED).raise_for_status()
    sent = engine.bodies[-1]
    assert sent["tool_choice"] == "required"
    assert "back" in json.dumps(sent) and TAP["description"] not in json.dumps(sent)
    refused = chat(client, text_part("Hi"), tools=CHAT_TOOLS[:1], tool_choice=ALLOWED)
    assert "`tools` does not have" in error_of(refused, 400)["message"]


@pytest.mark.parametrize("turn", [{"content": [{"type": "refusal", "refusal": "No."}]}, {"refusal": "No."}])
def test_chat_reads_a_refusal_as_text(pair, turn):
    engine, client = pair
    user = {"role": "user", "content": "Hi"}
    chat(client, messages=[user, {"role": "assistant", **turn}, user]).raise_for_status()
    assert engine.bodies[-1]["messages"][1] == {"role": "assistant", "content": [text_part("No.")]}


def test_a_tool_may_return_a_screenshot(tiny_local):
    result = {"type": "function_call_output", "call_id": "one", "output": [input_image(SMALL)]}
    assert respond(tiny_local, [result]).json()["usage"]["input_tokens"] > 576


def parts(*content):
    return {"input": [{"role": "user", "content": list(content)}]}


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"previous_response_id": "resp_1"}, "`previous_response_id` is not supported"),
        ({"conversation": {"id": "conv_1"}}, "`conversation` is not supported"),
        ({"background": True}, "`background` is not supported"),
        ({"tools": [{"type": "web_search"}]}, "`web_search` is not supported"),
        ({"tools": TOOLS, "tool_choice": {"type": "file_search"}}, "'file_search'"),
        ({"tools": TOOLS, "tool_choice": {"type": "function", "name": "swipe"}}, "`tool_choice`"),
        ({"input": [{"type": "item_reference", "id": "msg_1"}]}, "`store` is false"),
        ({"input": [{"type": "computer_call_output"}]}, "'computer_call_output'"),
        ({"input": []}, "input: "),
        ({"input": [{"type": "reasoning"}]}, "input: "),
        ({"input": [7]}, "input.0"),
        (parts({"type": "input_image", "file_id": "file_1"}), "`file_id` is not supported"),
        (parts({"type": "input_file"}), "'input_file'"),
        (parts({"type": "input_image", "image_url": "http://127.0.0.1/a.png"}), "--image-host"),
        (parts(*[input_image(SMALL)] * 65), "65 images"),
        ({"max_output_tokens": 0}, "max_output_tokens: "),
        ({"temperature": 9}, "temperature: "),
        ({"text": {"format": {"type": "json_object"}}}, "cannot honour `text.format`"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_honoured_is_refused_by_name(tiny_local, options, cause, stream):
    error = error_of(respond(tiny_local, stream=stream, **options), 400)
    assert cause in error["message"] and error["param"] != "messages"


def test_a_reply_that_breaks_off_ends_its_stream_with_an_error(pair):
    engine, client = pair
    engine.faults = ["dies"]
    *_, delta, last = streamed(respond(client, stream=True))
    assert (delta.delta, last.type, last.code) == ("Hi", "error", "engine_unavailable")
    eventually(lambda: client.get("/readyz").status_code == 200)
    engine.faults = ["dies"]
    with pytest.raises(openai.APIError, match="in the middle"):
        list(sdk(client).responses.create(model="any", input="Hi", stream=True))


def test_it_holds_a_place_in_the_queue_until_the_caller_hangs_up(pair):
    engine, client = pair
    engine.faults = ["never ends"]
    with httpx.stream("POST", client.base_url.join("/v1/responses"), json={"input": "Hi", "stream": True}):
        assert error_of(respond(client), 503)["code"] == "overloaded"
    assert engine.hung_up.wait(20)
    eventually(lambda: metric(client, "requests_in_flight") == 0)
    for code in (499, 503):
        assert metric(client, f'requests_total{{code="{code}",route="/v1/responses"}}') >= 1


def test_the_model_is_found_by_its_id(tiny_local):
    models = sdk(tiny_local).models
    assert Model.model_validate(models.retrieve("tiny").to_dict()) == models.list().data[0]
    assert error_of(tiny_local.get("/v1/models/org/other"), 404)["code"] == "model_not_found"


def test_the_route_is_described_without_dangling_references(tiny_local):
    described = json.dumps(tiny_local.get("/openapi.json").json()["paths"]["/v1/responses"])
    assert "function_call_output" in described and "$defs" not in described
