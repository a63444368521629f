"""A random Qwen3-VL with the real image geometry and two narrow layers: the cheapest model that vLLM runs."""

import io
import json
from pathlib import Path

from PIL import Image

VLLM_FLAGS = ("--dtype", "float32", "--kv-cache-memory-bytes", str(2**28))

SPECIAL = [f"<|{name}|>" for name in ("endoftext", "im_start", "im_end")]
SPECIAL += [f"<|{name}|>" for name in ("vision_start", "vision_end", "image_pad", "video_pad")]

# Behaves like the checkpoint's: a system turn that lists the tools, and images left where they stand.
TEMPLATE = (
    "{% if tools %}<|im_start|>system\n"
    "{% for tool in tools %}{{ tool | tojson }}{% endfor %}<|im_end|>\n{% endif %}"
    "{% for turn in messages %}<|im_start|>{{ turn.role }}\n"
    "{% for part in turn['content'] %}"
    "{{ part.text if part.type == 'text' else '<|vision_start|><|image_pad|><|vision_end|>' }}"
    "{% endfor %}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)


def tiny_qwen3_vl(folder: Path) -> Path:
    """Write a checkpoint that both transformers and vLLM load."""
    import torch
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers
    from transformers import (
        PreTrainedTokenizerFast,
        Qwen2VLImageProcessorPil,
        Qwen3VLConfig,
        Qwen3VLForConditionalGeneration,
    )

    core = Tokenizer(
        models.BPE({c: i for i, c in enumerate(sorted(pre_tokenizers.ByteLevel.alphabet()))}, [])
    )
    core.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    core.decoder = decoders.ByteLevel()
    core.add_special_tokens(SPECIAL)
    core.add_tokens(["<tool_call>", "</tool_call>"])
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_object=core, eos_token="<|im_end|>", pad_token="<|endoftext|>", chat_template=TEMPLATE
    )
    narrow = {"hidden_size": 64, "intermediate_size": 64, "initializer_range": 0.2}
    rope = {
        "rope_type": "default",
        "rope_theta": 5e6,
        "mrope_section": [12, 10, 10],
        "mrope_interleaved": True,
    }
    config = Qwen3VLConfig(
        vision_config={
            **narrow,
            **{"depth": 2, "num_heads": 1, "out_hidden_size": 64, "deepstack_visual_indexes": [0]},
        },
        text_config={
            **narrow,
            **{"num_hidden_layers": 2, "num_attention_heads": 1, "num_key_value_heads": 1, "head_dim": 64},
            **{"vocab_size": 320, "max_position_embeddings": 4096, "rope_parameters": rope},
            "eos_token_id": tokenizer.eos_token_id,
        },
        image_token_id=core.token_to_id("<|image_pad|>"),
        video_token_id=core.token_to_id("<|video_pad|>"),
        vision_start_token_id=core.token_to_id("<|vision_start|>"),
        vision_end_token_id=core.token_to_id("<|vision_end|>"),
    )
    torch.manual_seed(0)
    Qwen3VLForConditionalGeneration(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    geometry: dict[str, object] = {"patch_size": 16, "merge_size": 2, "temporal_patch_size": 2}
    geometry |= {
        "size": {"shortest_edge": 2**16, "longest_edge": 2**24},
        "processor_class": "Qwen3VLProcessor",
    }
    images = Qwen2VLImageProcessorPil(image_mean=[0.5] * 3, image_std=[0.5] * 3, **geometry)
    (folder / "preprocessor_config.json").write_text(json.dumps(images.to_dict() | geometry))
    # This file is written directly, because the class that would write it needs torchvision.
    video = geometry | {"video_processor_type": "Qwen3VLVideoProcessor"}
    (folder / "video_preprocessor_config.json").write_text(json.dumps(video))
    return folder


class Reference:
    """Plain transformers, with no cache and none of our code."""

    def __init__(self, folder: Path) -> None:
        from transformers import AutoTokenizer, Qwen2VLImageProcessorPil, Qwen3VLForConditionalGeneration

        self.images = Qwen2VLImageProcessorPil.from_pretrained(folder)
        self._tokenizer = AutoTokenizer.from_pretrained(folder)
        self._model = Qwen3VLForConditionalGeneration.from_pretrained(folder)

    def greedy(self, image: bytes, question: str, steps: int) -> tuple[int, list[float]]:
        """The prompt's length, and the five highest log-probabilities of each step, in one list."""
        import torch

        pixels = self.images([Image.open(io.BytesIO(image))], return_tensors="pt")
        turn = {"role": "user", "content": [{"type": "image"}, {"type": "text", "text": question}]}
        text = self._tokenizer.apply_chat_template([turn], add_generation_prompt=True, tokenize=False)
        pads = "<|image_pad|>" * (len(pixels["pixel_values"]) // 4)
        ids = self._tokenizer(text.replace("<|image_pad|>", pads), return_tensors="pt").input_ids
        found: list[float] = []
        with torch.inference_mode():
            for _ in range(steps):
                kinds = (ids == self._model.config.image_token_id).int()
                best = (
                    self._model(ids, mm_token_type_ids=kinds, **pixels).logits[0, -1].log_softmax(-1).topk(5)
                )
                ids = torch.cat([ids, best.indices[None, :1]], 1)
                found += best.values.tolist()
        return ids.shape[1] - steps, found
