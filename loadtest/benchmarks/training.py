"""`vga train` against transformers' Trainer, on the same samples.

Both take one step from the same weights, with the same frozen tower and the same LoRA. The Trainer gets one
sample at a time, so it pays for no padding. Loading and tokenizing are not timed; ours starts with no cache.
"""

import gc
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
from training.fac.batches.plan import Batch, load_picture, pack_examples
from training.fac.batches.samples import Example, read_examples
from training.fac.config import Config, Source, read_config
from training.fac.distributed import World
from training.fac.model.architectures import architecture_of
from training.fac.model.language_model import TrainableModel, default_dtype, load_network, prepare
from training.fac.model.tower import image_processor, pixels
from training.fac.trainer import Trainer

_IGNORED = -100


class Result(NamedTuple):
    seconds: float
    """From the start of the first step to the end of this one."""
    loss: float
    gradient_norm: float


def now() -> float:
    """CPU time where there is no GPU, so that other work on the machine does not count."""
    if not torch.cuda.is_available():
        return time.process_time()
    torch.cuda.synchronize()
    return time.perf_counter()


def ours(batches: Sequence[Batch], model: Path, config: Config, scratch: Path) -> list[Result]:
    """A step on each batch."""
    world, results = World(workers=1), []
    trainer = Trainer(*prepare(_load(model, config), model, config, world.device, scratch), world)
    trainer.begin_stage()
    started = now()
    for batch, images in trainer.fetch(batches):
        outcome = trainer.step(batch, images, config.stages[-1].learning_rate, config.seed)
        results.append(Result(now() - started, *outcome))
    return results


def stock(
    examples: Sequence[Example], batch_size: int, model: Path, config: Config, scratch: Path
) -> list[Result]:
    """A step on each `batch_size` examples, in their order."""
    encoder, processor = Encoder(model), image_processor(model)
    family = encoder.prompter.family
    rows: list[dict[str, Any]] = []
    for example in examples:
        assert example.image
        picture, _ = load_picture(example.image, config, Cache(scratch))
        ids, answers = (torch.as_tensor(array).long() for array in encoder.encode(example, picture))
        labels = torch.full_like(ids, _IGNORED).index_put((answers,), ids[answers])
        images = pixels(processor, View(picture.screen.shot, family, picture.single))
        rows.append({"input_ids": ids, "labels": labels} | {key: value[0] for key, value in images.items()})
    network, architecture = _load(model, config), architecture_of(family)
    getattr(network.model, architecture.tower).requires_grad_(False)
    if config.lora:
        torch.manual_seed(config.seed)
        TrainableModel(network, architecture).adapt(config.lora)
    arguments = transformers.TrainingArguments(
        scratch,
        per_device_train_batch_size=1,
        gradient_accumulation_steps=batch_size,
        train_sampling_strategy="sequential",
        bf16=network.dtype == torch.bfloat16,
        num_train_epochs=1,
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
    trainer.add_callback(recorder := _Recorder())
    trainer.train()
    return recorder.results


class _Recorder(transformers.TrainerCallback):  # type: ignore[misc]
    def __init__(self) -> None:
        self.results: list[Result] = []
        self._started = now()

    def on_log(self, *_: Any, logs: dict[str, float], **__: Any) -> None:
        if "loss" in logs:
            self.results.append(Result(now() - self._started, logs["loss"], logs["grad_norm"]))


def _load(model: Path, config: Config) -> Any:
    """First frees the previous contender's model, since a card has room for one."""
    gc.collect()
    torch.cuda.empty_cache()
    return load_network(model, config.dtype or default_dtype())


def same_step(first: Result, second: Result, config: Config) -> bool:
    loss, norm = (1e-4, 1e-3) if (config.dtype or default_dtype()) == "float32" else (0.02, 0.1)
    return math.isclose(first.loss, second.loss, rel_tol=loss) and math.isclose(
        first.gradient_norm, second.gradient_norm, rel_tol=norm
    )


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
    with TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        texts, most = own_cache(file.parent) or scratch, settings.stages[-1].batch_size
        packed, _ = pack_examples(chosen, model, settings, texts, most, World(workers=1))
        (first,) = ours([[item.pack for item in packed]], model, settings, scratch)
        (second,) = stock(chosen, len(chosen), model, settings, scratch)
    print("| | Samples a second | Loss | Gradient norm |\n|---|---|---|---|")
    for name, result in (("vga train", first), ("Trainer", second)):
        rate = len(chosen) / result.seconds
        print(f"| {name} | {rate:.3f} | {result.loss:.5f} | {result.gradient_norm:.5f} |")
    print(f"{second.seconds / first.seconds:.2f} times as fast")
    if not same_step(first, second, settings):
        raise SystemExit("The losses or the gradients differ.")


if __name__ == "__main__":
    typer.run(main)
