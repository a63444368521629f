"""What the checks of a GPU run on, made with no download: random models of full size, and random samples."""

import json
import string
from pathlib import Path
from random import Random
from typing import Any

import torch
import transformers
from PIL import Image

from vga_common.types import Json

_SCREEN = Path(__file__).parents[2] / "examples" / "order.png"
_SCREEN_SIZES = [(1080, 1920), (1080, 2400), (1170, 2532), (750, 1334), (2560, 1600)]

_SPREAD = {"initializer_range": 0.02}
_WIDTH = {"hidden_size": 4096, "num_attention_heads": 32, "num_key_value_heads": 8, "head_dim": 128} | _SPREAD
LLAVA_7B: Json = {
    "text_config": _WIDTH
    | {"model_type": "mistral", "num_hidden_layers": 32, "intermediate_size": 14336}
    | {"vocab_size": 32064, "max_position_embeddings": 32768},
    "vision_config": _SPREAD
    | {"num_hidden_layers": 24, "hidden_size": 1024, "intermediate_size": 4096, "num_attention_heads": 16}
    | {"image_size": 336, "patch_size": 14},
}
"""The sizes of VGA-7b."""
QWEN_8B: Json = {
    "text_config": _WIDTH
    | {"num_hidden_layers": 36, "intermediate_size": 12288, "vocab_size": 151936}
    | {"max_position_embeddings": 262144, "rope_parameters": {"mrope_section": [24, 20, 20]}},
    "vision_config": _SPREAD
    | {"depth": 27, "hidden_size": 1152, "intermediate_size": 4304, "num_heads": 16}
    | {"out_hidden_size": 4096, "deepstack_visual_indexes": [8, 16, 24]},
}
"""The sizes of Qwen3-VL-8B, the chart's default."""


def resized_config(folder: Path, sizes: Json) -> Any:
    settings = _merged(json.loads((folder / "config.json").read_bytes()), sizes)
    return transformers.AutoConfig.for_model(**settings)


def resize(folder: Path, sizes: Json) -> None:
    """Gives a tiny checkpoint new random weights of these sizes, in bfloat16."""
    config = resized_config(folder, sizes)
    (folder / "model.safetensors").unlink()
    torch.manual_seed(0)
    with torch.device("cuda" if torch.cuda.is_available() else "cpu"):
        network = transformers.AutoModelForImageTextToText.from_config(config, dtype=torch.bfloat16)
    network.cpu().save_pretrained(folder)
    torch.cuda.empty_cache()


def write_samples(file: Path, count: int) -> None:
    """LLaVA JSON with at least `count` samples, and their screens beside it.

    A screen has one to four samples, near the 2.3 of a default build, and a sample one to three exchanges.
    The tiny model's tokenizer makes a token of each letter.
    """
    random, rows = Random(0), list[Json]()

    def said(speaker: str, shortest: int, longest: int) -> Json:
        letters = random.choices(string.ascii_letters, k=random.randint(shortest, longest))
        return {"from": speaker, "value": "".join(letters)}

    while len(rows) < count:
        name = f"{len(rows)}.png"
        with Image.open(_SCREEN) as original:
            screen = original.convert("RGB").resize(random.choice(_SCREEN_SIZES))
        screen.putpixel((0, 0), tuple(random.randbytes(3)))  # Its hash decides how a screen is shown.
        screen.save(file.with_name(name), compress_level=1)
        for _ in range(random.randint(1, 4)):
            turns = []
            for _ in range(random.randint(1, 3)):
                turns += [said("human", 10, 50), said("gpt", 10, 170)]
            turns[0]["value"] = f"<image>\n{turns[0]['value']}"
            rows.append({"image": name, "conversations": turns})
    file.write_text(json.dumps(rows))


def _merged(settings: Json, changes: Json) -> Json:
    return settings | {
        key: _merged(settings[key], value) if isinstance(value, dict) else value
        for key, value in changes.items()
    }
