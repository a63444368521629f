"""The screens that the networks learn from and are scored on, kept in one working folder."""

import pickle
from functools import partial
from pathlib import Path

from screens.image import decode
from training.common.cache import digest
from training.common.parallel import cores, on_cores
from training.render.run import render
from training.render.truth import SUFFIX, Split, Truth
from training.shipped.perception.labels import LabelledScreen, real_screens
from training.shipped.perception.rendered import labels_of
from training.shipped.perception.samples import Sample, prepare
from vga_common.outputs import replacing

_TWINS: dict[Split, float] = {"train": 0.1, "validation": 0.6, "test": 0.6}


def rendered(data: Path, work: Path, split: Split, count: int) -> list[Path]:
    """The truth files of the first `count` screens and their twins. Those that are missing are rendered."""
    folder = work / split
    render(folder, count, 0, split, data / "modern" / "strings.jsonl", twins=_TWINS[split], workers=cores())
    paths = sorted(folder.glob(f"*{SUFFIX}"))
    screens = set(sorted({path.name.partition("__")[0] for path in paths})[:count])
    return [path for path in paths if path.name.partition("__")[0] in screens]


def training_samples(data: Path, work: Path, count: int) -> list[Sample]:
    kept = work / "prepared"
    kept.mkdir(parents=True, exist_ok=True)
    jobs = {
        kept / path.name.removesuffix(SUFFIX): partial(_from_truth, path)
        for path in rendered(data, work, "train", count)
    }
    for screen in real_screens("train"):
        jobs[kept / digest(screen.model_dump())] = partial(_from_labels, screen, data)
    missing = [path for path in jobs if not path.exists()]
    for path, sample in zip(missing, on_cores("Preparing", [jobs[p] for p in missing], cores()), strict=True):
        with replacing(path) as unfinished:
            unfinished.write_bytes(pickle.dumps(sample))
    samples: list[Sample] = [pickle.loads(path.read_bytes()) for path in jobs]
    return [sample for sample in samples if sample.parts]


def _from_truth(path: Path) -> Sample:
    truth = Truth.model_validate_json(path.read_bytes())
    pixels = decode((path.parent / truth.image).read_bytes()).pixels
    return prepare(labels_of(truth, pixels), pixels, real=False)


def _from_labels(screen: LabelledScreen, data: Path) -> Sample:
    return prepare(screen, decode((data / screen.image).read_bytes()).pixels, real=True)
