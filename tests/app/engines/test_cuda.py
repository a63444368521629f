"""The local engine with VGA-7b's architecture and random weights. `scripts/gpu-checks` runs it."""

import asyncio

import pytest

from app.engines.base import Sampling, joined
from app.serving.assembly import assemble
from app.serving.pipeline import Attachment
from app.serving.screen_cache import Upload
from app.serving.workers import Workers
from app.settings import Settings
from tests.support.tiny import PINPOINTS, tiny_processor


@pytest.mark.slow
def test_a_7b_answers_in_both_modes_on_cuda(tmp_path, example):
    import torch
    from transformers import AutoModelForImageTextToText, LlavaNextConfig, MistralConfig

    if not torch.cuda.is_available():
        pytest.skip("needs a GPU")
    processor = tiny_processor()
    config = LlavaNextConfig(  # The defaults are CLIP ViT-L/14 at 336px and Mistral 7B.
        text_config=MistralConfig(sliding_window=None),
        image_token_index=processor.tokenizer.convert_tokens_to_ids("<image>"),
        image_grid_pinpoints=PINPOINTS,
    )
    with torch.device("cuda"):
        AutoModelForImageTextToText.from_config(config, dtype=torch.bfloat16).save_pretrained(tmp_path)
    processor.save_pretrained(tmp_path)
    pipeline = assemble(Settings(model=str(tmp_path)), Workers(64), preload=True)

    async def run():
        async with pipeline.engine.running():
            for tenant in ("warm-up", "timed"):
                for resolution, tokens in (("336", 576), ("anyres", 1968)):
                    sent = [("user", [Attachment(Upload(example), resolution), "What?"])]
                    trace, sampling = pipeline.begin(tenant), Sampling(max_tokens=32)
                    prompt = await pipeline.prompt(
                        trace, await pipeline.decode(trace, sent.copy, "answer"), sampling
                    )
                    usage = joined(
                        [chunk async for chunk in pipeline.generate(trace, prompt, sampling)]
                    ).usage
                    assert usage.prompt_tokens == tokens + 22
                    print(tenant, resolution, usage, trace.timings_ms())

    asyncio.run(run())
    print(f"peak memory {torch.cuda.max_memory_allocated() / 2**30:.1f} GiB")
