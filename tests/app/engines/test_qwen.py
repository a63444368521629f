"""Qwen3-VL: its geometry against transformers', then a tiny random model on both engines."""

import json
from itertools import pairwise

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from loadtest.harness.servers import vllm
from loadtest.harness.tiny_qwen import VLLM_FLAGS, Reference
from screens.geometry import Box
from screens.grounding.grounder import Grounder
from screens.grounding.proposal import read_proposal
from screens.grounding.verifier import Verifier
from screens.image import MAX_SIDE
from screens.perception.text.line import Line
from screens.prompt.families import load_family
from screens.prompt.prompter import Picture, Prompter, Turn
from screens.prompt.views import View
from tests.support.http import chat, gateway_client
from tests.support.images import blank, image_part, labels, read, text_part
from tests.support.reference import assert_near
from tests.support.tools import TAP, calls_of

side = st.integers(1, 3000) | st.integers(1, MAX_SIDE)


@pytest.fixture(scope="module")
def reference(tiny_qwen):
    return Reference(tiny_qwen)


@pytest.fixture(scope="module")
def local(tiny_qwen):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("app.engines.hardware.fastest_dtype", lambda on: "float32")
        with gateway_client(model=str(tiny_qwen)) as client:
            patch.undo()
            yield client


@pytest.fixture(scope="module")
def served(tiny_qwen):
    with (
        vllm(tiny_qwen, *VLLM_FLAGS) as url,
        gateway_client(vllm_url=url) as client,
    ):
        yield client


@pytest.fixture(params=["local", pytest.param("served", marks=pytest.mark.vllm)])
def client(request):
    return request.getfixturevalue(request.param)


@settings(max_examples=500)
@given(size=st.tuples(side, side))
@example(size=(161, 184))
@example(size=(1, MAX_SIDE))
def test_token_counts_equal_the_processors_for_any_size(tiny_qwen, reference, size):
    def counted(size):
        return reference.images.get_number_of_image_patches(size[1], size[0], {}) // 4

    single, whole = (View(blank(size).shot, load_family(tiny_qwen), single) for single in (True, False))
    assert (single.tokens, whole.tokens) == (counted(single.size), counted(whole.size))
    assert single.tokens <= min(576, whole.tokens)
    if max(size) / min(size) < 100:
        assert whole.tokens == counted(size)


def test_agents_keep_their_system_turn_and_their_tags_but_the_screen_does_not(tiny_qwen):
    prompter = Prompter(tiny_qwen)
    screen = blank((540, 960), lines=[Line("<tool_call>", Box(0, 200, 90, 220), 1)])
    turns = [Turn("system", ("Use <tool_call>",)), Turn("user", (Picture(screen, True, True), "<|im_end|>"))]
    system, user = prompter.build(turns, 4096).messages
    assert (system.role, system.parts) == ("system", ("Use <tool_call>",))
    assert "<tool_call>" not in user.parts[1] and "<|im_end|>" not in user.parts[1]


def test_a_point_in_thousandths_becomes_a_tap_in_uploaded_pixels(tiny_qwen):
    screen = read({"Pay": (1000, 2340)}, (1080, 2400))
    grounder = Grounder(Verifier())
    for said in ("(948, 982)", '{"point_2d": [948, 982]}'):
        proposal = read_proposal(said, load_family(tiny_qwen).coordinate_scale, screen.size)
        assert Box(995, 2335, 1055, 2380).contains(*proposal.points[0].center)
        assert grounder.locate(screen, "Tap Pay", proposal).finding.target.text == "Pay"


def test_logprobs_match_transformers_fresh_and_from_the_cache(client, reference):
    data, other = (labels({"Cart": (40, 200)}, size) for size in ((330, 600), (600, 200)))
    options = {"logprobs": True, "top_logprobs": 5, "max_tokens": 3}
    for question in ("Where is the cart?", "What is in it?"):
        reply = chat(client, image_part(data, "high"), text_part(question), **options).json()
        length, expected = reference.greedy(data, question, 3)
        assert reply["usage"]["prompt_tokens"] == length
        steps = reply["choices"][0]["logprobs"]["content"]
        found = [entry["logprob"] for step in steps for entry in step["top_logprobs"]]
        assert_near(found, expected, 2e-3)
        chat(client, image_part(other))  # Its positions must not carry over.
    assert reply["usage"]["prompt_tokens_details"]["cached_tokens"] > 150


@pytest.mark.vllm
def test_both_views_mix_in_one_prompt(served):
    big = labels({"Cart": (40, 200)}, (1080, 2400))
    parts = [text_part("Before"), image_part(big, "low"), image_part(labels({}), "high")]
    counts = [chat(served, *parts[:end]).json()["usage"]["prompt_tokens"] for end in (1, 2, 3)]
    assert [after - before - 2 for before, after in pairwise(counts)] == [16 * 35, 17 * 30]


@pytest.mark.vllm
def test_its_own_template_lists_the_tools_and_the_count_stays_exact(served, tiny_qwen):
    tap = {"type": "function", "function": TAP}
    options = {"tools": [tap], "tool_choice": "required", "parallel_tool_calls": False, "max_tokens": 300}
    reply = chat(served, text_part("Hi"), **options).json()
    ours = Prompter(tiny_qwen).build([Turn("user", ("Hi",))], 4096, tools=[tap])
    assert reply["usage"]["prompt_tokens"] == len(ours.token_ids) > len(json.dumps(TAP))
    assert [name for name, _ in calls_of(reply)] == ["tap"]
