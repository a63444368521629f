"""A folder of rendered screens. Nothing in it is replaced unless the renderer wrote it."""

from pathlib import Path
from random import Random
from typing import NamedTuple

from pydantic import BaseModel, ValidationError

from training.render.truth import SUFFIX, Split, Truth
from training.render.uiautomator import dump
from vga_common.errors import InputError

_MANIFEST = "render.json"
_SUFFIXES = (".jpg", ".xml", SUFFIX)


class Job(BaseModel, frozen=True, extra="forbid"):
    """The settings that decide what screen number N looks like."""

    split: Split
    seed: int
    twins: float
    strings_sha256: str

    def has_twin(self, index: int) -> bool:
        return Random(f"twin {self.split} {self.seed} {index}").random() < self.twins

    def names(self, index: int) -> list[str]:
        """`vga data build` takes the part before `__` as the app, and keeps an app in one split."""
        app = f"{self.split}-{self.seed}-{index:06d}"
        return [f"{app}__screen", f"{app}__twin"][: 1 + self.has_twin(index)]


class Shot(NamedTuple):
    truth: Truth
    jpeg: bytes


class Folder:
    def __init__(self, path: Path, job: Job) -> None:
        self.path, self.job = path, job

    def check(self) -> None:
        """Refuses a folder that is neither empty nor from this same job."""
        manifest = self.path / _MANIFEST
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"{self.path} is not a folder.")
        if not manifest.exists():
            if self.path.exists() and any(not p.name.startswith(".") for p in self.path.iterdir()):
                raise InputError(
                    f"{self.path} holds files that the renderer did not write. Choose an empty folder."
                )
            return
        try:
            earlier = Job.model_validate_json(manifest.read_bytes())
        except ValidationError:
            raise InputError(f"{manifest} was not written by the renderer. Choose an empty folder.") from None
        if differences := [f"{name}={value}" for name, value in earlier if getattr(self.job, name) != value]:
            raise InputError(
                f"{self.path} was rendered with {', '.join(differences)}. Use the same, or another folder."
            )

    def claim(self) -> None:
        self.check()
        self.path.mkdir(parents=True, exist_ok=True)
        if not (self.path / _MANIFEST).exists():
            (self.path / _MANIFEST).write_text(self.job.model_dump_json(indent=2))

    def lacks(self, index: int) -> bool:
        if self._marker(index).exists():
            return True
        files = self._files(index)
        present = [file for file in files if file.exists() or file.is_symlink()]
        if present and present != files:
            raise InputError(
                f"{present[0]} is not part of a whole rendered screen, and would be replaced. Move it away."
            )
        return not present

    def write(self, index: int, shots: list[Shot]) -> None:
        if not self.lacks(index):
            return
        # The marker tells a later run that these files are unfinished and may be replaced.
        self._marker(index).touch()
        for truth, jpeg in shots:
            (self.path / truth.image).write_bytes(jpeg)
            (self.path / f"{truth.name}.xml").write_bytes(dump(truth))
            (self.path / f"{truth.name}{SUFFIX}").write_bytes(
                truth.model_dump_json(exclude_defaults=True).encode()
            )
        self._marker(index).unlink(missing_ok=True)

    def _files(self, index: int) -> list[Path]:
        return [self.path / f"{name}{suffix}" for name in self.job.names(index) for suffix in _SUFFIXES]

    def _marker(self, index: int) -> Path:
        return self.path / f".writing-{index}"
