"""vga-7b.yaml on one GPU, with random weights: python -m loadtest.benchmarks.training_gpu

It fails over 72 GiB, or under 40% of the card's bfloat16 peak. With no GPU, it only calculates.
"""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, NamedTuple

import numpy as np
import torch
import transformers
import typer

from loadtest.benchmarks.training import now
from screens.image import decode
from screens.prompt.families import load_family
from screens.prompt.views import View
from training.fac.batches.encoding import Encoded
from training.fac.batches.packing import ImageRef, Pack, pack
from training.fac.config import Config, read_config
from training.fac.distributed import World
from training.fac.model.language_model import prepare
from training.fac.trainer import Trainer

_ROOT = Path(__file__).parents[2]
_SCREEN = _ROOT / "examples" / "order.png"
_MAX_GIB, _MIN_SHARE = 72, 0.4
_PAPER_SAMPLES, _PAPER_HOURS = 22_300 + 41_400, 32
_IMAGE_TOKENS = 1968  # of a 9:16 screenshot
_TEXT_TOKENS = 300  # An assumption about the paper's samples: about half of them are answers.
_CANVASES = [[336, 672], [672, 336], [672, 672], [1008, 336], [336, 1008]]
# Dense bfloat16 TFLOPS. The first name that the card's own contains counts.
_PEAKS = {"A100": 312, "H100 PCIe": 756, "H100 NVL": 835, "H100": 989, "H200 NVL": 835, "H200": 989}


class Measured(NamedTuple):
    seconds: float
    """For each sample."""
    flops: float
    tokens: int


def architecture() -> Any:
    """The defaults are CLIP ViT-L/14 at 336px and Mistral 7B."""
    return transformers.LlavaNextConfig(
        text_config=transformers.MistralConfig(vocab_size=32064, sliding_window=None),
        image_grid_pinpoints=_CANVASES,
        architectures=["LlavaNextForConditionalGeneration"],
    )


def measure(model: Any, config: Config, steps: int = 3) -> Measured:
    """Times whole steps of unshared samples, after one of the longest passes that the config allows."""
    world, stage = World(), config.stages[0]
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        model.save_pretrained(folder)
        transformers.LlavaNextImageProcessorPil(
            size={"shortest_edge": 336}, crop_size=336, image_grid_pinpoints=_CANVASES
        ).save_pretrained(folder)
        with world.device:
            network = transformers.AutoModelForImageTextToText.from_config(model, dtype=config.dtype)
        trainer = Trainer(*prepare(network, folder, config, world.device, folder), world)
        view = View(decode(_SCREEN.read_bytes()), load_family(folder), single=False)
        typical = _random_pack(model, view, [_TEXT_TOKENS])
        longest = _random_pack(model, view, [(config.max_tokens - view.tokens) // 2] * 2)
        trainer.begin_stage()
        # Twice, since the moments exist only after a step, and the gradients only after a pass.
        batches = [[longest, longest]] * 2 + [[typical] * stage.batch_size] * (1 + steps)
        times = []
        for batch, images in trainer.fetch(batches):
            loss, _ = trainer.step(batch, images, stage.learning_rate, config.seed)
            if not np.isfinite(loss):
                raise SystemExit(f"The loss is {loss}.")
            times.append(now())
    seconds = (times[-1] - times[-1 - steps]) / steps / stage.batch_size
    return Measured(seconds, useful_flops(model, len(typical.ids), len(typical.targets)), len(typical.ids))


def useful_flops(model: Any, tokens: int, answers: int) -> float:
    """Of the language model, forward and backward. The tower and recomputed layers earn nothing."""
    text = model.text_config
    heads = 2 * (text.num_attention_heads + text.num_key_value_heads) * text.head_dim
    layer = text.hidden_size * (heads + 3 * text.intermediate_size)
    attention = tokens * text.num_attention_heads * text.head_dim
    return 6 * float(
        tokens * text.num_hidden_layers * (layer + attention) + answers * text.hidden_size * text.vocab_size
    )


def calculated_gib(model: Any, config: Config) -> float:
    """The peak in the longest pass, if all its text is answers. It leaves out the allocator's waste."""
    with torch.device("meta"):
        network = transformers.AutoModelForImageTextToText.from_config(model)
    frozen = network.model.vision_tower.num_parameters()
    state = 2 * frozen + 8 * (network.num_parameters() - frozen)  # weights, gradients and two moments
    text, tokens = model.text_config, config.max_tokens
    # What a layer keeps for each token: two norms, attention with its mask, and the MLP.
    layer = 2 * 8 * text.hidden_size + 10 * text.hidden_size + 2 * tokens + 8 * text.intermediate_size
    kept = text.num_hidden_layers * ((config.recompute_above or 0) * layer + tokens * 2 * text.hidden_size)
    logits = 10 * (tokens - _IMAGE_TOKENS) * text.vocab_size
    return float(state + kept + tokens * layer + logits) / 2**30


def _random_pack(model: Any, view: View, lengths: Sequence[int]) -> Pack:
    random, samples = np.random.default_rng(0), []
    for length in lengths:
        text = random.integers(min(model.image_token_id, model.text_config.vocab_size), size=length)
        ids = np.concatenate([[model.image_token_id] * view.tokens, text]).astype(np.int32)
        samples.append(Encoded(ids, np.arange(len(ids) - length // 2, len(ids), dtype=np.int32)))
    return pack(ImageRef(_SCREEN, view.shot.id, single=False), samples)


def _hours(seconds: float) -> str:
    return f"{seconds * _PAPER_SAMPLES / 3600:.1f} hours for the paper's data, against its {_PAPER_HOURS}"


def main(
    peak_tflops: Annotated[float | None, typer.Option(min=1, help="For a card that is not listed.")] = None,
) -> None:
    config, model = read_config(_ROOT / "training" / "configs" / "vga-7b.yaml"), architecture()
    if not torch.cuda.is_available():
        flops = useful_flops(model, _IMAGE_TOKENS + _TEXT_TOKENS, _TEXT_TOKENS // 2)
        print(f"Calculated: {calculated_gib(model, config):.1f} GiB, {flops / 1e12:.0f} TFLOP a sample.")
        for name in ("A100", "H100"):
            seconds = flops / (_MIN_SHARE * _PEAKS[name] * 1e12)
            print(f"{name} at {_MIN_SHARE:.0%} of its peak: {_hours(seconds)}")
        return
    card = torch.cuda.get_device_name()
    peak = peak_tflops or next((tflops for name, tflops in _PEAKS.items() if name in card), None)
    if not peak:
        raise SystemExit(f"Give --peak-tflops, the dense bfloat16 peak of the {card}.")
    measured = measure(model, config)
    gib, share = torch.cuda.max_memory_allocated() / 2**30, measured.flops / measured.seconds / (peak * 1e12)
    print(f"{card}: peak memory {gib:.1f} GiB ({torch.cuda.max_memory_reserved() / 2**30:.1f} reserved)")
    print(
        f"{1 / measured.seconds:.2f} samples of {measured.tokens:,} tokens a second, {share:.0%} of the peak"
    )
    print(f"Projected: {_hours(measured.seconds)}")
    if gib > _MAX_GIB or share < _MIN_SHARE:
        raise SystemExit(f"Wanted: at most {_MAX_GIB} GiB, and at least {_MIN_SHARE:.0%}.")


if __name__ == "__main__":
    typer.run(main)
