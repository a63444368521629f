"""A run's folder: its settings, its losses, and the checkpoint to resume from."""

import fcntl
import json
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import torch
from accelerate.utils import gather_object

from model_store.disk import sync_folder, write_synced
from model_store.formats.checkpoint import ADAPTER_CONFIG, ADAPTER_WEIGHTS, LINEAGE
from training.common import unstamped
from training.fac.distributed import World
from training.fac.export import ADAPTER, EXPORT
from training.fac.losses import LOSSES, Step
from training.fac.trainer import Trainer
from vga_common.errors import InputError
from vga_common.outputs import OutputFolder, check_output, replacing

_IDENTITY = "run.json"
_WHOLE = "whole"
_CHECKPOINT_FILE = re.compile(rf"[0-9]{{6,}}/({_WHOLE}|[0-9]+\.pt)")


class RunFolder:
    outputs: OutputFolder
    """Only the main process has it, since no other writes these files."""

    def __init__(self, path: Path, world: World, base: Path, lora: bool, inputs: Sequence[Path]) -> None:
        """Refuses a folder in which the run would replace an input, or a file that it did not write."""
        self._path, self._world = path.resolve() if ".." in path.parts else path, world
        self._checkpoints = self._path / "checkpoints"
        self._on_main(lambda: self._inspect(base, lora, inputs))

    @contextmanager
    def claimed(self, identity: dict[str, Any]) -> Iterator[None]:
        """Refuses a folder that holds anything but this same run, or that another process is using."""
        with ExitStack() as stack:
            self._on_main(lambda: self._claim(identity, stack))
            yield

    def earlier(self) -> dict[str, Any]:
        """The identity of the run whose checkpoint is here. Without a checkpoint it is empty."""
        if not any(self._checkpoints.glob(f"*/{_WHOLE}")):
            return {}
        return dict(json.loads((self._path / _IDENTITY).read_bytes()))

    def rewind(self) -> int:
        """Gives the step of the last whole checkpoint, and cuts the loss log back to it."""
        done = max((int(mark.parent.name) for mark in self._checkpoints.glob(f"*/{_WHOLE}")), default=0)
        if self._world.is_main and (log := self._path / LOSSES).exists():
            with replacing(log) as partial:
                partial.write_bytes(b"".join(log.read_bytes().splitlines(keepends=True)[:done]))
        return done

    def log(self, step: Step) -> None:
        if self._world.is_main:
            with (self._path / LOSSES).open("a", encoding="utf-8") as file:
                print(step.model_dump_json(), file=file, flush=True)
                os.fsync(file.fileno())

    def save(self, done: int, trainer: Trainer, with_optimizer: bool) -> None:
        """Each process writes its shard. The earlier checkpoint is deleted once this one is whole."""
        shard = self._shard(done)
        shard.parent.mkdir(parents=True, exist_ok=True)
        trainable = trainer.model.trainable_weights()
        weights = {name: weight.detach() for name, weight in trainable.items()}
        moments = [trainer.optimizer.state[weight] for weight in trainable.values()]
        with shard.open("wb") as file:
            torch.save({"weights": weights, "moments": moments if with_optimizer else []}, file)
            file.flush()
            os.fsync(file.fileno())
        self._world.wait()
        if self._world.is_main:
            write_synced(shard.with_name(_WHOLE), [])
            sync_folder(shard.parent)
            sync_folder(self._checkpoints)
            # The `whole` markers are deleted first, so that a kill leaves no partial checkpoint with one.
            for path in sorted(self._checkpoints.glob("*/*"), key=lambda path: path.name != _WHOLE):
                ours = _CHECKPOINT_FILE.fullmatch(f"{path.parent.name}/{path.name}")
                if ours and path.parent != shard.parent and not path.parent.is_symlink():
                    path.unlink()
                    with suppress(OSError):
                        path.parent.rmdir()

    def restore(self, done: int, trainer: Trainer) -> None:
        saved = torch.load(self._shard(done), map_location="cpu", mmap=True, weights_only=True)
        weights, device = trainer.model.trainable_weights(), self._world.device
        with torch.no_grad():
            for name, weight in weights.items():
                weight.copy_(saved["weights"][name].to(device))
        for weight, moments in zip(weights.values(), saved["moments"], strict=False):
            trainer.optimizer.state[weight] = {
                key: value.to(device, copy=True) if torch.is_tensor(value) else value
                for key, value in moments.items()
            }

    def _shard(self, done: int) -> Path:
        return self._checkpoints / f"{done:06d}" / f"{self._world.rank}.pt"

    def _on_main(self, step: Callable[[], None]) -> None:
        """Runs `step` in the main process, and raises its error in all, so that none is left waiting."""
        refusals = []
        if self._world.is_main:
            try:
                step()
            except InputError as error:
                refusals.append(str(error))
        for refusal in gather_object(refusals):
            raise InputError(refusal)

    def _inspect(self, base: Path, lora: bool, inputs: Sequence[Path]) -> None:
        if not (self._path / _IDENTITY).exists() and any(self._path.glob("[!.]*")):
            raise self._refusal("holds files that are not a run's")
        adapter = [f"{ADAPTER}/{name}" for name in (LINEAGE, ADAPTER_CONFIG, ADAPTER_WEIGHTS)]
        names = [_IDENTITY, EXPORT, *(adapter if lora else [LINEAGE])]
        self.outputs = OutputFolder(
            self._path, "vga train", names, inputs, lambda path: unstamped.of_run(path, base)
        )
        # The log grows with every step, so it is known by its lines and not by a stamp.
        check_output(log := self._path / LOSSES, inputs)
        if log.is_symlink() or (log.exists() and not _is_log(log)):
            raise self._refusal(f"holds a {LOSSES} that is not as a run left it")

    def _claim(self, identity: dict[str, Any], stack: ExitStack) -> None:
        self._path.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(self._path, os.O_RDONLY)
        stack.callback(os.close, descriptor)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise self._refusal("is in use by another run") from None
        earlier = self.earlier()
        if earlier and (changed := [key for key, value in identity.items() if earlier.get(key) != value]):
            raise self._refusal(f"holds a run that differs in {', '.join(changed)}")
        with self.outputs.writing(_IDENTITY) as partial:
            partial.write_text(json.dumps(identity, indent=2), "utf-8")

    def _refusal(self, cause: str) -> InputError:
        return InputError(f"{self._path} {cause}. Give another --out.")


def _is_log(path: Path) -> bool:
    *lines, _torn = path.read_bytes().split(b"\n")
    try:
        return all(Step.model_validate_json(line).step == number for number, line in enumerate(lines, 1))
    except ValueError:
        return False
