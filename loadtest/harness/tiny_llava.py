"""A random LLaVA-NeXT with the real image geometry and two narrow layers."""

from pathlib import Path
from typing import Any

PINPOINTS = [[336, 672], [672, 336], [672, 672], [1008, 336], [336, 1008]]

# Behaves like the Mistral checkpoint's: strict turns, images moved to the front, and no opening token.
TEMPLATE = (
    "{% for turn in messages %}"
    "{% if turn.role != loop.cycle('user', 'assistant') %}"
    "{{ raise_exception('turns must alternate') }}{% endif %}"
    "{% set words = turn['content'] | selectattr('type', 'eq', 'text') | map(attribute='text') | join %}"
    "{% if turn.role == 'user' %}[INST] "
    "{% for part in turn['content'] %}{{ '<image>\\n' if part.type == 'image' else '' }}{% endfor %}"
    "{{ words }} [/INST]{% else %} {{ words }}</s>{% endif %}"
    "{% endfor %}"
)


def tiny_processor() -> Any:
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors
    from transformers import LlavaNextImageProcessorPil, LlavaNextProcessor, PreTrainedTokenizerFast

    special = ["<unk>", "<s>", "</s>"]
    vocabulary = {token: i for i, token in enumerate(special + sorted(pre_tokenizers.ByteLevel.alphabet()))}
    core = Tokenizer(models.BPE(vocabulary, []))
    core.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    core.decoder = decoders.ByteLevel()
    core.post_processor = processors.TemplateProcessing(single="<s> $A", special_tokens=[("<s>", 1)])
    core.add_special_tokens([*special, "<image>", "<pad>"])
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_object=core, unk_token="<unk>", bos_token="<s>", eos_token="</s>", pad_token="<pad>"
    )
    images = LlavaNextImageProcessorPil(
        size={"shortest_edge": 336}, crop_size={"height": 336, "width": 336}, image_grid_pinpoints=PINPOINTS
    )
    return LlavaNextProcessor(
        images,
        tokenizer,
        patch_size=14,
        vision_feature_select_strategy="default",
        num_additional_image_tokens=1,
        chat_template=TEMPLATE,
    )


def tiny_llava_next(folder: Path, seed: int = 0) -> Path:
    """Write a checkpoint that both transformers and vLLM load."""
    import torch
    from safetensors.torch import load_file, save_file
    from transformers import (
        CLIPVisionConfig,
        LlavaNextConfig,
        LlavaNextForConditionalGeneration,
        MistralConfig,
    )

    processor = tiny_processor()
    # Wide initial weights, so that a wrong view moves the log-probabilities well past rounding noise.
    narrow = {"hidden_size": 64, "intermediate_size": 64, "num_hidden_layers": 2, "initializer_range": 0.2}
    config = LlavaNextConfig(
        vision_config=CLIPVisionConfig(image_size=336, patch_size=14, num_attention_heads=1, **narrow),
        text_config=MistralConfig(
            vocab_size=320,
            num_attention_heads=1,
            num_key_value_heads=1,
            max_position_embeddings=4096,
            sliding_window=None,
            architectures=["MistralForCausalLM"],
            **narrow,
        ),
        image_token_index=processor.tokenizer.convert_tokens_to_ids("<image>"),
        image_grid_pinpoints=PINPOINTS,
    )
    torch.manual_seed(seed)
    LlavaNextForConditionalGeneration(config).save_pretrained(folder)
    processor.save_pretrained(folder)

    # transformers 5 saves the tower without the `vision_model` level that vLLM looks for.
    weights = folder / "model.safetensors"
    tensors = {
        name
        if "vision_model." in name
        else name.replace("vision_tower.", "vision_tower.vision_model."): tensor.clone()
        for name, tensor in load_file(weights).items()
    }
    save_file(tensors, weights, {"format": "pt"})
    return folder
