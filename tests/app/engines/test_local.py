from contextvars import Context
from types import SimpleNamespace

import pytest

from app.embedded import resolve_served
from app.engines.base import Sampling
from app.engines.local.model import LocalModel
from app.model import ServedModel
from screens.prompt.prompter import Picture, Prompter, Turn
from tests.support.http import chat, gateway_client
from tests.support.images import image_part, labels, read, text_part
from tests.support.reference import assert_matches_transformers
from vga_common.work import supervisor


@pytest.fixture(scope="module")
def exact_local(tiny):
    """In float32 on any hardware, since a tiny random model magnifies rounding."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("app.engines.hardware.fastest_dtype", lambda on: "float32")
        patch.setattr("app.engines.local.model.can_pack", lambda weight: False)
        with gateway_client(model=str(tiny)) as client:
            patch.undo()
            yield client


@pytest.mark.parametrize(
    ("detail", "size", "tolerance"), [("low", (1080, 1920), 1e-4), ("high", (336, 600), 1e-4)]
)
def test_logprobs_match_transformers(exact_local, tiny, detail, size, tolerance):
    assert_matches_transformers(exact_local, tiny, labels({"Cart": (40, 200)}, size), detail, tolerance)


def first_logprob(client, image, question):
    reply = chat(client, image_part(image, "low"), text_part(question), logprobs=True).json()
    return reply["choices"][0]["logprobs"]["content"][0]["logprob"], reply["usage"]["prompt_tokens_details"]


def test_the_prefix_cache_changes_nothing_and_never_serves_another_screen(exact_local):
    on, off = (labels({text: (40, 200)}) for text in ("Switch on", "Switch off"))
    fresh, _ = first_logprob(exact_local, on, "Is it on?")
    other, other_usage = first_logprob(exact_local, off, "Is it on?")
    first_logprob(exact_local, on, "Is it off?")
    again, usage = first_logprob(exact_local, on, "Is it on?")
    assert again == pytest.approx(fresh, abs=1e-4) != other
    assert other_usage["cached_tokens"] < 10 and usage["cached_tokens"] > 576


def said(client, **options):
    return chat(client, text_part("Hello"), **{"max_tokens": 40, **options}).json()["choices"][0]


def test_a_stop_string_ends_the_reply(embedded):
    count = {"messages": [{"role": "user", "content": "Continue: one, two, three,"}], "max_tokens": 12}
    whole = said(embedded, **count)["message"]["content"]
    stop = whole[8:13]
    cut = said(embedded, stop=stop, **count)
    assert (cut["message"]["content"], cut["finish_reason"]) == (whole[: whole.index(stop)], "stop")


def test_a_seed_repeats_a_sample(exact_local):
    first, again, other = (said(exact_local, temperature=1, seed=seed) for seed in (1, 1, 2))
    assert first == again != other


def test_penalties_reduce_repetition(exact_local):
    def distinct(**options):
        entries = said(exact_local, logprobs=True, max_tokens=150, **options)["logprobs"]["content"]
        return len({entry["token"] for entry in entries}) / len(entries)

    assert distinct(frequency_penalty=2) > distinct(frequency_penalty=-2)


def test_the_same_request_gets_the_same_reply_from_the_cache_despite_int8(embedded):
    parts = image_part(labels({"Balance 71.20": (40, 200)})), text_part("What is the balance?")
    first, again = (chat(embedded, *parts, logprobs=True).json() for _ in range(2))
    assert again["usage"]["prompt_tokens_details"]["cached_tokens"] > 64
    assert first["choices"] == again["choices"]


@pytest.mark.parametrize("checkpoint", ["tiny", "tiny_qwen"])
def test_a_reply_is_the_same_when_others_run_in_each_of_its_pauses(checkpoint, request):
    resolved = resolve_served(str(request.getfixturevalue(checkpoint)))
    served = ServedModel(resolved, Prompter(resolved.folder))
    model, pauses = LocalModel(served), []

    def reply(tenant, parts, tokens):
        chunks, sampling = [], Sampling(max_tokens=tokens, temperature=1, seed=tokens, logprobs=True)
        model.run(served.prompter.build([Turn("user", parts)], 4096), sampling, tenant, chunks.append)
        return [entry for chunk in chunks for entry in chunk.logprobs]

    def overtake(ahead):
        pauses.append(Context().run(reply, "other", ("Hello",), 1))

    parts = Picture(read({"Cart": (40, 100)}), single=True, with_text=False), "Go on"
    alone, context = reply("first", parts, 5), Context()
    context.run(supervisor.set, SimpleNamespace(checkpoint=overtake))
    assert context.run(reply, "second", parts, 5) == alone
    assert len(pauses) > 10
