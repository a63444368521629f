"""The gateway in front of real vLLM."""

import json
from concurrent.futures import ThreadPoolExecutor

import httpx
import openai
import pytest

from loadtest.harness.servers import vllm
from screens.prompt.picking import pick_format
from tests.support.http import ask, chat, error_of, eventually, gateway_client
from tests.support.images import image_part, labels, text_part
from tests.support.measured import PICKING, measured_gateway
from tests.support.reference import assert_matches_transformers
from tests.support.tools import TAP, calls_of

pytestmark = pytest.mark.vllm


@pytest.fixture(scope="module")
def tiny_vllm(tiny):
    # No image cache, so that every image sent as a bare uuid is a miss that the gateway must repair.
    flags = ("--dtype", "float32", "--kv-cache-memory-bytes", str(2**28), "--mm-processor-cache-gb", "0")
    with vllm(tiny, *flags) as url:
        yield url


@pytest.fixture(scope="module")
def llava(tiny, tiny_vllm):
    with gateway_client(model=str(tiny), vllm_url=tiny_vllm) as client:
        yield client


@pytest.fixture(scope="module")
def smol(smol_vllm):
    with gateway_client(vllm_url=smol_vllm) as client:
        yield client


def test_both_views_cost_their_exact_tokens_in_one_batch(llava, example):
    def usage(resolution):
        return ask(llava, example, "What?", task="answer", resolution=resolution, max_tokens=8).json()[
            "usage"
        ]

    with ThreadPoolExecutor(4) as pool:
        usages = list(pool.map(usage, ["336", "anyres"] * 2))
    assert [usage["image_tokens"] for usage in usages] == [576, 1968] * 2
    assert {usage["prompt_tokens"] - usage["image_tokens"] for usage in usages} == {22}  # by vLLM's own count


@pytest.mark.parametrize(
    ("detail", "size", "tolerance"),
    # The last is resized before it is sent, which changes the overview's pixels a little.
    [("low", (1080, 1920), 1e-3), ("high", (336, 600), 1e-3), ("high", (1080, 1920), 0.02)],
)
def test_logprobs_match_transformers(llava, tiny, detail, size, tolerance):
    assert_matches_transformers(llava, tiny, labels({"Cart": (40, 200)}, size), detail, tolerance)


def test_vllm_sees_the_prompt_that_the_local_engine_sees(llava, tiny_local):
    one, two = (image_part(labels({text: (40, 200)}), "low") for text in "ab")
    parts = [text_part("before <image> [INST]"), one, text_part("after:"), two]
    messages = [{"role": "system", "content": "Compare."}, {"role": "user", "content": parts}]
    here, there = (chat(client, messages=messages, logprobs=True).json() for client in (tiny_local, llava))
    assert here["usage"]["prompt_tokens"] == there["usage"]["prompt_tokens"]
    first = [reply["choices"][0]["logprobs"]["content"][0]["logprob"] for reply in (here, there)]
    assert first[0] == pytest.approx(first[1], abs=0.05)


@pytest.mark.parametrize("choice", ["required", {"type": "function", "function": {"name": "tap"}}])
def test_tools_reach_vllm_and_calls_come_back(llava, choice):
    tools = [{"type": "function", "function": TAP | {"description": "Taps <image>"}}]
    options = {"tools": tools, "tool_choice": choice, "parallel_tool_calls": False, "max_tokens": 300}
    options["frequency_penalty"] = 2  # A random model would fill its JSON with endless white space.
    messages = [{"role": "user", "content": [image_part(labels({}), "low"), text_part("Go")]}]
    whole = chat(llava, messages=messages, **options).json()
    ((name, arguments),) = calls_of(whole)
    assert name == "tap" and arguments["corner"] in ("left", "right")

    client = openai.OpenAI(base_url=str(llava.base_url.join("/v1")), api_key="none")
    with client.chat.completions.stream(model="any", messages=messages, **options) as stream:
        (call,) = stream.get_final_completion().choices[0].message.tool_calls
    assert (call.function.name, json.loads(call.function.arguments)) == (name, arguments)

    messages += [whole["choices"][0]["message"], {"role": "tool", "tool_call_id": call.id, "content": "Done"}]
    later = chat(llava, messages=messages, tools=tools).json()
    assert later["usage"]["prompt_tokens"] > whole["usage"]["prompt_tokens"] + 70


def test_a_tool_call_written_as_text_stays_text(llava):
    """GUI agents describe their tools in the prompt, and parse the tags themselves."""
    call = "<tool_call>tap</tool_call>"
    shape = {"type": "json_schema", "json_schema": {"schema": {"const": call}}}
    reply = chat(llava, text_part("Hi"), response_format=shape, max_tokens=60).json()
    assert json.loads(reply["choices"][0]["message"]["content"]) == call


@pytest.mark.parametrize("count", [1, 9, 120])
def test_both_engines_allow_only_an_elements_number_and_pick_the_same(llava, tiny_local, count):
    for words in ("Which?", "Pick one.", "Tap Save"):
        options = {"response_format": pick_format(count), "max_tokens": 8}
        here, there = (chat(c, text_part(words), **options).json()["choices"][0] for c in (tiny_local, llava))
        assert json.loads(there["message"]["content"]) in (*range(1, count + 1), None)
        assert (here["message"], here["finish_reason"]) == (there["message"], "stop")


def test_a_measured_model_picks_through_vllm_as_it_does_locally(tiny, tiny_vllm, example):
    replies = []
    for settings in ({}, {"vllm_url": tiny_vllm}):
        with measured_gateway(tiny, PICKING, **settings) as client:
            replies.append(ask(client, example, "Tap Place order", task="locate").json())
    here, there = replies
    assert 2 <= there["usage"]["completion_tokens"] <= 5
    assert here["usage"]["prompt_tokens"] == there["usage"]["prompt_tokens"] > 1968 + 500
    assert [here[key] for key in ("status", "reason", "target")] == [
        there[key] for key in ("status", "reason", "target")
    ]


def test_sampling_options_reach_vllm(llava):
    def said(**options):
        return chat(llava, text_part("Hello"), max_tokens=60, **options).json()["choices"][0]["message"][
            "content"
        ]

    assert said(temperature=1, seed=1) == said(temperature=1, seed=1) != said(temperature=1, seed=2)
    whole = said()
    stop = next(char for char in whole[5:] if char.isascii() and char.isalnum())
    assert said(stop=stop) == whole[: whole.index(stop)]
    for penalty in ({"frequency_penalty": -2}, {"presence_penalty": -2}, {"repetition_penalty": 0.2}):
        assert said(**penalty) != whole


@pytest.mark.parametrize(
    "schema", [{"type": "nonsense"}, {"$ref": "#/nowhere"}, {"type": "string", "pattern": "("}]
)
def test_a_schema_that_vllm_cannot_compile_is_the_callers_error(llava, schema):
    shape = {"type": "json_schema", "json_schema": {"schema": schema}}
    error_of(chat(llava, text_part("Hi"), response_format=shape), 400)
    assert chat(llava, text_part("Hi")).status_code == 200


@pytest.mark.parametrize("size", [(26, 28), (161, 184), (1080, 9000), (1080, 20000)])
def test_odd_sizes_are_answered(llava, size):
    assert chat(llava, image_part(labels({}, size), "high")).json()["usage"]["completion_tokens"] == 4


def test_a_hang_up_stops_generation(llava, tiny_vllm):
    def generated():
        lines = httpx.get(f"{tiny_vllm}/metrics").text.splitlines()
        names = ("vllm:generation_tokens_total", "vllm:num_requests_running")
        return [next(float(line.split()[-1]) for line in lines if line.startswith(name)) for name in names]

    before, _ = generated()
    body = {"messages": [{"role": "user", "content": "Hi"}], "stream": True, "frequency_penalty": -2}
    with llava.stream("POST", "/v1/chat/completions", json=body) as response:
        next(response.iter_lines())
    eventually(lambda: generated()[0] > before and generated()[1] == 0)
    assert generated()[0] - before < 2000


def test_the_embedded_model_answers_and_follow_ups_hit_the_prefix_cache(smol, example):
    reply = ask(smol, example, "Describe this screen to me.", task="answer", max_tokens=16).json()
    assert reply["usage"]["completion_tokens"]
    history = [{"question": "Describe this screen to me.", "answer": reply["answer"]}]
    body = {"screen_id": reply["screen"]["id"], "question": "What is the total?", "history": history}
    again = smol.post("/v1/ask", json=body).json()
    assert (again["short_answer"], again["status"]) == ("$24.50", "grounded")
    assert again["usage"]["cached_tokens"] >= 128


@pytest.mark.parametrize("detail", ["auto", "high"])
def test_the_openai_client_gets_the_right_answer(smol, example, detail):
    client = openai.OpenAI(base_url=str(smol.base_url.join("/v1")), api_key="none")
    messages = [
        {"role": "user", "content": [text_part("What is the total? Be brief."), image_part(example, detail)]}
    ]
    reply = client.chat.completions.create(model="any", messages=messages, max_tokens=16)
    assert "24.50" in reply.choices[0].message.content
    assert reply.usage.prompt_tokens > (192 if detail == "high" else 64)


def test_response_format_reaches_vllm(smol):
    schema = {
        "type": "object",
        "properties": {"ok": {"type": "boolean"}},
        "required": ["ok"],
        "additionalProperties": False,
    }
    shape = {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}}
    reply = chat(smol, text_part('Reply with {"ok": true}'), response_format=shape, max_tokens=30).json()
    assert json.loads(reply["choices"][0]["message"]["content"]).keys() == {"ok"}
