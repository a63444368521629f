"""Random Qwen models with the real image geometry and two narrow layers: the cheapest that vLLM runs."""

import io
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from PIL import Image

from vga_common.types import Json

VLLM_FLAGS = ("--dtype", "float32", "--kv-cache-memory-bytes", str(2**28))

SPECIAL = [f"<|{name}|>" for name in ("endoftext", "im_start", "im_end")]
SPECIAL += [f"<|{name}|>" for name in ("vision_start", "vision_end", "image_pad", "video_pad")]

# Each behaves like its checkpoint's: images stay where they stand, and a system turn lists the tools.
_TOOLS = (
    "{% if tools %}<|im_start|>system\n"
    "{% for tool in tools %}{{ tool | tojson }}{% endfor %}<|im_end|>\n{% endif %}"
)
_SYSTEM = "{% if messages[0].role != 'system' %}<|im_start|>system\nBe helpful.<|im_end|>\n{% endif %}"
_TURNS = (
    "{% for turn in messages %}<|im_start|>{{ turn.role }}\n"
    "{% generation %}{% for part in turn['content'] %}"
    "{{ part.text if part.type == 'text' else '<|vision_start|><|image_pad|><|vision_end|>' }}"
    "{% endfor %}{% endgeneration %}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
_THINKS = "{{ '<think>\\n' }}\n"
_SWITCH = "{{ '<think>\\n\\n</think>\\n\\n' if enable_thinking is false else '<think>\\n' }}"
TEMPLATES = {
    "qwen3_vl": _TOOLS + _TURNS,
    "qwen3_vl_moe": _TOOLS + _TURNS + _THINKS,  # A Thinking checkpoint has no switch.
    "qwen3_5": _TOOLS + _TURNS + _SWITCH,
    "qwen3_5_moe": _TOOLS + _TURNS + _SWITCH,
    "qwen2_5_vl": _SYSTEM + _TURNS,
}
"""By the model's type in transformers."""


def tiny_qwen3_vl(folder: Path) -> Path:
    return write_qwen(folder, "qwen3_vl")


def _configs(kind: str) -> tuple[Json, Json]:
    """Of the vision tower and the language model."""
    narrow = {"hidden_size": 64, "intermediate_size": 64, "initializer_range": 0.2}
    vision: Json = narrow | {"depth": 2, "num_heads": 1, "out_hidden_size": 64}
    rope = {"rope_type": "default", "rope_theta": 5e6, "mrope_section": [12, 10, 10]}
    text: Json = narrow | {"num_hidden_layers": 2, "num_attention_heads": 1, "num_key_value_heads": 1}
    text |= {"vocab_size": 320, "max_position_embeddings": 4096, "rope_parameters": rope}
    if kind == "qwen2_5_vl":
        return vision | {"fullatt_block_indexes": [1]}, text | {"bos_token_id": None}
    text["head_dim"], rope["mrope_interleaved"] = 64, True
    if kind.endswith("moe"):
        # No expert's matrix is square, since transformers tells by its shape whether it is transposed.
        text |= {"num_experts": 4, "num_experts_per_tok": 2, "moe_intermediate_size": 128}
    if kind == "qwen3_vl_moe":  # vLLM reads both from the text's config.
        text |= {"norm_topk_prob": True, "tie_word_embeddings": False}
    if kind.startswith("qwen3_vl"):
        return vision | {"deepstack_visual_indexes": [0]}, text
    rope |= {"partial_rotary_factor": 0.25, "mrope_section": [3, 3, 2]}
    text |= {"layer_types": ["linear_attention", "full_attention"]}
    text |= {"linear_num_key_heads": 2, "linear_num_value_heads": 4}
    return vision, text | ({"shared_expert_intermediate_size": 64} if kind.endswith("moe") else {})


def _transpose_experts(file: Path) -> None:
    """vLLM reads them only as the published checkpoints hold them, and transformers 5 saves the other way."""
    from safetensors.torch import load_file, save_file

    tensors = {
        name: (tensor.mT if ".experts." in name else tensor).contiguous().clone()
        for name, tensor in load_file(file).items()
    }
    save_file(tensors, file, {"format": "pt"})


def write_qwen(folder: Path, kind: str) -> Path:
    """Write a checkpoint that both transformers and vLLM load."""
    import torch
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers
    from transformers import (
        AutoConfig,
        AutoModelForImageTextToText,
        PreTrainedTokenizerFast,
        Qwen2VLImageProcessorPil,
    )

    older = kind == "qwen2_5_vl"
    core = Tokenizer(
        models.BPE({c: i for i, c in enumerate(sorted(pre_tokenizers.ByteLevel.alphabet()))}, [])
    )
    core.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    core.decoder = decoders.ByteLevel()
    core.add_special_tokens(SPECIAL)
    core.add_tokens(["<tool_call>", "</tool_call>", *(() if older else ("<think>", "</think>"))])
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_object=core,
        eos_token="<|im_end|>",
        pad_token="<|endoftext|>",
        chat_template=TEMPLATES[kind],
    )
    vision, text = _configs(kind)
    config = AutoConfig.for_model(
        kind,
        vision_config=vision,
        text_config=text | {"eos_token_id": tokenizer.eos_token_id},
        image_token_id=core.token_to_id("<|image_pad|>"),
        video_token_id=core.token_to_id("<|video_pad|>"),
        vision_start_token_id=core.token_to_id("<|vision_start|>"),
        vision_end_token_id=core.token_to_id("<|vision_end|>"),
    )
    torch.manual_seed(0)
    model = AutoModelForImageTextToText.from_config(config)
    # Published weights have bfloat16's precision, so an engine that keeps them in 16 bits loses nothing.
    model.bfloat16().float().save_pretrained(folder)
    if kind == "qwen3_vl_moe":
        _transpose_experts(folder / "model.safetensors")
    tokenizer.save_pretrained(folder)
    patch, least, most = (14, 4 * 28**2, 16384 * 28**2) if older else (16, 2**16, 2**24)
    geometry: Json = {"patch_size": patch, "merge_size": 2, "temporal_patch_size": 2}
    geometry |= {
        "size": {"shortest_edge": least, "longest_edge": most},
        "processor_class": "Qwen2_5_VLProcessor" if older else "Qwen3VLProcessor",
    }
    images = Qwen2VLImageProcessorPil(image_mean=[0.5] * 3, image_std=[0.5] * 3, **geometry)
    (folder / "preprocessor_config.json").write_text(json.dumps(images.to_dict() | geometry))
    # This file is written directly, because the class that would write it needs torchvision.
    video = geometry | {"video_processor_type": "Qwen2VLVideoProcessor" if older else "Qwen3VLVideoProcessor"}
    (folder / "video_preprocessor_config.json").write_text(json.dumps(video))
    return folder


class Reference:
    """Plain transformers, with no cache and none of our code."""

    def __init__(self, folder: Path) -> None:
        from transformers import AutoModelForImageTextToText, AutoTokenizer, Qwen2VLImageProcessorPil

        self.images = Qwen2VLImageProcessorPil.from_pretrained(folder)
        self._tokenizer = AutoTokenizer.from_pretrained(folder)
        self._model = AutoModelForImageTextToText.from_pretrained(folder)

    def token_ids(
        self, messages: Sequence[Json], pixels: Any, opening: str = "", **options: Any
    ) -> list[int]:
        """For messages with one image. `opening` is what the reply starts with."""
        text = self._tokenizer.apply_chat_template(
            messages, add_generation_prompt=True, tokenize=False, **options
        )
        pads = "<|image_pad|>" * (len(pixels["pixel_values"]) // 4)
        return list(self._tokenizer(text.replace("<|image_pad|>", pads) + opening).input_ids)

    def greedy(self, image: bytes, question: str, steps: int, **options: Any) -> tuple[int, list[float]]:
        """The prompt's length, and the five highest log-probabilities of each step, in one list."""
        import torch

        pixels = self.images([Image.open(io.BytesIO(image))], return_tensors="pt")
        turn = {"role": "user", "content": [{"type": "image"}, {"type": "text", "text": question}]}
        ids = torch.tensor([self.token_ids([turn], pixels, **options)])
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
