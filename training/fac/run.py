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
from training.fac.batches.plan import Plan, batches, data_digest, pack_lessons
from training.fac.batches.samples import read_lessons
from training.fac.config import Config, Places
from training.fac.distributed import Team
from training.fac.export import export
from training.fac.folder import RunFolder
from training.fac.losses import Step
from training.fac.model.architectures import parts_of
from training.fac.model.language_model import load_network, prepare
from training.fac.trainer import Learner, learning_rate
from vga_common.errors import InputError

# A stopped run may go on with other values of these, such as after running out of memory.
_FREE_TO_CHANGE = {"recompute_above", "cache_tower", "checkpoint_steps"}


def make_plans(config: Config, places: Places, team: Team) -> list[Plan]:
    """Reads every sample and every image, and no weights."""
    lessons = [read_lessons(stage.data, places.data, places.images, config.seed) for stage in config.stages]
    model = resolve(config.base, places.store, weights=False).folder
    parts_of(load_family(model))
    plans = []
    for stage, taught in zip(config.stages, lessons, strict=True):
        packed, skipped = pack_lessons(taught, model, config, places.cache, stage.batch_size, team)
        plans.append(Plan(stage, list(batches(packed, stage, config.seed))))
        for sample in skipped:
            team.say(f"Left out: {sample}.")
        team.say(plans[-1])
    return plans


def train(config: Config, places: Places, team: Team) -> Manifest | None:
    """Goes on from the folder's checkpoint if it has one. Only the first process gets the manifest."""
    store = Store(places.store)
    store.names()  # A store that cannot be reached should not cost a finished run.
    folder = _run_folder(config, places, team)
    plans = make_plans(config, places, team)
    base = resolve(config.base, places.store)
    settings = config.model_dump(mode="json", exclude=_FREE_TO_CHANGE)
    lineage = Lineage(parent=_pinned(config.base, base), config=settings, data_digest=data_digest(plans))
    identity = {"base_version": base.version, "data_digest": lineage.data_digest, "processes": team.size}
    with folder.claimed(settings | identity):
        network = load_network(base.folder, config.dtype)
        learner = Learner(*prepare(network, base.folder, config, team.device, places.cache), team)
        _run_stages(plans, learner, folder, config, team)
        weights = learner.weights()
        if not team.leads:
            return None
        exported = export(folder.outputs, base.folder, weights, learner.student.adapter_config, lineage)
        return store.add(exported, config.name)


def _run_folder(config: Config, places: Places, team: Team) -> RunFolder:
    base = resolve(config.base, places.store, weights=False).folder
    data = [places.data / source.file for stage in config.stages for source in stage.data]
    # An adapter's own folder is not the one that it resolves to.
    model = [*base.iterdir(), *Path(config.base).expanduser().glob("*")]
    return RunFolder(places.out, team, base, config.lora is not None, [*data, *model])


def _pinned(reference: str, base: ResolvedModel) -> str:
    """An alias moves on and a relative path depends on where it is read, so neither is kept."""
    if (path := Path(reference).expanduser()).is_dir():
        return str(path.resolve())
    return f"{base.name}@{base.version}" if "@" in reference else reference


def _run_stages(
    plans: Sequence[Plan], learner: Learner, folder: RunFolder, config: Config, team: Team
) -> None:
    tokens = [sum(len(pack.ids) for pack in batch) for plan in plans for batch in plan.batches]
    resumed = done = folder.rewind()
    if resumed:
        team.say(f"Resuming after step {resumed:,}.")
    end, started = 0, time.monotonic()
    for plan in plans:
        first, end = end, end + len(plan.batches)
        learner.begin_stage()
        if first < resumed <= end:
            folder.restore(resumed, learner)
        before = time.monotonic()
        for batch, images in learner.fetch(plan.batches[done - first :]):
            rate = learning_rate(plan.stage, done - first, len(plan.batches))
            loss, norm = learner.step(batch, images, rate, seed=config.seed * 2**32 + done)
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
            team.say(
                f"{step.stage} step {done:,}/{len(tokens):,}  loss {loss:.4f}  lr {rate:.2e}  ETA {left}"
            )
            if done % config.checkpoint_steps == 0 or done == end:
                folder.save(done, learner, with_optimizer=done < end)
            before = time.monotonic()
