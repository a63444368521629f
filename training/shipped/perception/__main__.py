"""python -m training.shipped.perception train|score; docs/contributing.md has the whole commands."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from screens.hierarchy import parse_hierarchy
from screens.image import decode
from screens.runtime import WEIGHTS
from screens.screen import Screen
from training.render.truth import Truth
from training.shipped.perception import corpus, scoring
from training.shipped.perception.labels import real_screens
from training.shipped.perception.rendered import labels_of

app = typer.Typer(add_completion=False)

Data = Annotated[
    Path, typer.Argument(exists=True, help="The folder that the labels' image paths start from.")
]
Work = Annotated[Path, typer.Option(help="A folder for rendered screens and checkpoints.")]


@app.command()
def train(
    data: Data,
    work: Work,
    screens: int = 10_000,
    steps: int = 15_000,
    further: Annotated[bool, typer.Option(help="Start from the shipped weights.")] = False,
) -> None:
    """Render, train the detector and the relation model, and write them into screens/weights. It resumes."""
    from training.shipped.perception import trainer
    from training.shipped.perception.export import export, imported

    samples = corpus.training_samples(data, work, screens)
    start = imported(WEIGHTS) if further else None
    export(trainer.train(samples, steps, work / "checkpoint.pt", start), WEIGHTS)


@app.command()
def score(
    data: Data,
    work: Work,
    on: Annotated[
        Literal["real", "crawl", "validation", "test"], typer.Option(help="The last two are kits.")
    ],
    screens: Annotated[int, typer.Option(help="How many to render of a kit.")] = 300,
) -> None:
    """Score the documents of screens that no training saw, read from their pixels alone."""
    tally = scoring.new_tally()
    if on == "real":
        for labels in real_screens("test"):
            scoring.score_labels(labels, _open(data / labels.image), tally)
    elif on == "crawl":
        for path in sorted((data / "modern" / "crawl").iterdir()):
            dump = path.with_suffix(".xml")
            if path != dump and dump.exists() and (hierarchy := parse_hierarchy(dump.read_bytes())):
                scoring.score_hierarchy(hierarchy, _open(path), tally)
    else:
        earlier = None
        for path in corpus.rendered(data, work, on, screens):
            truth = Truth.model_validate_json(path.read_bytes())
            screen = _open(path.parent / truth.image)
            if truth.change and earlier:
                scoring.score_twins((earlier[0], truth), (earlier[1], screen), tally)
            else:
                scoring.score_labels(labels_of(truth, screen.shot.pixels), screen, tally)
            earlier = truth, screen
    print(scoring.table(tally))


def _open(path: Path) -> Screen:
    return Screen(decode(path.read_bytes()))


if __name__ == "__main__":
    app()
