"""A tiny checkpoint as LLaVA's trainer saves it, and the transformers model that it was written from."""

import io
import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import sentencepiece
import torch
from PIL import Image
from safetensors.torch import save_file
from transformers import LlavaNextForConditionalGeneration

from loadtest.harness.tiny_llava import PINPOINTS, tiny_llava_next, tiny_processor

VOCABULARY = 319  # one short of the tiny model's, whose last row is then the image token
QUESTION = "What is on the settings screen?"


@dataclass(frozen=True)
class Original:
    folder: Path
    model: LlavaNextForConditionalGeneration
    pieces: sentencepiece.SentencePieceProcessor
    image: Image.Image

    def inputs(self):
        """As LLaVA builds them: each side of the image goes through SentencePiece by itself."""
        pixels = tiny_processor().image_processor(self.image, return_tensors="pt")
        before, after = self.pieces.encode(["[INST] ", f"\n{QUESTION} [/INST]"])
        with torch.no_grad():
            count = len(self.model.get_image_features(**pixels).pooler_output[0])
        return {"input_ids": torch.tensor([[1, *before, *[VOCABULARY] * count, *after]]), **pixels}


def log_probabilities(model, inputs):
    with torch.no_grad():
        return model(**inputs).logits[0].log_softmax(-1)


def write_original(root: Path) -> Original:
    model = LlavaNextForConditionalGeneration.from_pretrained(tiny_llava_next(root / "reference"))
    model.config.image_token_index = VOCABULARY
    parts, text = model.model, model.config.text_config
    modules = {
        "model.": parts.language_model,
        "lm_head.": model.lm_head,
        "model.mm_projector.0.": parts.multi_modal_projector.linear_1,
        "model.mm_projector.2.": parts.multi_modal_projector.linear_2,
        "model.vision_tower.vision_tower.vision_model.": parts.vision_tower,
    }
    tensors = {"model.image_newline": parts.image_newline.data}
    for prefix, module in modules.items():
        tensors |= {prefix + name.removeprefix("vision_model."): t for name, t in module.state_dict().items()}
    for name in ("model.embed_tokens.weight", "lm_head.weight"):
        tensors[name][VOCABULARY] = tensors[name][:VOCABULARY].mean(0)
        tensors[name] = tensors[name][:VOCABULARY]
    tensors["model.layers.0.self_attn.rotary_emb.inv_freq"] = torch.ones(32)

    (folder := root / "original").mkdir()
    weight_map = {name: f"model-0000{1 + n % 2}-of-00002.safetensors" for n, name in enumerate(tensors)}
    for shard in set(weight_map.values()):
        save_file({name: t for name, t in tensors.items() if weight_map[name] == shard}, folder / shard)
    sizes = "hidden_size intermediate_size num_hidden_layers num_attention_heads num_key_value_heads"
    config = {key: getattr(text, key) for key in sizes.split()} | {
        "architectures": ["LlavaMistralForCausalLM"],
        "model_type": "llava_mistral",
        "vocab_size": VOCABULARY,
        "max_position_embeddings": 4096,
        "rms_norm_eps": text.rms_norm_eps,
        "rope_theta": text.rope_parameters["rope_theta"],
        "sliding_window": None,
        "torch_dtype": "float32",
        "image_aspect_ratio": "anyres",
        "image_grid_pinpoints": PINPOINTS,
        "mm_patch_merge_type": "spatial_unpad",
        "mm_projector_type": "mlp2x_gelu",
        "mm_vision_select_layer": -2,
        "mm_vision_tower": "../modelfile/clip-vit-large-patch14-336",
    }
    for name, document in {
        "config.json": config,
        "model.safetensors.index.json": {"weight_map": weight_map},
        "tokenizer_config.json": {"tokenizer_class": "LlamaTokenizer", "chat_template": "text only"},
    }.items():
        (folder / name).write_text(json.dumps(document))
    (folder / "tokenizer.model").write_bytes(pieces := _train_tokenizer())
    (folder / "training_args.bin").write_bytes(b"\x80\x04N.")
    # Upright stripes one tile wide: Pillow and vLLM's torchvision resize any other image a little apart.
    stripes = np.random.default_rng(0).integers(0, 256, (1, 336, 3), dtype=np.uint8)
    image = Image.fromarray(stripes.repeat(672, axis=0))
    return Original(folder, model, sentencepiece.SentencePieceProcessor(model_proto=pieces), image)


def _train_tokenizer() -> bytes:
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(
            [QUESTION, "the seen screens  that  set the tests", "[INST] on one [/INST]"] * 5
        ),
        model_writer=(model := io.BytesIO()),
        vocab_size=VOCABULARY,
        model_type="bpe",
        byte_fallback=True,
        normalization_rule_name="identity",
        remove_extra_whitespaces=False,
        num_threads=1,
        minloglevel=2,
    )
    return model.getvalue()
