"""Qwen's other architectures, each as a tiny random model: against transformers, then on both engines."""

import json
import os
from contextlib import ExitStack

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from app.engines.vllm.launch import vllm_command
from loadtest.harness.servers import vllm
from loadtest.harness.tiny_qwen import VLLM_FLAGS, Reference, write_qwen
from model_store.formats.checkpoint import read_checkpoint
from screens.image import MAX_SIDE
from screens.prompt.prompter import Picture, Prompter, Turn
from screens.prompt.views import View
from tests.support.http import chat, gateway_client
from tests.support.images import blank, image_part, labels, text_part
from tests.support.reference import assert_near
from tests.support.tools import TAP, calls_of

FAMILIES = {
    "qwen3_vl_moe": "qwen3-vl",
    "qwen3_5": "qwen3.5",
    "qwen3_5_moe": "qwen3.5",
    "qwen2_5_vl": "qwen2.5-vl",
}
# Each start of vLLM takes a minute, so by default only the architecture that differs most is run on it.
ON_VLLM = FAMILIES if os.environ.get("TEST_EVERY_FAMILY") else ["qwen3_5"]
CART = labels({"Cart": (40, 200)}, (224, 448))  # No family resizes it.

side = st.integers(1, 3000) | st.integers(1, MAX_SIDE)


class Tiny:
    def __init__(self, folder, kind):
        self.kind, self.folder = kind, write_qwen(folder, kind)
        self.prompter, self.reference = Prompter(folder), Reference(folder)


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    return {kind: Tiny(tmp_path_factory.mktemp(kind), kind) for kind in FAMILIES}


@pytest.fixture(scope="module", params=FAMILIES)
def model(request, models):
    return models[request.param]


@pytest.fixture(
    scope="module",
    params=[
        *((kind, "local") for kind in FAMILIES),
        *(pytest.param((kind, "vllm"), marks=pytest.mark.vllm) for kind in ON_VLLM),
    ],
    ids="-".join,
)
def served(request, models):
    """The model, its gateway, and how far a log-probability may be from transformers'."""
    kind, engine = request.param
    model, tolerance = models[kind], 1e-3
    with ExitStack() as stack:
        if engine == "vllm":
            flags = (*VLLM_FLAGS, "--skip-mm-profiling")
            if kind.startswith("qwen3_5"):  # The CPU build runs its recurrent layers only in bfloat16.
                flags, tolerance = (*flags, "--dtype", "bfloat16"), 0.15
            where = {"vllm_url": stack.enter_context(vllm(model.folder, *flags))}
        else:
            where = {"model": str(model.folder)}
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("app.engines.hardware.fastest_dtype", lambda on: "float32")
            client = stack.enter_context(gateway_client(**where))
        client.engine = engine
        yield model, client, tolerance


def top_five(reply):
    steps = reply["choices"][0]["logprobs"]["content"]
    return [entry["logprob"] for step in steps for entry in step["top_logprobs"]]


@settings(max_examples=150)
@given(size=st.tuples(side, side))
@example(size=(161, 184))
@example(size=(1, MAX_SIDE))
def test_token_counts_equal_the_processors_for_any_size(model, size):
    def counted(size):
        return model.reference.images.get_number_of_image_patches(size[1], size[0], {}) // 4

    single, whole = (View(blank(size).shot, model.prompter.family, single) for single in (True, False))
    assert (single.tokens, whole.tokens) == (counted(single.size), counted(whole.size))
    assert single.tokens <= min(576, whole.tokens)
    if max(size) / min(size) < 100:
        assert whole.tokens == counted(size)


@pytest.mark.parametrize("options", [{}, {"enable_thinking": False}])
def test_token_ids_equal_those_of_transformers_with_the_text_left_first(model, options):
    turns = [Turn("user", ("Hi",)), Turn("assistant", ("Hello",))]
    turns += [Turn("user", ("Now:", Picture(blank((330, 600)), False, False)))]
    ours = model.prompter.build(turns, 4096, options=options)
    messages = [{"role": turn.role, "content": [text_part(turn.parts[0])]} for turn in turns]
    messages[-1]["content"].append({"type": "image"})
    pixels = model.reference.images([ours.views[0].image()])
    assert ours.token_ids == model.reference.token_ids(messages, pixels, **options)
    assert ours.thinks == (model.kind == "qwen3_vl_moe" or (model.kind != "qwen2_5_vl" and not options))


def test_the_store_takes_it_and_vllm_gets_its_tool_parser(model):
    assert read_checkpoint(model.folder).family == FAMILIES[model.kind]
    command = vllm_command(str(model.folder), True, [])
    wanted = "qwen3_xml" if model.kind.startswith("qwen3_5") else "hermes"
    assert command[command.index("--tool-call-parser") + 1] == wanted


@pytest.mark.parametrize("thinking", [True, False])
def test_the_answers_logprobs_match_transformers(served, thinking, monkeypatch):
    model, client, tolerance = served
    monkeypatch.setattr("app.engines.thinking.MAX_THINKING_TOKENS", 6)
    switch = {"enable_thinking": thinking}
    options = {"logprobs": True, "top_logprobs": 5, "max_tokens": 8, "chat_template_kwargs": switch}
    for question in ("Where is the cart?", "What is in it?"):  # The second may come from the cache.
        reply = chat(client, image_part(CART, "high"), text_part(question), **options).json()
        # A random model's thought may be bytes that make no text, so its tokens are counted.
        thinks = reply["usage"]["completion_tokens_details"]["reasoning_tokens"] > 0
        assert thinks == (model.kind == "qwen3_vl_moe" or (thinking and model.kind != "qwen2_5_vl"))
        thought = reply["choices"][0]["message"].get("reasoning", "")
        opening = f"{thought.rstrip()}\n</think>\n\n" if thinks else ""
        length, expected = model.reference.greedy(CART, question, 2, opening=opening, **switch)
        assert reply["usage"]["prompt_tokens"] == length - model.prompter.template.count(opening)
        # After a close call, the two may go on from different tokens.
        count = 10 if expected[0] - expected[1] > tolerance else 5
        assert_near(top_five(reply)[:count], expected[:count], tolerance)


def test_tools_and_schemas_bind_the_answer_and_not_the_thought(served, monkeypatch):
    model, client, _ = served
    if client.engine == "local":
        pytest.skip("They need vLLM.")
    monkeypatch.setattr("app.engines.thinking.THINKING_SHARE", 0.02)
    # A grammar allows any amount of white space, which a random model would fill.
    options = {"max_tokens": 400, "frequency_penalty": 2}
    tools = {"tools": [{"type": "function", "function": TAP}], "parallel_tool_calls": False}
    reply = chat(client, text_part("Hi"), **tools, tool_choice="required", **options).json()
    ((name, arguments),) = calls_of(reply)
    assert name == "tap" and arguments["corner"].strip() in ("left", "right")
    shape = {"type": "json_schema", "json_schema": {"schema": {"enum": ["left", "right"]}}}
    message = chat(client, text_part("Hi"), response_format=shape, **options).json()["choices"][0]["message"]
    assert json.loads(message["content"]) in ("left", "right")
    assert ("reasoning" in message) == (model.kind != "qwen2_5_vl")
