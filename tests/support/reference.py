"""What plain transformers makes of a screenshot and a question, with none of our code."""

import io

import numpy as np
from PIL import Image

from tests.support.http import chat
from tests.support.images import image_part, text_part

QUESTION = "Where is the cart?"


def transformers_logprobs(folder, data, single):
    """The prompt's length, and the five likeliest first tokens' log-probabilities."""
    import torch
    from transformers import AutoProcessor, LlavaNextForConditionalGeneration

    processor = AutoProcessor.from_pretrained(folder)
    model = LlavaNextForConditionalGeneration.from_pretrained(folder)
    turn = {"role": "user", "content": [{"type": "image"}, text_part(QUESTION)]}
    text = processor.apply_chat_template([turn], add_generation_prompt=True)
    inputs = processor(images=Image.open(io.BytesIO(data)).convert("RGB"), text=text, return_tensors="pt")
    if single:  # LLaVA 1.5 is exactly the overview alone, so run the same weights as that model.
        from transformers import LlavaConfig, LlavaForConditionalGeneration

        config = model.config
        plain = LlavaForConditionalGeneration(
            LlavaConfig(
                vision_config=config.vision_config,
                text_config=config.text_config,
                image_token_index=config.image_token_index,
            )
        )
        assert not plain.load_state_dict(model.state_dict(), strict=False).missing_keys
        ids = processor.tokenizer(text.replace("<image>", "<image>" * 576), return_tensors="pt").input_ids
        model, inputs = plain.eval(), {"input_ids": ids, "pixel_values": inputs["pixel_values"][:, 0]}
    with torch.inference_mode():
        logprobs = model(**inputs).logits[0, -1].log_softmax(-1)
    return inputs["input_ids"].shape[1], logprobs.topk(5).values.tolist()


def assert_near(found, expected, tolerance):
    """`pytest -rP` shows the figure, which the server's reference lists."""
    gap = np.abs(np.subtract(found, expected)).max()
    print(f"Log-probabilities differ by at most {gap:.1e}.")
    assert gap < tolerance


def assert_matches_transformers(client, folder, data, detail, tolerance):
    length, expected = transformers_logprobs(folder, data, single=detail == "low")
    reply = chat(client, image_part(data, detail), text_part(QUESTION), logprobs=True, top_logprobs=5).json()
    assert reply["usage"]["prompt_tokens"] == length
    first = reply["choices"][0]["logprobs"]["content"][0]
    assert_near([entry["logprob"] for entry in first["top_logprobs"]], expected, tolerance)
