"""`vga train` against transformers' Trainer, on the same samples.

Both take one step from the same weights, with the same frozen tower and the same LoRA. The Trainer gets one
sample at a time, so it pays for no padding. Loading and tokenizing are not timed; ours starts with no cache.
"""

import math
import time
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, NamedTuple

import torch
import transformers
import typer
from transformers.trainer_callback import PrinterCallback

from model_store.resolve import resolve
from screens.prompt.families import LlavaNext, load_family
from screens.prompt.views import View
from training.common.cache import Cache, digest, own_cache
from training.fac.batches.encoding import Encoder
from training.fac.batches.plan import load_picture, pack_examples
from training.fac.batches.samples import Example, read_examples
from training.fac.config import Config, Source, read_config
from training.fac.distributed import World
from training.fac.model.architectures import architecture_of
from training.fac.model.language_model import TrainableModel, load_network, prepare
from training.fac.model.tower import image_processor, pixels
from training.fac.trainer import Trainer

_IGNORED = -100


class Result(NamedTuple):
    seconds: float
    loss: float
    gradient_norm: float


def now() -> float:
    """CPU time where there is no GPU, so that other work on the machine does not count."""
    if not torch.cuda.is_available():
        return time.process_time()
    torch.cuda.synchronize()
    return time.perf_counter()


def ours(examples: Sequence[Example], model: Path, config: Config, texts: Path, scratch: Path) -> Result:
    world, stage = World(workers=1), config.stages[-1]
    packed, _ = pack_examples(examples, model, config, texts, stage.batch_size, world)
    trainer = Trainer(
        *prepare(load_network(model, config.dtype), model, config, world.device, scratch), world
    )
    trainer.begin_stage()
    started = now()
    ((batch, images),) = trainer.fetch([[item.pack for item in packed]])
    outcome = trainer.step(batch, images, stage.learning_rate, config.seed)
    return Result(now() - started, *outcome)


def stock(examples: Sequence[Example], model: Path, config: Config, texts: Path, scratch: Path) -> Result:
    encoder, processor = Encoder(model), image_processor(model)
    family = encoder.prompter.family
    rows: list[dict[str, Any]] = []
    for example in examples:
        assert example.image
        picture, _ = load_picture(example.image, config, Cache(texts))
        ids, answers = (torch.as_tensor(array).long() for array in encoder.encode(example, picture))
        labels = torch.full_like(ids, _IGNORED).index_put((answers,), ids[answers])
        images = pixels(processor, View(picture.screen.shot, family, picture.single))
        rows.append({"input_ids": ids, "labels": labels} | {key: value[0] for key, value in images.items()})
    network, architecture = load_network(model, config.dtype), architecture_of(family)
    getattr(network.model, architecture.tower).requires_grad_(False)
    if config.lora:
        torch.manual_seed(config.seed)
        TrainableModel(network, architecture).adapt(config.lora)
    arguments = transformers.TrainingArguments(
        scratch,
        per_device_train_batch_size=1,
        gradient_accumulation_steps=len(rows),
        bf16=config.dtype == "bfloat16",
        max_steps=1,
        learning_rate=config.stages[-1].learning_rate,
        logging_steps=1,
        save_strategy="no",
        disable_tqdm=True,
        use_cpu=not torch.cuda.is_available(),
    )
    if config.recompute_above is not None:
        network.gradient_checkpointing_enable()
    trainer = transformers.Trainer(network, arguments, transformers.default_data_collator, rows)
    trainer.remove_callback(PrinterCallback)
    trainer.model_accepts_loss_kwargs = True  # The mean over all answer tokens, and not a mean of means.
    started = now()
    loss = trainer.train().training_loss
    return Result(now() - started, loss, trainer.state.log_history[0]["grad_norm"])


def main(
    config: Annotated[Path, typer.Argument(help="A training config.")],
    file: Annotated[Path, typer.Argument(help="LLaVA JSON.")],
    screens: Annotated[int, typer.Option(min=1, help="Take all samples of this many screens.")] = 3,
) -> None:
    settings = read_config(config)
    model = resolve(settings.base).folder
    if isinstance(load_family(model), LlavaNext):  # transformers' own forward pass has no single view.
        settings = settings.model_copy(update={"one_view_share": 0})
    examples = read_examples([Source(file=file.name)], file.parent, None, settings.seed)
    images = sorted(
        {example.image for example in examples if example.image}, key=lambda path: digest(path.name)
    )
    chosen = [example for example in examples if example.image in images[:screens]]
    print(f"{len(chosen)} samples on {len(images[:screens])} screens")
    print("| | Samples a second | Loss | Gradient norm |\n|---|---|---|---|")
    results = []
    for name, run in (("vga train", ours), ("Trainer", stock)):
        with TemporaryDirectory() as scratch:
            result = run(chosen, model, settings, own_cache(file.parent) or Path(scratch), Path(scratch))
        results.append(result)
        rate = len(chosen) / result.seconds
        print(f"| {name} | {rate:.3f} | {result.loss:.5f} | {result.gradient_norm:.5f} |")
    print(f"{results[1].seconds / results[0].seconds:.2f} times as fast")
    tolerance = 1e-4 if settings.dtype == "float32" else 0.02
    if not math.isclose(results[0].loss, results[1].loss, rel_tol=tolerance):
        raise SystemExit("The losses differ.")


if __name__ == "__main__":
    typer.run(main)
