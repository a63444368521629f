"""A 7B's training on one GPU, with random weights: python -m loadtest.benchmarks.training_gpu

It fails over 72 GiB, under 40% of the card's bfloat16 peak, or if transformers' Trainer is faster or takes
another first step. With no GPU it only calculates, or with --tiny runs the same code on a tiny model.
"""

import math
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, NamedTuple

import numpy as np
import torch
import transformers
import typer

from loadtest.benchmarks.training import Result, ours, same_step, stock
from loadtest.benchmarks.training_inputs import LLAVA_7B, resize, write_samples
from loadtest.harness.tiny_llava import tiny_llava_next
from training.fac.batches.encoding import Encoded
from training.fac.batches.packing import Pack, pack
from training.fac.batches.plan import Batch, Packed, batches, pack_examples
from training.fac.batches.samples import read_examples
from training.fac.config import Config, Source, read_config
from training.fac.distributed import World

VGA_7B = Path(__file__).parents[2] / "training" / "configs" / "vga-7b.yaml"
_MAX_GIB, _MIN_SHARE = 72, 0.4
_PAPER_SAMPLES, _PAPER_HOURS = 22_300 + 41_400, 32
_IMAGE_TOKENS = 1968  # of a 9:16 screenshot
_TEXT_TOKENS = 300  # An assumption about the paper's samples: about half of them are answers.
# Dense bfloat16 TFLOPS. The first name that the card's own contains counts.
_PEAKS = {"A100": 312, "H100 PCIe": 756, "H100 NVL": 835, "H100": 989, "H200 NVL": 835, "H200": 989}


class Timed(NamedTuple):
    """A contender's steps. The first warms up, so the rates leave it out."""

    steps: Sequence[Batch]
    results: Sequence[Result]

    @property
    def packs(self) -> list[Pack]:
        return [item for batch in self.steps[1:] for item in batch]

    @property
    def seconds(self) -> float:
        return self.results[-1].seconds - self.results[0].seconds

    @property
    def rate(self) -> float:
        return sum(len(item.lengths) for item in self.packs) / self.seconds


class Measured(NamedTuple):
    configured: Timed
    tiled: Timed
    """With every screen as tiles, since transformers' own forward pass has no single view."""
    stock: Timed
    flops: float
    """Useful ones in a second, as configured."""
    gib: float


def architecture() -> Any:
    return transformers.LlavaNextConfig(**LLAVA_7B)


def measure(config: Config, sizes: dict[str, Any], steps: int) -> Measured:
    """Every step has packs of new lengths, so that a kernel which tunes itself to each one is caught."""
    stage, tiles = config.stages[-1], config.model_copy(update={"one_view_share": 0})
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        resize(model := tiny_llava_next(folder / "model"), sizes)
        network = transformers.AutoConfig.from_pretrained(model)
        write_samples(folder / "samples.json", (steps + 2) * stage.batch_size)
        examples = read_examples([Source(file="samples.json")], folder, None, config.seed)

        def planned(config: Config) -> tuple[list[Packed], list[Batch]]:
            packed, _ = pack_examples(examples, model, config, folder, stage.batch_size, World())
            return packed, list(islice(batches(packed, stage, config.seed), steps + 1))

        (_, mixed), (packed, tiled) = planned(config), planned(tiles)
        # Memory peaks in a second pass of the longest kind, when the moments and the gradients exist.
        longest = _longest(packed[0].pack, network.image_token_id, config.max_tokens)
        results = ours([*mixed, [longest, longest]], model, config, folder)
        if not all(math.isfinite(result.loss + result.gradient_norm) for result in results):
            raise SystemExit(f"A loss or a gradient is not finite: {results}")
        configured = Timed(mixed, results[:-1])
        gib = torch.cuda.max_memory_allocated() / 2**30 if torch.cuda.is_available() else 0
        as_tiles = Timed(tiled, ours(tiled, model, tiles, folder))
        examples_of = {item.pack: item.examples for item in packed}
        rows = [example for batch in tiled for item in batch for example in examples_of[item]]
        first = sum(len(item.lengths) for item in tiled[0])
        theirs = Timed(tiled, stock(rows, first, model, tiles, folder))
    flops = sum(useful_flops(network, item.positions, len(item.targets)) for item in configured.packs)
    return Measured(configured, as_tiles, theirs, flops / configured.seconds, gib)


def measure_tiny(config: Config) -> Measured:
    """It has too few screens for a share to be sure of both views, so as configured each is one view."""
    stage = config.stages[-1].model_copy(update={"batch_size": 4})
    return measure(config.model_copy(update={"stages": [stage], "one_view_share": 1}), {}, steps=1)


def useful_flops(model: Any, positions: Any, answers: int) -> float:
    """Of the language model, forward and backward. The tower and recomputed layers earn nothing.

    A token attends to as many as its position says, so the masked part of a pack earns nothing either.
    """
    text = model.text_config
    heads = 2 * (text.num_attention_heads + text.num_key_value_heads) * text.head_dim
    layer = text.hidden_size * (heads + 3 * text.intermediate_size)
    attention = 2 * int(np.sum(positions + 1)) * text.num_attention_heads * text.head_dim
    logits = answers * text.hidden_size * text.vocab_size
    return 6 * float(text.num_hidden_layers * (len(positions) * layer + attention) + logits)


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


def _longest(like: Pack, image_token: int, tokens: int) -> Pack:
    """Two samples on that pack's screen which fill a pass, and whose text is all answers."""
    image = like.ids[like.ids == image_token]
    text = np.random.default_rng(0).integers(image_token, size=(2, (tokens - len(image)) // 2))
    answers = np.arange(text.shape[1], dtype=np.int32) + len(image)
    return pack(like.image, [Encoded(np.append(image, row).astype(np.int32), answers) for row in text])


def shortfalls(measured: Measured, config: Config, peak_tflops: float | None) -> list[str]:
    """Without a peak, as on a CPU, speed is not judged."""
    ours_first, their_first = measured.tiled.results[0], measured.stock.results[0]
    failed = {
        "the Trainer's first loss and gradient norm": not same_step(ours_first, their_first, config),
        f"at most {_MAX_GIB} GiB": measured.gib > _MAX_GIB,
    }
    if peak_tflops:
        failed["at least the Trainer's speed"] = measured.tiled.rate < measured.stock.rate
        slow = measured.flops < _MIN_SHARE * peak_tflops * 1e12
        # The count of operations is that of full training.
        failed[f"at least {_MIN_SHARE:.0%} of the peak"] = slow and not config.lora
    return [wanted for wanted, missed in failed.items() if missed]


def _report(measured: Measured) -> None:
    packs = measured.configured.packs
    lengths = [len(item.ids) for item in packs]
    branching = sum(item.branches for item in packs)
    print(f"{len(packs)} packs of {min(lengths):,} to {max(lengths):,} tokens, of which {branching} branch")
    print("| | Samples a second | First loss | First gradient norm |\n|---|---|---|---|")
    names = "vga train", "vga train, tiles only", "Trainer, tiles only"
    for name, timed in zip(names, measured[:3], strict=True):
        first = timed.results[0]
        print(f"| {name} | {timed.rate:.2f} | {first.loss:.4f} | {first.gradient_norm:.4f} |")
    print(f"{measured.tiled.rate / measured.stock.rate:.2f} times as fast")


def _sample_flops() -> float:
    return useful_flops(architecture(), np.arange(_IMAGE_TOKENS + _TEXT_TOKENS), _TEXT_TOKENS // 2)


def _hours(flops_a_second: float) -> str:
    hours = _sample_flops() * _PAPER_SAMPLES / flops_a_second / 3600
    return f"{hours:.1f} hours for the paper's data with no shared pass, against its {_PAPER_HOURS}"


def _peak(given: float | None) -> float:
    card = torch.cuda.get_device_name()
    if not (peak := given or next((tflops for name, tflops in _PEAKS.items() if name in card), None)):
        raise SystemExit(f"Give --peak-tflops, the dense bfloat16 peak of the {card}.")
    return peak


def main(
    file: Annotated[Path, typer.Option("--config", help="Its last stage is timed.")] = VGA_7B,
    peak_tflops: Annotated[float | None, typer.Option(min=1, help="For a card that is not listed.")] = None,
    tiny: Annotated[bool, typer.Option("--tiny", help="Use a tiny model, and judge no speed.")] = False,
) -> None:
    config = read_config(file)
    if tiny:
        measured, peak = measure_tiny(config), None
    elif torch.cuda.is_available():
        peak = _peak(peak_tflops)
        measured = measure(config, LLAVA_7B, steps=3)
    else:
        gib = calculated_gib(architecture(), read_config(VGA_7B))
        print(f"Calculated for {VGA_7B.name}: {gib:.1f} GiB, {_sample_flops() / 1e12:.0f} TFLOP a sample.")
        for name in ("A100", "H100"):
            print(f"{name} at {_MIN_SHARE:.0%} of its peak: {_hours(_MIN_SHARE * _PEAKS[name] * 1e12)}")
        return
    _report(measured)
    if peak:
        print(f"{torch.cuda.get_device_name()}: peak memory {measured.gib:.1f} GiB")
    if peak and not config.lora:
        print(f"{measured.flops / (peak * 1e12):.0%} of the peak, which projects to {_hours(measured.flops)}")
    if missed := shortfalls(measured, config, peak):
        raise SystemExit(f"Wanted: {'; '.join(missed)}.")


if __name__ == "__main__":
    typer.run(main)
