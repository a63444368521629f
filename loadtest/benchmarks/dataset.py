"""Time and memory of `vga data build` as the folder grows."""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from random import Random
from typing import Annotated, NamedTuple

import psutil
import typer
from PIL import Image, ImageDraw, ImageFont

from training.common.parallel import cores
from training.common.sources import find_screens
from training.data.writing.goals import GOALS

SIZES = 200, 600, 2000
MEMORY_LIMIT_MB = 2000
RICO_SCREENS = 66_000
_LINEAR_WITHIN = 1.25


class Cost(NamedTuple):
    screens: int
    samples: int
    seconds: float
    cpu_seconds: float
    peak_mb: float


def draw_screens(folder: Path, count: int) -> None:
    """Each is different, and quick to read: a small picture with two labels and a button. Ten make an app."""
    folder.mkdir()
    font = ImageFont.load_default(11)
    for number in range(count):
        rng = Random(number)
        image = Image.new("RGB", (144, 256), "white")
        pen = ImageDraw.Draw(image)
        labels = [goal.labels[0] for goal in rng.sample(GOALS, 3)]
        for label, top in zip(labels, (30, 90), strict=False):
            pen.text((rng.randrange(8, 50), top + rng.randrange(40)), label, "black", font)
        top = rng.randrange(160, 205)
        pen.rounded_rectangle((16, top, 128, top + 20), 4, rng.choice(("#1565c0", "#2e9d42", "#c62828")))
        pen.text((72, top + 10), labels[2], "white", font, "mm")
        image.save(folder / f"app{number // 10}__{number}.png")


def measure(screens: Path, out: Path) -> Cost:
    """Measures an uncached build and all its workers. Memory is the sum of their resident sets."""
    command = [str(Path(sys.executable).with_name("vga")), "data", "build", str(screens), "--out", str(out)]
    start, before, peak = time.perf_counter(), os.times(), 0
    with psutil.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                tree = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in tree))
            time.sleep(0.2)
    if process.returncode:
        sys.exit(f"Failed: {' '.join(command)}")
    after, report = os.times(), json.loads((out / "report.json").read_text())
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    samples = sum(report["files"].values())
    return Cost(report["screens"]["read"], samples, time.perf_counter() - start, cpu, peak / 1e6)


def _link_some(source: Path, folder: Path, count: int) -> None:
    folder.mkdir()
    images = find_screens(source)
    for number, image in enumerate(Random(0).sample(images, min(count, len(images)))):
        for file in (image, image.with_suffix(".json"), image.with_suffix(".xml")):
            if file.exists():
                (folder / f"{number}{file.suffix}").symlink_to(file.resolve())


def main(
    real: Annotated[Path | None, typer.Option(help="Real screens, to project Rico's time from.")] = None,
    sample: Annotated[int, typer.Option(min=1, help="How many of them to read.")] = 60,
) -> None:
    """Exits with 1 when a further screen costs more in a larger folder, or memory passes 2 GB."""
    costs = []
    with tempfile.TemporaryDirectory() as temporary:
        work = Path(temporary)
        for size in SIZES:
            draw_screens(work / f"{size}", size)
            costs.append(measure(work / f"{size}", work / f"{size}-out"))
        further = [(b.cpu_seconds - a.cpu_seconds) / (b.screens - a.screens) for a, b in pairwise(costs)]
        if real:
            _link_some(real, work / "real", sample)
            costs.append(measure(work / "real", work / "real-out"))
            start_up = max(costs[0].cpu_seconds - further[0] * costs[0].screens, 0)
            further.append((costs[-1].cpu_seconds - start_up) / costs[-1].screens)
    print(f"{cores()} workers\n")
    print("| Screens | Samples | Seconds | CPU seconds | For each further screen | Peak MB |")
    print("|---|---|---|---|---|---|")
    for row, (screens, samples, seconds, cpu, peak) in enumerate(costs):
        kind, each = "drawn" if row < len(SIZES) else "real", f"{further[row - 1]:.3f}" if row else ""
        print(f"| {screens:,} {kind} | {samples:,} | {seconds:.0f} | {cpu:.0f} | {each} | {peak:.0f} |")
    if real:
        print(f"\nRico's {RICO_SCREENS:,} screens: about {further[-1] * RICO_SCREENS / 3600:.0f} core-hours.")
    linear = further[1] <= _LINEAR_WITHIN * further[0]
    raise typer.Exit(int(not linear or max(cost.peak_mb for cost in costs) >= MEMORY_LIMIT_MB))


if __name__ == "__main__":
    typer.run(main)
