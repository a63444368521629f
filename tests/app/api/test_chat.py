import openai
import pytest
from PIL import Image

from tests.support.http import chat, error_of, events
from tests.support.images import encode, image_part, labels, text_part

SMALL = labels({"Hello": (40, 200)})


def test_the_openai_client_gets_the_same_answer_streamed_or_not(gateway, example):
    create = openai.OpenAI(base_url=f"{gateway}/v1", api_key="none").chat.completions.create
    messages = [{"role": "user", "content": [text_part("What is the total? Be brief."), image_part(example)]}]
    whole = create(model="gpt-4o", messages=messages, max_tokens=16)
    chunks = list(
        create(
            model="x", messages=messages, max_tokens=16, stream=True, stream_options={"include_usage": True}
        )
    )
    assert "24.50" in whole.choices[0].message.content
    assert whole.model == "vga-small"
    assert (
        "".join(chunk.choices[0].delta.content for chunk in chunks[:-1]) == whole.choices[0].message.content
    )
    assert chunks[-2].choices[0].finish_reason == whole.choices[0].finish_reason
    assert chunks[-1].usage.total_tokens == whole.usage.total_tokens
    assert chunks[-1].usage.prompt_tokens_details.cached_tokens == whole.usage.prompt_tokens - 1


@pytest.mark.parametrize(
    ("detail", "tokens"), [("low", 576), ("high", 1968), ("original", 1968), ("other", 1968)]
)
def test_detail_selects_the_view(tiny_local, detail, tokens):
    assert chat(tiny_local, image_part(SMALL, detail)).json()["usage"]["prompt_tokens"] - tokens == 17


def test_what_agents_send_is_accepted(tiny_local):
    messages = [
        {"role": "system", "content": [text_part("Be an agent.")]},
        {"role": "user", "content": "One"},
        {"role": "assistant", "content": None},
        {"role": "user", "content": [image_part(SMALL, "low")]},
    ]
    extras = {"top_k": -1, "top_p": None, "stop": None, "thinking": {"type": "disabled"}, "tools": []}
    assert chat(tiny_local, messages=messages, **extras).json()["choices"][0]["finish_reason"] == "length"


ONE, TWO = image_part(SMALL, "low"), image_part(labels({}, (90, 160)), "low")
JPEG_CALLED_PNG = image_part(encode(Image.new("RGB", (90, 160)), "JPEG"), "low")
SYSTEM = {"role": "system", "content": [text_part("Act.")]}


def turns(*contents, role="user"):
    return [{"role": role, "content": content} for content in contents]


SHAPES = {
    "AppAgent": {"messages": turns([text_part("Task"), JPEG_CALLED_PNG, TWO]), "max_tokens": 3},
    "Mobile-Agent": {"messages": [SYSTEM, *turns([text_part("Task"), ONE])], "seed": 1234},
    "GUI-Owl": {"messages": [SYSTEM, *[*turns([ONE]), *turns("Tap", role="assistant")] * 4, *turns([TWO])]},
    "Midscene": {"messages": turns([text_part("a"), ONE, text_part("b")]), "enable_thinking": False},
    "droidrun": {"messages": (turns("a") + turns("b", role="assistant")) * 99 + turns("c"), "stream": True},
    "Open-AutoGLM": {"messages": turns([ONE, text_part("a")]), "stream": True, "frequency_penalty": 0.2},
    "UI-TARS": {
        "messages": turns("a", [ONE]) + turns("b", "c", role="assistant") + turns([TWO]),
        "seed": None,
    },
    "minitap": {"messages": [SYSTEM, SYSTEM, *turns("a", "b", [ONE])], "tools": [], "tool_choice": "auto"},
    "MAI-UI": {
        "messages": [SYSTEM, *turns([ONE], [TWO])],
        "top_k": -1,
        "repetition_penalty": 1.1,
        "top_p": 0,
    },
    "32 screenshots": {"messages": turns([TWO] * 32)},
}


@pytest.mark.parametrize("agent", SHAPES)
def test_each_agents_request_is_answered_with_text_and_never_null(tiny_local, agent):
    response = chat(tiny_local, **SHAPES[agent])
    assert response.status_code == 200, response.text
    if SHAPES[agent].get("stream"):
        assert all(isinstance(e["choices"][0]["delta"]["content"], str) for _, e in events(response)[:-1])
    else:
        assert isinstance(response.json()["choices"][0]["message"]["content"], str)
        assert response.json()["usage"]["completion_tokens"] > 0


def test_a_huge_max_tokens_is_clamped_to_what_fits(tiny_local):
    assert chat(tiny_local, text_part("a" * 4070), max_tokens=65535).json()["usage"]["total_tokens"] == 4096


def test_shrunk_and_dropped_screenshots_are_reported(tiny_local):
    parts = [image_part(labels({str(i): (40, 200)})) for i in range(5)]
    for stream in (False, True):
        assert chat(tiny_local, *parts, stream=stream).headers["X-VGA-Images"] == "shrunk=3, dropped=1"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"messages": []}, "messages"),
        ({"messages": [{"role": "user", "content": [{"type": "input_audio"}]}]}, "input_audio"),
        ({"messages": [{"role": "user", "content": [image_part(SMALL)] * 65}]}, "65 images"),
        ({"n": 2}, "n:"),
        ({"temperature": 9}, "temperature"),
        ({"tools": [{"type": "function", "function": {"name": "tap"}}]}, "`tools`"),
        ({"tool_choice": "required"}, "`tool_choice`"),
        ({"tool_choice": {"type": "allowed_tools", "allowed_tools": {"tools": []}}}, "allowed_tools.tools"),
        ({"ignore_eos": True}, "`ignore_eos`"),
        ({"response_format": {"type": "structural_tag"}}, "structural_tag"),
        ({"response_format": {"type": "json_object"}}, "`response_format`"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_honoured_is_refused_by_name(tiny_local, options, cause):
    assert cause in error_of(chat(tiny_local, text_part("Hi"), **options), 400)["message"]
