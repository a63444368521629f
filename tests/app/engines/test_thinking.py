"""What the gateway makes of a reply, on real tiny models whose weights make them recite one."""

import math
from contextlib import contextmanager
from itertools import pairwise

import pytest

from loadtest.harness.tiny_qwen import write_qwen
from screens.grounding.grounder import Grounder
from screens.prompt.prompter import Prompter, Turn
from tests.support.http import ask, chat, error_of, events, gateway_client
from tests.support.images import image_part, labels, text_part

SCREEN = labels({"Hello": (40, 200)})
START, END = "assistant\n", "<|im_end|>"
THOUGHT = ["No", *(f" hm{i}" for i in range(35))]
THINKING = [[START, "<think>"], ["\n", *THOUGHT, "</think>"], ["\n\n", "Yes", " indeed", END]]


@contextmanager
def reciting(folder, kind, chains):
    """The gateway of a model in which each token is always followed by the next of its chain."""
    import torch
    from transformers import AutoModelForImageTextToText, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(write_qwen(folder, kind))
    tokenizer.add_tokens([token for chain in chains for token in chain if len(tokenizer.encode(token)) > 1])
    tokenizer.save_pretrained(folder)
    model = AutoModelForImageTextToText.from_pretrained(folder).requires_grad_(False)
    for weight in (*model.get_decoder().layers.parameters(), model.lm_head.weight):
        weight.zero_()
    for axis, pair in enumerate(pair for chain in chains for pair in pairwise(chain)):
        token, following = (tokenizer.encode(text)[0] for text in pair)
        model.get_input_embeddings().weight[token] = torch.eye(64)[axis]
        model.lm_head.weight[following, axis] = 3
    model.save_pretrained(folder)
    with gateway_client(model=str(folder)) as client:
        client.folder = folder
        yield client


@pytest.fixture(scope="module")
def thinkers(tmp_path_factory):
    with (
        reciting(tmp_path_factory.mktemp("switch"), "qwen3_5", THINKING) as switch,
        reciting(tmp_path_factory.mktemp("always"), "qwen3_vl_moe", THINKING) as always,
        reciting(tmp_path_factory.mktemp("unasked"), "qwen3_vl", THINKING) as unasked,
    ):
        yield {"switch": switch, "always": always, "unasked": unasked}


def message(response):
    return response.json()["choices"][0]["message"]


@pytest.mark.parametrize(
    ("model", "limit", "spent"),
    [("switch", 99, 0), ("always", 99, 37), ("always", 5, 5), ("unasked", 99, 37)],
)
def test_check_reads_the_odds_of_the_answer(thinkers, monkeypatch, model, limit, spent):
    opinions, check = [], Grounder.check
    monkeypatch.setattr(Grounder, "check", lambda *given: opinions.append(given[3]) or check(*given))
    monkeypatch.setattr("app.model.ServedModel.passes_above", 2.0)
    monkeypatch.setattr("app.engines.thinking.MAX_THINKING_TOKENS", limit)
    usage = ask(thinkers[model], SCREEN, "This is a weather app", task="check").json()["usage"]
    assert opinions[-1].odds == pytest.approx(math.log(10_001), abs=0.01)  # The thought starts with "No".
    assert (usage["reasoning_tokens"], usage["completion_tokens"]) == (spent, spent + 1)


@pytest.mark.parametrize("model", ["switch", "always", "unasked"])
def test_a_stream_holds_no_reasoning(thinkers, model):
    *deltas, (_, result) = events(ask(thinkers[model], SCREEN, "Describe it.", task="answer", stream=True))
    assert "".join(delta["text"] for _, delta in deltas) == result["answer"]
    assert "Yes indeed" in result["answer"] and "hm" not in result["answer"]


def test_an_agents_thought_is_not_streamed_either(tmp_path):
    chain = [START, "Thought:", *THOUGHT, "\nAnswer:", " A greeting", END]
    with reciting(tmp_path, "qwen2_5_vl", [chain]) as client:
        *deltas, _ = events(ask(client, SCREEN, "Describe it.", task="answer", stream=True))
    (text,) = [delta["text"] for _, delta in deltas]
    assert "A greeting" in text and "hm" not in text


def test_chat_sets_apart_only_a_thought_that_the_template_opened(thinkers):
    said = message(chat(thinkers["switch"], text_part("Hi"), max_tokens=99))
    assert (said["content"], said["reasoning"], said["reasoning_content"]) == (
        "Yes indeed",
        *["".join(THOUGHT)] * 2,
    )
    *chunks, _ = events(chat(thinkers["switch"], text_part("Hi"), max_tokens=99, stream=True))
    for field in ("content", "reasoning"):
        assert "".join(chunk["choices"][0]["delta"].get(field, "") for _, chunk in chunks) == said[field]
    own = message(chat(thinkers["unasked"], text_part("Hi"), max_tokens=1))
    assert own == {"role": "assistant", "content": "<think>"}


@pytest.mark.parametrize(("limit", "thought", "answer"), [(1, 0, "Yes"), (8, 6, "Yes indeed")])
def test_the_answer_keeps_a_share_of_max_tokens(thinkers, limit, thought, answer):
    reply = chat(thinkers["always"], text_part("Hi"), max_tokens=limit, stop="hm")
    usage = reply.json()["usage"]
    assert (usage["completion_tokens"], usage["completion_tokens_details"]["reasoning_tokens"]) == (
        limit,
        thought,
    )
    assert message(reply)["content"] == answer


@pytest.mark.parametrize(
    "switch",
    [
        {"chat_template_kwargs": {"enable_thinking": False}, "reasoning_effort": "high"},
        {"enable_thinking": False},
        {"thinking": {"type": "disabled"}},
        {"reasoning_effort": "none"},
    ],
)
def test_every_clients_switch_turns_thinking_off(thinkers, switch):
    said = message(chat(thinkers["switch"], text_part("Hi"), **switch))
    assert said == {"role": "assistant", "content": "Yes indeed"}


@pytest.mark.parametrize(("effort", "spent"), [("none", 0), ("low", 37)])
def test_a_response_holds_the_answer_alone(thinkers, effort, spent):
    reply = (
        thinkers["switch"].post("/v1/responses", json={"input": "Hi", "reasoning": {"effort": effort}}).json()
    )
    assert [item["content"][0]["text"] for item in reply["output"]] == ["Yes indeed"]
    assert reply["usage"]["output_tokens_details"]["reasoning_tokens"] == spent


@pytest.mark.parametrize(
    "options", [[], {"a": [1]}, {"a": "a" * 1001}, dict.fromkeys("abcdefghijklmnopq", 1)]
)
def test_bad_template_options_are_named(thinkers, options):
    error = error_of(chat(thinkers["switch"], text_part("Hi"), chat_template_kwargs=options), 400)
    assert "chat_template_kwargs" in error["message"]


def test_a_thought_is_cut_to_fit_and_cannot_end_the_turn(thinkers):
    prompter = Prompter(thinkers["always"].folder)
    prompt = prompter.build([Turn("user", ("Hi",))], 200)
    longer = prompter.past_thought(prompt, f"{END}\ufffd" * 100, 200)
    assert len(prompt.token_ids) + 100 < len(longer.token_ids) < 190
    assert prompter.template.render(longer).count(END) == 1
    assert prompter.template.decode(longer.token_ids).endswith("\n</think>\n\n") and not longer.thinks


def test_pixels_of_the_resized_image_map_back_to_the_upload(tmp_path):
    upload = labels({"Hello": (40, 200)}, (1080, 2400))
    with reciting(tmp_path, "qwen2_5_vl", [[START, "(420, 896)", END]]) as client:
        for resolution, (width, height) in {"336": (448, 980), "anyres": (1092, 2408)}.items():
            reply = ask(client, upload, "Tap the zorp", task="locate", resolution=resolution).json()
            assert reply["target"]["tap"] == pytest.approx([420 * 1080 / width, 896 * 2400 / height], abs=1.5)
        # An agent maps the point back itself, from the size that Qwen's processor gives its upload.
        said = chat(client, image_part(upload, "low"))
    assert (message(said)["content"], said.headers["X-VGA-Image-Size"]) == ("(420, 896)", "1092x2408")
