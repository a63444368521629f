"""VGA-7b's architecture and the chart's default, with random weights, on both engines.

`scripts/gpu-checks` runs it. Without a GPU the same code runs on tiny models.
"""

import math
import shutil
from contextlib import ExitStack

import pytest
import torch
from transformers import AutoModelForImageTextToText

from loadtest.benchmarks.training_inputs import LLAVA_7B, QWEN_8B, resize, resized_config
from loadtest.harness.servers import vllm
from loadtest.harness.tiny_qwen import VLLM_FLAGS
from tests.support.http import chat, gateway_client
from tests.support.images import image_part, text_part

pytestmark = pytest.mark.slow

ON_GPU = torch.cuda.is_available()
# By its tiny fixture: the full sizes, the published count of weights, and the tokens of a 1080x1920 screen.
MODELS = {
    "tiny": (LLAVA_7B, 7_566_747_648, {"low": 576, "high": 1968}),
    "tiny_qwen": (QWEN_8B, 8_767_123_696, {"low": 576, "high": 2040}),
}
each_model = pytest.mark.parametrize("small", MODELS, ids=["llava", "qwen"])


@each_model
def test_the_full_sizes_are_the_published_models(request, small):
    sizes, count, _ = MODELS[small]
    config = resized_config(request.getfixturevalue(small), sizes)
    with torch.device("meta"):
        assert AutoModelForImageTextToText.from_config(config).num_parameters() == count


@each_model
@pytest.mark.parametrize("engine", ["local", pytest.param("vllm", marks=pytest.mark.vllm)])
def test_it_answers_at_both_resolutions_and_caches_the_screen(request, tmp_path, example, small, engine):
    sizes, count, views = MODELS[small]
    with ExitStack() as stack:
        folder = shutil.copytree(request.getfixturevalue(small), tmp_path / "model")
        stack.callback(shutil.rmtree, folder)
        resize(folder, sizes if ON_GPU else {})
        where = {"model": str(folder)}
        if engine == "vllm":
            # vLLM draws weights of its own, since it does not read a LLaVA that transformers 5 saved.
            flags = ("--load-format", "dummy", *(() if ON_GPU else VLLM_FLAGS))
            where = {"vllm_url": stack.enter_context(vllm(folder, *flags))}
        client = stack.enter_context(gateway_client(**where))
        if ON_GPU and engine == "local":
            assert torch.cuda.memory_allocated() >= 2 * count
        for detail, tokens in views.items():
            for question in ("What?", "Where?"):
                parts = image_part(example, detail), text_part(question)
                response = chat(client, *parts, logprobs=True, max_tokens=32).raise_for_status()
                usage, (choice,) = response.json()["usage"], response.json()["choices"]
                assert tokens < usage["prompt_tokens"] < tokens + 40
                assert -math.inf < sum(entry["logprob"] for entry in choice["logprobs"]["content"]) < 0
                print(small, engine, detail, usage, f"{response.elapsed.total_seconds():.2f} s")
            assert usage["prompt_tokens_details"]["cached_tokens"] > 0.9 * tokens
