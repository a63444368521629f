"""python -m training.shipped.scripts train|measure; docs/contributing.md has the whole commands."""

import random
from collections import Counter, defaultdict
from itertools import chain, islice
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from screens.perception.text.scripts.reader import HEAD, ROUTER
from training.shipped.scripts.scoring import plain, read_labels, readings

app = typer.Typer(add_completion=False)

Data = Annotated[
    Path, typer.Argument(exists=True, help="The folder that the labels' image paths start from.")
]


@app.command()
def train(
    data: Data,
    lines: Annotated[
        int, typer.Option(min=1000, help="Lines to draw. Each takes 50 kB of memory.")
    ] = 120_000,
    epochs: Annotated[int, typer.Option(min=1)] = 8,
    out: Annotated[Path, typer.Option(exists=True, file_okay=False)] = HEAD.parent,
) -> None:
    """Train the router and the head on drawn lines, less the phrases and apps of the transcribed ones."""
    import torch

    from training.shipped.scripts import fonts, network, samples
    from training.shipped.scripts.drawing import Painter
    from training.shipped.scripts.texts import Writer

    labels = read_labels()
    apps = {Path(label.image).name.split("__")[0].split("-")[0] for label in labels}
    phrases = [plain(label.text) for label in labels]
    writer = Writer(data / "modern" / "strings.jsonl", without_apps=apps, without=phrases)
    screens = sorted(path for path in (data / "modern" / "paired").iterdir() if path.suffix != ".xml")
    drawn = samples.drawn_lines(writer, Painter(fonts.install()), seed=0)
    first = np.concatenate([samples.features(pixels) for pixels, *_ in islice(drawn, 300)])
    mean, deviation = first.mean((0, 1)), first.std((0, 1))
    # Real lines are an eighth of the whole at most, taken from screens in no particular order.
    real = islice(samples.real_lines(random.Random(0).sample(screens, len(screens))), lines // 8)
    found = [samples.sample(line, mean, deviation) for line in chain(islice(drawn, lines), real)]
    torch.manual_seed(0)
    head, router = network.Head(), network.Router()
    network.fit(head, router, found, epochs)
    network.export(head, mean, deviation, out / HEAD.name)
    network.export(router, mean, deviation, out / ROUTER.name)


@app.command()
def measure(
    data: Data,
    tesseract: Annotated[bool, typer.Option(help="Score Tesseract instead.")] = False,
    errors: Annotated[bool, typer.Option(help="List the lines that were not read exactly.")] = False,
) -> None:
    """For each script, count the transcribed lines that are read exactly, wrongly, or not at all."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for label, text in readings(data, read_labels(), tesseract=tesseract):
        outcome = "exact" if text == plain(label.text) else "wrong" if text else "unread"
        counts[label.script][outcome] += 1
        if errors and outcome != "exact":
            print(f"{label.image}\t{label.text}\t{text}")
    for script, count in counts.items():
        outcomes = ", ".join(f"{count[outcome]} {outcome}" for outcome in ("exact", "wrong", "unread"))
        print(f"{script}: {outcomes} of {count.total()} ({count['exact'] / count.total():.0%})")


if __name__ == "__main__":
    app()
