"""Recognizes a command's output files by their content, when `OutputFolder` has no stamp for them.

The first release left no stamps, so these checks describe its formats and must not follow later changes.
A check may raise on a file of another form, which `OutputFolder` treats as not ours.
"""

import filecmp
import hashlib
import html
import json
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from PIL import Image

from training.common.cache import digest

_SAMPLE = ["id", "image", "subset", "source", "conversations"]
_SCREEN = ["image", "app", "split", "hierarchy", "nodes"]
_RESULTS = ["dataset", "system", "judge", "notes", "metric", "metrics", "calibration", "rows"]
_PAGE_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def of_build(path: Path) -> bool:
    if path.name == "report.html":
        return _is_page(path, "Dataset")
    report = _as_written(path.with_name("report.json"), indent=2)
    counts, screens, seed = report["files"], report["screens"], report["seed"]
    if path.name == "report.json":
        return "need_teacher" in report
    # Not `splitlines`, which also splits at characters that a sample may hold.
    lines = path.read_bytes().decode().removesuffix("\n").split("\n")
    if path.name == "screens.jsonl":
        rows = (json.loads(line) for line in lines)
        sides = [row["split"] for row in rows if list(row) == _SCREEN]
        return len(lines) == len(sides) == screens["read"] and all(
            sides.count(side) == screens[side] for side in ("train", "validation")
        )
    samples = (json.loads(line.removesuffix(",")) for line in lines[1:-1])
    whole = (lines[0], lines[-1], len(lines) - 2) == ("[", "]", counts[path.name])
    return whole and _are_as_built(samples, path, seed)


def of_evaluation(path: Path) -> bool:
    results = _as_written(path.with_name("results.json"), indent=1)
    return list(results) == _RESULTS and (
        path.name == "results.json" or _is_page(path, results["dataset"]["name"])
    )


def of_run(path: Path, base: Path) -> bool:
    """`base` is the folder of the model that the run starts from."""
    match path.name:
        case "run.json":
            return {"stages", "base_version", "data_digest"} <= set(_as_written(path, indent=2))
        case "lineage.json":
            return list(json.loads(path.read_bytes())) == ["parent", "config", "data_digest"]
        case "adapter_config.json":
            keys = ["peft_type", "base_model_name_or_path", "r", "lora_alpha", "target_modules"]
            return list(_as_written(path, indent=2)) == keys
        case "adapter_model.safetensors":
            return of_run(path.with_name("adapter_config.json"), base)
    # Beside its weights, an export holds only copies of the base's files and of the run's notes.
    sources = base, path.parent, path.parent / "adapter"
    index = path / "model.safetensors.index.json"
    shards = (
        json.loads(index.read_bytes())["weight_map"].values() if index.exists() else ["model.safetensors"]
    )
    weights = {index.name, *shards}
    return (path / "lineage.json").is_file() and all(
        file.name in weights
        or any((s / file.name).is_file() and filecmp.cmp(file, s / file.name, False) for s in sources)
        for file in path.iterdir()
    )


def is_plot(path: Path, height: int | None = None) -> bool:
    with Image.open(path) as image:
        return image.info["Software"].startswith("Matplotlib") and height in (None, image.height)


def _as_written(path: Path, indent: int) -> Any:
    """Its JSON, if it is still laid out as the command left it."""
    text = path.read_text("utf-8")
    document = json.loads(text)
    if text.removesuffix("\n") != json.dumps(document, indent=indent):
        raise ValueError(f"{path} was edited.")
    return document


def _is_page(path: Path, title: str) -> bool:
    with path.open(encoding="utf-8") as file:
        return f'{_PAGE_POLICY}">\n<title>{title}</title>' in html.unescape(file.read(2000))


def _are_as_built(samples: Iterable[dict[str, Any]], file: Path, seed: int) -> bool:
    """A sample's id is a hash of its text and of its screen, so it shows an edit."""
    screen_id = cache(lambda image: hashlib.sha256(image.read_bytes()).hexdigest()[:32])
    matched: set[Path] = set()
    unmatched: set[Path] = set()
    for sample in samples:
        if list(sample) != _SAMPLE:
            return False
        said = [turn["value"] for turn in sample["conversations"]]
        said[0] = said[0].removeprefix("<image>\n")
        draft = [sample["subset"], sample["source"], list(zip(said[::2], said[1::2], strict=True))]
        if (image := file.parent / sample["image"]).is_file():
            (matched if sample["id"] == digest(seed, draft, screen_id(image))[:15] else unmatched).add(image)
    # A screen that was captured again matches none of its samples, and is newer than they are.
    written = file.stat().st_mtime_ns
    return all(image not in matched and image.stat().st_mtime_ns > written for image in unmatched)
