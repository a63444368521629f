"""`vga data`."""

import sys
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from vga_common.errors import InputError

if TYPE_CHECKING:
    from training.common.subsets import Role
    from training.data.report import Report
    from training.data.writing.teacher import CostEstimate

data = typer.Typer(help="Build and check training data.", no_args_is_help=True)

Workers = Annotated[int | None, Option(min=1, max=512, help="Processes.", show_default="one for each core")]
TeacherModel = Annotated[str | None, Option(help="Its model, if that server has several.")]


@data.command()
def build(
    screens_dir: Annotated[
        Path, Argument(help="Screenshots, each with a hierarchy of the same stem or none.")
    ],
    out: Annotated[Path, Option(help="The folder for foundation.json, advanced.json and the report.")],
    seed: Annotated[int, Option(help="Decides the wording, the choice of samples and the split.")] = 0,
    per_screen: Annotated[float, Option(min=0.001, max=20, help="Samples for each screen, on average.")] = 3,
    validation: Annotated[float, Option(min=0, max=0.5, help="The share of screens to hold out.")] = 0.05,
    weight: Annotated[
        list[str] | None, Option(help="SUBSET=NUMBER, in place of the paper's weight. Repeatable.")
    ] = None,
    mix: Annotated[list[Path] | None, Option(help="A question set to mix in. Repeatable.")] = None,
    workers: Workers = None,
    text_teacher_url: Annotated[
        str | None, Option(help="An OpenAI-compatible server that is sent each screen's hierarchy.")
    ] = None,
    text_teacher_model: TeacherModel = None,
    vision_teacher_url: Annotated[
        str | None, Option(help="An OpenAI-compatible server that is sent each screenshot.")
    ] = None,
    vision_teacher_model: TeacherModel = None,
    concurrency: Annotated[int, Option(min=1, max=256, help="Requests to teachers at once.")] = 8,
    max_tokens: Annotated[int, Option(min=1, help="The limit for one reply of a teacher.")] = 700,
    yes: Annotated[bool, Option("--yes", help="Spend the estimated tokens without asking.")] = False,
) -> None:
    """Write the paper's dataset from a folder of screens. A run that stops resumes where it was."""
    from training.common import parallel, subsets
    from training.common.cache import CACHE, Cache
    from training.data import build as building
    from training.data.writing import teacher

    given: dict[Role, tuple[str | None, str | None]] = {
        "text": (text_teacher_url, text_teacher_model),
        "vision": (vision_teacher_url, vision_teacher_model),
    }
    options = building.Options(
        seed, per_screen, validation, subsets.weights(weight or ()), mix or (), workers or parallel.cores()
    )
    with ExitStack() as stack:
        servers = {}
        for role, (url, model) in given.items():
            if url:
                servers[role] = stack.enter_context(teacher.connect(role, url, model))
            elif model:
                raise InputError(f"--{role}-teacher-model needs --{role}-teacher-url.")
        teachers = teacher.Teachers(
            servers, Cache(out / CACHE), concurrency, max_tokens, lambda cost: _approve(cost, yes)
        )
        _show(building.build(screens_dir, out, options, teachers if servers else None), out)


@data.command()
def check(
    file: Annotated[Path, Argument(help="LLaVA JSON.")],
    images: Annotated[
        Path | None, Option(help="Where the image paths start.", show_default="the file's folder")
    ] = None,
    referents: Annotated[bool, Option(help="Read each screen and check the answers against it.")] = True,
    cache: Annotated[
        Path | None, Option(help="Keeps the screens' text between runs.", show_default="a build's own")
    ] = None,
    workers: Workers = None,
) -> None:
    """Name every faulty sample and the cause. Exits with 1 if there is one."""
    from training.common import parallel
    from training.common.cache import Cache, own_cache
    from training.data.verification import check as checking

    if images and not images.is_dir():
        raise InputError(f"{images} is not a folder.")
    cache = cache or own_cache(file.parent)
    total, problems = checking.check(
        file,
        images or file.parent,
        cache=Cache(cache) if cache else None,
        workers=workers or parallel.cores(),
        referents=referents,
    )
    for problem in problems:
        print(problem)
    faulty = len({problem.item for problem in problems if problem.fatal})
    causes = ", ".join(f"{cause} {n:,}" for cause, n in Counter(p.cause for p in problems).most_common())
    print(f"{total - faulty:,} of {total:,} samples pass." + (f" Found: {causes}." if causes else ""))
    raise typer.Exit(1 if faulty else 0)


def _approve(cost: "CostEstimate", yes: bool) -> None:
    print(
        f"Teachers: {cost.requests:,} requests, about {cost.prompt_tokens:,} prompt tokens and at most "
        f"{cost.max_reply_tokens:,} reply tokens. Already in the cache: {cost.cached:,} replies.",
        flush=True,
    )
    if cost.requests and not yes and not (sys.stdin.isatty() and typer.confirm("Spend them?")):
        raise InputError("Nothing was spent. Add --yes to go ahead; the screens' text is cached.")


def _show(report: "Report", out: Path) -> None:
    from rich.console import Console

    console = Console(markup=False, highlight=False, emoji=False)
    for table in report.tables():
        console.print(table.for_terminal(title=table.title, title_justify="left", box=None), "")
    for note in report.notes():
        print("".join(char if char.isprintable() else "?" for char in note))
    written = ", ".join(f"{name} ({count:,})" for name, count in report.files.items())
    print(f"Wrote {written} and report.html to {out}.")
