"""`vga train`."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from app.cli.data import Workers
from app.cli.models import StoreUrl

Images = Annotated[
    Path | None, Option(help="Where the image paths start.", show_default="each data file's folder")
]
CacheFolder = Annotated[
    Path | None, Option(help="Keeps screen text and the tower's outputs.", show_default="a build's own")
]


def train(
    config: Annotated[Path, Argument(help="A YAML file, such as those in training/configs.")],
    data: Annotated[
        Path | None, Option(help="The folder of its data files.", show_default="the config's folder")
    ] = None,
    images: Images = None,
    out: Annotated[Path | None, Option(help="The run's folder.", show_default="runs/NAME")] = None,
    base: Annotated[str | None, Option(help="The model to start from, in place of the config's.")] = None,
    cache: CacheFolder = None,
    check: Annotated[bool, Option("--check", help="Only check the data and print the plan.")] = False,
    workers: Workers = None,
    store: StoreUrl = None,
) -> None:
    """Fine-tune a model in stages and add it to the store. A run that stops resumes where it was."""
    from training.common.cache import own_cache
    from training.fac.config import RunPaths, read_config

    settings = read_config(config)
    if base:
        settings = settings.model_copy(update={"base": base})
    data, out = data or config.parent, out or Path("runs", settings.name)
    paths = RunPaths(data, out, cache or own_cache(data) or out / ".cache", images, store)

    from model_store.report import headline
    from training.fac import run
    from training.fac.distributed import World

    with closing(World(workers)) as world:
        if check:
            run.make_plans(settings, paths, world)
        elif manifest := run.train(settings, paths, world):
            print(f"Stored {headline(manifest)}")
