"""A whole run: check the data, train each stage, export, and add the result to the store."""

import math
import time
from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path

from model_store.records import Lineage, Manifest
from model_store.resolve import ResolvedModel, resolve
from model_store.store import Store
from screens.prompt.families import load_family
from training.fac.batches.plan import Plan, batches, data_digest, pack_examples
from training.fac.batches.samples import read_examples
from training.fac.config import Config, RunPaths
from training.fac.distributed import World
from training.fac.export import export
from training.fac.folder import RunFolder
from training.fac.losses import Step
from training.fac.model.architectures import architecture_of
from training.fac.model.language_model import default_dtype, load_network, prepare
from training.fac.trainer import Trainer, learning_rate
from vga_common.errors import InputError

# A stopped run may go on with other values of these, such as after running out of memory.
_FREE_TO_CHANGE = {"recompute_above", "cache_tower", "checkpoint_steps"}


def make_plans(config: Config, paths: RunPaths, world: World) -> list[Plan]:
    """Reads every sample and every image, and no weights."""
    examples = [read_examples(stage.data, paths.data, paths.images, config.seed) for stage in config.stages]
    model = resolve(config.base, paths.store, weights=False).folder
    architecture_of(load_family(model))
    plans = []
    for stage, stage_examples in zip(config.stages, examples, strict=True):
        packed, skipped = pack_examples(stage_examples, model, config, paths.cache, stage.batch_size, world)
        plans.append(Plan(stage, list(batches(packed, stage, config.seed))))
        for sample in skipped:
            world.say(f"Left out: {sample}.")
        world.say(plans[-1])
    return plans


def train(config: Config, paths: RunPaths, world: World) -> Manifest | None:
    """Goes on from the folder's checkpoint if it has one. Only the main process gets the manifest."""
    store = Store(paths.store)
    store.names()  # A store that cannot be reached should not cost a finished run.
    folder = _run_folder(config, paths, world)
    plans = make_plans(config, paths, world)
    base = resolve(config.base, paths.store)
    dtype = config.dtype or folder.earlier().get("dtype") or default_dtype()
    settings = config.model_dump(mode="json", exclude=_FREE_TO_CHANGE) | {"dtype": dtype}
    lineage = Lineage(parent=_pinned(config.base, base), config=settings, data_digest=data_digest(plans))
    identity = {"base_version": base.version, "data_digest": lineage.data_digest, "processes": world.size}
    with folder.claimed(settings | identity):
        world.say(f"Training in {dtype} on {world.device.type}.")
        network = load_network(base.folder, dtype)
        trainer = Trainer(*prepare(network, base.folder, config, world.device, paths.cache), world)
        _run_stages(plans, trainer, folder, config, world)
        weights = trainer.weights()
        if not world.is_main:
            return None
        exported = export(folder.outputs, base.folder, weights, trainer.model.adapter_config, lineage)
        return store.add(exported, config.name)


def _run_folder(config: Config, paths: RunPaths, world: World) -> RunFolder:
    base = resolve(config.base, paths.store, weights=False).folder
    data = [paths.data / source.file for stage in config.stages for source in stage.data]
    # An adapter's own folder is not the one that it resolves to.
    model = [*base.iterdir(), *Path(config.base).expanduser().glob("*")]
    return RunFolder(paths.out, world, base, config.lora is not None, [*data, *model])


def _pinned(reference: str, base: ResolvedModel) -> str:
    """An alias moves on and a relative path depends on where it is read, so neither is kept."""
    if (path := Path(reference).expanduser()).is_dir():
        return str(path.resolve())
    return f"{base.name}@{base.version}" if "@" in reference else reference


def _run_stages(
    plans: Sequence[Plan], trainer: Trainer, folder: RunFolder, config: Config, world: World
) -> None:
    tokens = [sum(len(pack.ids) for pack in batch) for plan in plans for batch in plan.batches]
    resumed = done = folder.rewind()
    if resumed:
        world.say(f"Resuming after step {resumed:,}.")
    end, started = 0, time.monotonic()
    for plan in plans:
        first, end = end, end + len(plan.batches)
        trainer.begin_stage()
        if first < resumed <= end:
            folder.restore(resumed, trainer)
        before = time.monotonic()
        for batch, images in trainer.fetch(plan.batches[done - first :]):
            rate = learning_rate(plan.stage, done - first, len(plan.batches))
            loss, norm = trainer.step(batch, images, rate, seed=config.seed * 2**32 + done)
            done += 1
            if not math.isfinite(loss + norm):
                raise InputError(
                    f"Stopped at step {done:,} ({plan.stage.name}): the loss is {loss} and the gradient's "
                    f"norm {norm}. Nothing was saved from that step. Try a lower learning_rate."
                )
            now = time.monotonic()
            step = Step(
                step=done,
                stage=plan.stage.name,
                loss=loss,
                gradient_norm=norm,
                learning_rate=rate,
                samples=sum(len(pack.lengths) for pack in batch),
                tokens=tokens[done - 1],
                seconds=round(now - before, 3),
            )
            folder.log(step)
            left = timedelta(seconds=round((now - started) * sum(tokens[done:]) / sum(tokens[resumed:done])))
            status = f"loss {loss:.4f}  lr {rate:.2e}  ETA {left}"
            world.say(f"{step.stage} step {done:,}/{len(tokens):,}  {status}")
            if done % config.checkpoint_steps == 0 or done == end:
                folder.save(done, trainer, with_optimizer=done < end)
            before = time.monotonic()
