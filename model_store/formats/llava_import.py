"""Turns a checkpoint saved by LLaVA's own scripts into a transformers LLaVA-NeXT, as a stream."""

import json
import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter, ValidationError

from model_store.formats.llava_names import from_original
from model_store.formats.llava_tokenizer import load_tokenizer
from model_store.formats.tensors import Tensor
from model_store.formats.weights import Shards, all_tensors
from model_store.records import json_object
from model_store.streams import Chunk, Source
from screens.prompt.families import IMAGE_TOKEN
from vga_common.errors import InputError

# transformers has these built in. A model trained with other values would load, and answer wrongly.
_FIXED = {
    "image_aspect_ratio": "anyres",
    "mm_patch_merge_type": "spatial_unpad",
    "mm_projector_type": "mlp2x_gelu",
    "mm_use_im_start_end": False,
    "mm_vision_select_feature": "patch",
}
_TEXT_KEYS = (
    *("hidden_size", "intermediate_size", "num_hidden_layers", "num_attention_heads", "num_key_value_heads"),
    *("head_dim", "hidden_act", "max_position_embeddings", "rms_norm_eps", "sliding_window"),
    *("rope_theta", "rope_scaling", "rope_parameters", "bos_token_id", "eos_token_id", "pad_token_id"),
)
_EMBEDDINGS, _HEAD = "language_model.model.embed_tokens.weight", "language_model.lm_head.weight"
_TOWER = "vision_tower.vision_model."
_REQUIRED = (
    _EMBEDDINGS,
    _HEAD,
    "image_newline",
    "multi_modal_projector.linear_1.weight",
    "multi_modal_projector.linear_2.weight",
    f"{_TOWER}embeddings.patch_embedding.weight",
    f"{_TOWER}embeddings.position_embedding.weight",
    f"{_TOWER}encoder.layers.0.mlp.fc1.weight",
)
# These files are dropped: they describe a tokenizer or a prompt that has no image token.
_OUTDATED = ("tokenizer.model", "added_tokens.json", "special_tokens_map.json", "chat_template.json")
_PINPOINTS = [[336, 672], [672, 336], [672, 672], [1008, 336], [336, 1008]]
_CLIP_HEAD_WIDTH = 64
_FLOATS = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}


def convert(
    folder: Path, shards: Shards, files: Mapping[str, Source], documents: Mapping[str, dict[str, Any]]
) -> tuple[Shards, dict[str, Source]]:
    """The renamed and grown tensors, and the small files that go with them."""
    original = documents["config.json"]
    for key, value in _FIXED.items():
        if original.get(key, value) != value:
            raise InputError(
                f"{folder} was trained with {key}={original[key]!r}; only {value!r} can be imported."
            )
    shards = from_original(shards)
    tensors = all_tensors(shards)
    if missing := [name for name in _REQUIRED if name not in tensors or not tensors[name].size]:
        raise InputError(f"{folder} is not a whole LLaVA-NeXT: it has no weights for {missing[0]}.")

    tokenizer = load_tokenizer(folder)
    image_id = tokenizer.get_vocab()[IMAGE_TOKEN]
    known = tensors[_EMBEDDINGS].shape[0]
    vocab_size = max(known, image_id + 1)
    if tokenizer.get_vocab_size() > vocab_size or image_id > known:
        raise InputError(f"The tokenizer in {folder} has more tokens than the model's {known} embeddings.")
    grown = {name: _with_mean_row(tensors[name]) for name in (_EMBEDDINGS, _HEAD) if vocab_size > known}
    shards = {file: {name: grown.get(name, t) for name, t in shard.items()} for file, shard in shards.items()}

    vision = _vision_config(folder, original, tensors)
    config = {
        "architectures": ["LlavaNextForConditionalGeneration"],
        "model_type": "llava_next",
        "dtype": original.get("dtype") or original.get("torch_dtype"),
        "text_config": {key: original[key] for key in _TEXT_KEYS if key in original}
        | {"model_type": "mistral", "architectures": ["MistralForCausalLM"], "vocab_size": vocab_size},
        "vision_config": vision,
        "image_token_index": image_id,
        "image_grid_pinpoints": _pinpoints(original.get("image_grid_pinpoints") or _PINPOINTS),
        "image_seq_length": (vision["image_size"] // vision["patch_size"]) ** 2,
        "vision_feature_layer": original.get("mm_vision_select_layer", -2),
        "vision_feature_select_strategy": "default",
        "projector_hidden_act": "gelu",
        "tie_word_embeddings": False,
    }
    written = {name: json.dumps(document, indent=2) for name, document in _configs(config, documents).items()}
    written["tokenizer.json"] = tokenizer.to_str()
    written["chat_template.jinja"] = Path(__file__).with_name("llava_chat.jinja").read_text(encoding="utf-8")
    kept = {name: source for name, source in files.items() if name not in _OUTDATED}
    return shards, kept | {name: Source.of_bytes(name, text.encode()) for name, text in written.items()}


def _with_mean_row(matrix: Tensor) -> Tensor:
    """Adds a row that is the mean of the others, so that the new token is never the likeliest."""
    if matrix.dtype not in _FLOATS or len(matrix.shape) != 2:
        raise InputError(f"Embeddings of type {matrix.dtype} and shape {matrix.shape} cannot be imported.")
    rows, width = matrix.shape
    row_bytes = matrix.size // rows
    stored = np.dtype(_FLOATS[matrix.dtype])

    def read() -> Iterator[Chunk]:
        total = np.zeros(width)
        for chunk in matrix.read(256 * row_bytes):
            values = np.frombuffer(chunk, stored)
            if matrix.dtype == "BF16":  # A bfloat16 is the top half of a float32.
                values = (values.astype("<u4") << 16).view("<f4")
            total += values.reshape(-1, width).sum(axis=0, dtype=np.float64)
            yield chunk
        mean = (total / rows).astype("<f4")
        yield ((mean.view("<u4") + 0x8000) >> 16 if matrix.dtype == "BF16" else mean).astype(stored).tobytes()

    return Tensor(matrix.dtype, (rows + 1, width), matrix.size + row_bytes, read)


def _pinpoints(stated: object) -> list[tuple[int, int]]:
    """LLaVA writes width first and transformers height first. A symmetric set stays as it is."""
    try:
        grids = TypeAdapter(list[tuple[int, int]]).validate_python(stated)
    except ValidationError as error:
        raise InputError(
            f"image_grid_pinpoints must be a list of [width, height], not {stated!r}."
        ) from error
    turned = [(height, width) for width, height in grids]
    return grids if set(turned) == set(grids) else turned


def _vision_config(folder: Path, original: dict[str, Any], tensors: Mapping[str, Tensor]) -> dict[str, Any]:
    """The original config only names its tower, so sizes come from the tensors."""
    width, *_, patch = tensors[f"{_TOWER}embeddings.patch_embedding.weight"].shape
    positions = tensors[f"{_TOWER}embeddings.position_embedding.weight"].shape[0]
    # Tensor shapes do not give these settings. Unless the tower's folder has others, they are OpenAI CLIP's.
    hidden = {
        "num_attention_heads": width // _CLIP_HEAD_WIDTH,
        "hidden_act": "quick_gelu",
        "layer_norm_eps": 1e-5,
    }
    tower = folder / str(original.get("mm_vision_tower")) / "config.json"
    if tower.is_file():
        stated = json_object(tower.read_bytes(), str(tower))
        stated = stated.get("vision_config", stated)
        hidden = {key: stated.get(key, value) for key, value in hidden.items()}
    elif width % _CLIP_HEAD_WIDTH:
        raise InputError(
            f"The vision tower in {folder} is {width} wide, unlike any OpenAI CLIP. "
            "Set mm_vision_tower in config.json to a folder that holds the tower's own config.json."
        )
    return hidden | {
        "model_type": "clip_vision_model",
        "hidden_size": width,
        "intermediate_size": tensors[f"{_TOWER}encoder.layers.0.mlp.fc1.weight"].shape[0],
        "num_hidden_layers": sum(name.startswith(_TOWER) and name.endswith("fc1.weight") for name in tensors),
        "patch_size": patch,
        "image_size": patch * math.isqrt(positions - 1),
    }


def _configs(config: dict[str, Any], documents: Mapping[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
    vision = config["vision_config"]
    processor = {"processor_class": "LlavaNextProcessor"}
    old = documents.get("tokenizer_config.json", {})
    defaults = {"bos_token": "<s>", "eos_token": "</s>", "unk_token": "<unk>", "pad_token": "<unk>"}
    return {
        "config.json": config,
        # The generic class uses tokenizer.json as it is; LlamaTokenizer would rebuild it with other spacing.
        "tokenizer_config.json": processor
        | {"tokenizer_class": "PreTrainedTokenizerFast", "clean_up_tokenization_spaces": False}
        | {key: old.get(key) or value for key, value in defaults.items()},
        "processor_config.json": processor
        | {
            "image_token": IMAGE_TOKEN,
            "patch_size": vision["patch_size"],
            "num_additional_image_tokens": 1,
            "vision_feature_select_strategy": "default",
        },
        "preprocessor_config.json": processor
        | {
            "image_processor_type": "LlavaNextImageProcessor",
            "image_grid_pinpoints": config["image_grid_pinpoints"],
            "size": {"shortest_edge": vision["image_size"]},
            "crop_size": {"height": vision["image_size"], "width": vision["image_size"]},
            "image_mean": [0.48145466, 0.4578275, 0.40821073],
            "image_std": [0.26862954, 0.26130258, 0.27577711],
            "resample": 3,
        },
    }
