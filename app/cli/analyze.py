"""`vga analyze`: what a training run did."""

from contextlib import closing
from pathlib import Path
from statistics import fmean
from typing import Annotated

import typer
from typer import Argument, Option

from app.cli.data import Workers
from app.cli.models import StoreUrl
from app.cli.train import CacheFolder, Images
from vga_common.errors import InputError

analyze = typer.Typer(help="Look at training runs and their models.", no_args_is_help=True)

OneView = Annotated[bool, Option("--one-view", help="Show one view and the screen's text, instead of tiles.")]
Plot = Annotated[Path | None, Option(help="A .png, .svg or .pdf file.", show_default="COMMAND.png")]


@analyze.command()
def losses(
    runs: Annotated[list[Path], Argument(help="The folders of runs, finished or not.")],
    out: Plot = None,
) -> None:
    """Plot each stage's loss with a degree-3 fit, across runs."""
    from training.analysis import curves, figures
    from training.fac.losses import LOSSES

    destination = figures.destination(out, "losses", [run / LOSSES for run in runs])
    found = curves.read_curves(runs)
    with destination as file:
        curves.plot(found, file)
    for curve in found:
        print(
            f"{curve.run}, {curve.stage}: {len(curve.losses):,} steps, fitted loss {curve.fit[0]:.3f} to "
            f"{curve.fit[-1]:.3f}, scatter {curve.scatter:.3f}"
        )


@analyze.command()
def attention(
    image: Annotated[Path, Argument(help="A screenshot.")],
    question: Annotated[str, Argument(help="What to ask about it.")],
    base: Annotated[str, Option(help="The model before training.")],
    tuned: Annotated[str, Option(help="The model after it.")],
    one_view: OneView = False,
    max_tokens: Annotated[int, Option(min=1, max=4096, help="The limit for each answer.")] = 48,
    out: Plot = None,
    store: StoreUrl = None,
) -> None:
    """Compare two models' attention from answer tokens to image tokens, with heat maps."""
    from model_store.resolve import resolve
    from screens.image import decode
    from screens.prompt.prompter import Picture
    from screens.screen import Screen
    from training.analysis import figures

    destination = figures.destination(out, "attention", [image])
    picture = Picture(Screen(decode(image.read_bytes())), single=one_view, with_text=one_view)
    models = {"base": resolve(base, store).folder, "tuned": resolve(tuned, store).folder}

    from training.analysis.attention import attend, plot

    results = {name: attend(model, image, picture, question, max_tokens) for name, model in models.items()}
    for name, result in results.items():
        print(f"{name}: {fmean(result.totals):.3f} of attention on the image; {result.answer!r}")
    with destination as file:
        plot(picture, question, results, file)


@analyze.command()
def score(
    files: Annotated[list[Path], Argument(help="LLaVA JSON that no model was trained on.")],
    model: Annotated[list[str], Option(help="Repeatable. The others are compared with the first.")],
    one_view: OneView = False,
    limit: Annotated[int | None, Option(min=1, help="A seeded choice of N samples from each file.")] = None,
    images: Images = None,
    cache: CacheFolder = None,
    workers: Workers = None,
    store: StoreUrl = None,
) -> None:
    """Compare models by their loss on held-out answers, with 95% intervals."""
    from tempfile import TemporaryDirectory

    from model_store.resolve import resolve
    from training.analysis.score import score_samples, summary
    from training.common.cache import own_cache
    from training.fac.batches.plan import pack_examples
    from training.fac.batches.samples import read_examples
    from training.fac.config import PromptConfig, Source
    from training.fac.distributed import World

    examples = read_examples([Source(file=str(file), limit=limit) for file in files], Path(), images, seed=0)
    folders = [resolve(name, store).folder for name in model]
    prompt_config = PromptConfig(one_view_share=float(one_view))
    with closing(World(workers)) as world, TemporaryDirectory() as temporary:
        if world.size > 1:
            raise InputError("Scoring runs in one process; start it without accelerate.")
        kept = cache or own_cache(files[0].parent)
        scores = []
        for folder in folders:
            packed, _ = pack_examples(examples, folder, prompt_config, kept or Path(temporary), 64, world)
            scores.append(score_samples(folder, packed, kept))
    print("| File | Model | Loss | Against the first | Exact answers |\n|---|---|---|---|---|")
    for number, file in enumerate(files):
        own = [[m for m in found if m.file == number] for found in scores]
        for name, found in zip(model, own, strict=True):
            print(f"| {file.name} ({len(found):,}) | {name} | {' | '.join(summary(found, own[0]))} |")
