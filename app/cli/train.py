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


def own_cache(data: Path) -> Path | None:
    from training.data.build import CACHE

    return data / CACHE if (data / "screens.jsonl").is_file() else None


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
    from training.fac.config import Places, read_config

    settings = read_config(config)
    if base:
        settings = settings.model_copy(update={"base": base})
    data, out = data or config.parent, out or Path("runs", settings.name)
    places = Places(data, out, cache or own_cache(data) or out / ".cache", images, store)

    from model_store.report import headline
    from training.fac import run
    from training.fac.distributed import Team

    with closing(Team(workers)) as team:
        if check:
            run.make_plans(settings, places, team)
        elif manifest := run.train(settings, places, team):
            print(f"Stored {headline(manifest)}")
