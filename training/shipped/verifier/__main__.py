"""python -m training.shipped.verifier train|calibrate; docs/contributing.md has the whole commands."""

import pickle
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Annotated

import typer

from screens.grounding.trust import calibration
from screens.image import decode
from screens.runtime import WEIGHTS
from screens.screen import Screen
from training.common.parallel import cores, on_cores
from training.shipped.perception.corpus import rendered
from training.shipped.verifier.data.mixture import Mixture
from training.shipped.verifier.data.pages import Page
from training.shipped.verifier.data.real import real_jobs, rendered_page
from training.shipped.verifier.fitting import fit
from training.shipped.verifier.validation import attempts
from vga_common.outputs import replacing

app = typer.Typer(add_completion=False)

Data = Annotated[
    Path, typer.Argument(exists=True, help="The folder that the labels' image paths start from.")
]
_RENDERED = 400


@app.command()
def train(
    data: Data,
    work: Annotated[Path, typer.Option(help="A folder for rendered screens, documents and checkpoints.")],
    encoder_steps: int = 2400,
    steps: int = 15_000,
    further: Annotated[bool, typer.Option(help="Start from the shipped weights.")] = False,
) -> None:
    """Read the labelled screens, train the encoder and the resolver, and calibrate them. It resumes."""
    from training.shipped.verifier.encoding import train_encoder
    from training.shipped.verifier.export import export, imported
    from training.shipped.verifier.resolving import train_resolver

    drawn = [partial(rendered_page, path) for path in rendered(data, work, "train", _RENDERED)]
    real = _pages(work / "real-pages", list(real_jobs(data).values()))
    mixture = Mixture(data / "modern" / "strings.jsonl", real, _pages(work / "rendered-pages", drawn))
    encoder, start = (
        imported(WEIGHTS) if further else (train_encoder(mixture, encoder_steps, work / "encoder.pt"), None)
    )
    export(encoder, train_resolver(encoder, mixture, steps, work / "resolver.pt", start), WEIGHTS)
    calibrate(data)


@app.command()
def calibrate(data: Data) -> None:
    """Fit the thresholds on the validation requests. Do it again whenever a shipped network changes."""
    fitted = fit(*attempts(data, cache(lambda path: Screen(decode(path.read_bytes())))))
    with replacing(calibration.FILE) as unfinished:
        unfinished.write_text(fitted.model_dump_json(indent=2) + "\n")


def _pages(kept: Path, jobs: Sequence[Callable[[], Page]]) -> list[Page]:
    if not kept.exists():
        with replacing(kept) as unfinished:
            unfinished.write_bytes(pickle.dumps(list(on_cores("Reading", jobs, cores()))))
    pages: list[Page] = pickle.loads(kept.read_bytes())
    return pages


if __name__ == "__main__":
    app()
