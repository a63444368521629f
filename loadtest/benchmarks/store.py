"""Times `vga models add` and `pull` against `cp`, `sync` and `sha256sum` in turn."""

import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Annotated, NamedTuple

import typer

from model_store.disk import write_synced
from model_store.formats.tensors import Tensor
from model_store.formats.weights import rewritten
from model_store.streams import Source

MEMORY_LIMIT_MB = 300
BASELINE = "cp, sync, sha256sum"

_CONFIGS = {
    "config.json": {
        "architectures": ["LlavaNextForConditionalGeneration"],
        "model_type": "llava_next",
        "vision_config": {"image_size": 336, "patch_size": 14},
        "image_grid_pinpoints": [[672, 336]],
    },
    "tokenizer.json": {"model": {"type": "BPE", "vocab": {}, "merges": []}},
    "tokenizer_config.json": {"chat_template": "{{ messages }}"},
    "preprocessor_config.json": {"image_processor_type": "LlavaNextImageProcessor"},
}


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mb: float


def synthetic_checkpoint(folder: Path, size: int = 4096, shards: int = 2, seed: int = 0) -> Path:
    """About `size` bytes of noise shaped like a checkpoint: enough for the store, not for an engine."""
    rng = random.Random(seed)

    def noise(length: int) -> Tensor:
        def read() -> Iterator[bytes]:
            for start in range(0, length, 2**20):
                yield rng.randbytes(min(2**20, length - start))

        return Tensor("U8", (length,), length, read)

    files = {
        f"model-{n + 1:05d}-of-{shards:05d}.safetensors": {
            f"vision_tower.vision_model.{n}": noise(size // shards)
        }
        for n in range(shards)
    }
    next(iter(files.values()))["language_model.model.embed_tokens.weight"] = noise(8)
    folder.mkdir(parents=True)
    configs = [Source.of_bytes(name, json.dumps(config).encode()) for name, config in _CONFIGS.items()]
    for source in [*configs, *rewritten(files)]:
        write_synced(folder / source.path, source.read())
    return folder


def measure(*command: str | Path) -> tuple[Cost, bytes]:
    os.sync()  # so that no command pays for the writes of the one before
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"Failed: {' '.join(map(str, command))}")
    seconds, peak_mb = time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6
    return Cost(seconds, usage.ru_utime + usage.ru_stime, peak_mb), output


def one_round(work: Path, checkpoint: Path, store: str | None) -> dict[str, Cost]:
    models = [str(Path(sys.executable).with_name("vga")), "models"]
    where, name = f"--store={store or work / 'store'}", f"benchmark-{time.time_ns()}"
    script = 'cp -r --reflink=never "$0" "$1" && sync && sha256sum "$1"/*'
    baseline, _ = measure("sh", "-c", script, checkpoint, work / "copy")
    shutil.rmtree(work / "copy")
    add, manifest = measure(*models, "add", checkpoint, "--name", name, "--json", where)
    version = json.loads(manifest)["version"]
    pull, _ = measure(*models, "pull", f"{name}@{version}", "--to", work / "copy", where)
    return {BASELINE: baseline, "add": add, "pull": pull}


def main(
    gigabytes: Annotated[float, typer.Option(min=0.001)] = 2.0,
    shards: Annotated[int, typer.Option(min=1, help="One is the hardest: nothing runs in parallel.")] = 1,
    rounds: Annotated[int, typer.Option(min=1)] = 3,
    store: Annotated[
        str | None, typer.Option(help="An s3:// URL. What is added there is left there.")
    ] = None,
) -> None:
    """Exits with 1 when add or pull is slower than the baseline or over 300 MB. Works in TMPDIR."""
    results = []
    with tempfile.TemporaryDirectory() as temporary:
        checkpoint = synthetic_checkpoint(Path(temporary, "checkpoint"), int(gigabytes * 1e9), shards)
        for _ in range(rounds):
            with tempfile.TemporaryDirectory(dir=temporary) as work:
                results.append(one_round(Path(work), checkpoint, store))
    print(f"{gigabytes:g} GB in {shards} file(s), {store or 'a folder'}, median of {rounds}\n")
    print("| | Seconds (range) | CPU seconds | Peak MB | |\n|---|---|---|---|---|")
    limit = median(result[BASELINE].seconds for result in results)
    missed = False
    for step in results[0]:
        seconds, cpu, peak = zip(*(result[step] for result in results), strict=True)
        met = median(seconds) <= limit and max(peak) < MEMORY_LIMIT_MB
        missed |= not met
        spread = f"{median(seconds):.1f} ({min(seconds):.1f} to {max(seconds):.1f})"
        # A child's peak starts at this process's size, which would hide how small the baseline is.
        rest = "|" if step == BASELINE else f"{max(peak):.0f} | {'met' if met else 'MISSED'}"
        print(f"| {step} | {spread} | {median(cpu):.1f} | {rest} |")
    raise typer.Exit(int(missed))


if __name__ == "__main__":
    typer.run(main)
