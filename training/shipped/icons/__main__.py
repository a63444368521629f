"""python -m training.shipped.icons train|measure|cover|speed; docs/contributing.md has the whole commands."""

import pickle
import random
from collections import Counter, defaultdict
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from time import perf_counter
from typing import Annotated

import numpy as np
import typer
from numpy.typing import NDArray

from screens.geometry import Box
from screens.hierarchy import parse_hierarchy
from screens.image import Pixels, decode
from screens.perception.icons import WEIGHTS
from screens.perception.regions import resized
from screens.perception.text.line import Line
from screens.perception.text.ocr import read_lines
from screens.screen import Screen
from training.common.jsonfile import read_rows
from training.shipped.icons.fonts import find_glyphs, read_classes
from training.shipped.icons.real import is_held_out, match, read_labels, real_patches
from training.shipped.icons.synthetic import Painter
from vga_common.outputs import check_output, replacing

app = typer.Typer(add_completion=False)

Labels = Annotated[list[Path], typer.Argument(exists=True, help="JSONL files of labelled icons.")]
Screens = Annotated[Path, typer.Option(exists=True, help="The folder of the labelled screenshots.")]
Cache = Annotated[Path | None, typer.Option(help="A folder of your own in which to keep OCR results.")]

_PER_CLASS = 600
_BROAD_CLASSES = {
    "other": 8,
    "letter": 8,
    "none": 3,
    "switch on": 2,
    "switch off": 2,
    "person": 2,
    "share": 2,
    "photo": 0,
}


@app.command()
def train(
    labels: Labels,
    screens: Screens,
    icon_fonts: Annotated[Path, typer.Option(exists=True, help="Unpacked icon font packages.")],
    text_fonts: Annotated[Path, typer.Option(exists=True)] = Path("/usr/share/fonts"),
    ocr_cache: Cache = None,
    steps: int = 4500,
    out: Path = WEIGHTS,
) -> None:
    """Train on drawn icons and on the labelled screens that are not held out."""
    import torch

    from training.shipped.icons.network import build, export, fit

    check_output(out, [*labels, *screens.iterdir()])
    rand = random.Random(0)
    torch.manual_seed(0)
    samples: list[tuple[str, NDArray[np.uint8]]] = []
    backdrops = []
    for name, found in sorted(read_labels(labels).items()):
        if not is_held_out(name):
            pixels = decode((screens / name).read_bytes()).pixels
            samples += real_patches(pixels, _lines(name, pixels, ocr_cache), found, rand)
            backdrops.append(resized(pixels, (135, 240)))
    print("real patches:", Counter(name for name, _ in samples).most_common(8))
    painter = Painter(find_glyphs(icon_fonts), sorted(text_fonts.rglob("*.ttf")), backdrops, seed=0)
    classes = [entry.name for entry in read_classes()]
    for name in classes:
        samples += [(name, painter.sample(name)) for _ in range(_PER_CLASS * _BROAD_CLASSES.get(name, 1))]
    network = build(len(classes))
    fit(
        network,
        np.stack([patch for _, patch in samples]),
        np.array([classes.index(name) for name, _ in samples]),
        steps,
    )
    with replacing(out) as partial_file:
        export(network, classes, partial_file)


@app.command()
def measure(labels: Labels, screens: Screens, ocr_cache: Cache = None) -> None:
    """On the held-out screens: how many labelled icons become elements, and with the right name."""
    counts: Counter[str] = Counter()
    for name, found in sorted(read_labels(labels).items()):
        if not is_held_out(name):
            continue
        screen = _load(screens / name, ocr_cache)
        marks = {box: e for e in screen.elements if not e.text for box in (e.box, e.content)}
        counts["screens"] += 1
        for label in found:
            wanted = label.placed(screen.size)
            # A label may mark the glyph where the element is the disc around it.
            around = (box for box, e in marks.items() if e.kind != "image" and wanted.contains(*e.tap))
            box = match(wanted, list(marks)) or next(around, None)
            counts["icons"] += 1
            counts["found"] += box is not None
            if label.name not in (None, "photo", "other"):
                names = [name for name, _ in marks[box].names] if box else []
                counts["icons with a class"] += 1
                counts["found and named first"] += label.name in names[:1]
                counts["found and named in three"] += label.name in names[:3]
    print(dict(counts))


@app.command()
def cover(questions: Annotated[Path, typer.Argument(exists=True)], ocr_cache: Cache = None) -> None:
    """For a grounding file: the share of targets that hold some element's tap, which bounds any locator."""
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    rows = sorted((row.fields for row in read_rows(questions)), key=itemgetter("image"))
    for image, group in groupby(rows, itemgetter("image")):
        asked = [row for row in group if row["boxes"]]
        plain = informed = _load(questions.parent / image, ocr_cache)
        if asked and asked[0].get("hierarchy"):
            informed = plain.with_hierarchy(
                parse_hierarchy((questions.parent / asked[0]["hierarchy"]).read_bytes())
            )
        for row in asked:
            counts[row["kind"]]["targets"] += 1
            for source, screen in (("pixels", plain), ("with hierarchy", informed)):
                counts[row["kind"]][source] += any(
                    Box(*box).contains(*e.tap) for box in row["boxes"] for e in screen.elements
                )
    for kind, count in sorted(counts.items()):
        print(kind, dict(count))


@app.command()
def speed(screens: Screens, count: int = 30) -> None:
    """Median milliseconds to read a screen, from its decoded pixels to its document."""
    paths = sorted(path for path in screens.iterdir() if path.suffix in (".jpg", ".png", ".webp"))
    times, elements = [], 0
    for path in paths[:: max(len(paths) // count, 1)][:count]:
        screen, start = Screen(decode(path.read_bytes())), perf_counter()
        elements += len(screen.elements)
        times.append(perf_counter() - start)
    print(f"{1000 * np.median(times):.0f} ms, over {len(times)} screens with {elements} elements")


def _load(path: Path, cache: Path | None) -> Screen:
    shot = decode(path.read_bytes())
    return Screen(shot, lines=_lines(path.name, shot.pixels, cache))


def _lines(name: str, pixels: Pixels, cache: Path | None) -> tuple[Line, ...]:
    if not cache:
        return read_lines(pixels)
    kept = cache / f"{name}.pkl"
    if not kept.exists():
        with replacing(kept) as unfinished:
            unfinished.write_bytes(pickle.dumps(read_lines(pixels)))
    lines: tuple[Line, ...] = pickle.loads(kept.read_bytes())
    return lines


if __name__ == "__main__":
    app()
