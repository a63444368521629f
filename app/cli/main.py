"""The top level of `vga`: every command, and the one place where errors become a line of text."""

import atexit
import gc
import os
import sys

import typer

from app.cli.analyze import analyze
from app.cli.ask import ask
from app.cli.data import data
from app.cli.evaluate import evaluate
from app.cli.models import models
from app.cli.screen import screen
from app.cli.serve import engine, serve
from app.cli.train import train
from vga_common.errors import InputError

cli = typer.Typer(
    help="Ask a phone screenshot a question; get an answer tied to the screen, with a tap point.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
cli.command()(ask)
cli.command()(screen)
cli.command()(serve)
cli.command()(engine)
cli.add_typer(data, name="data")
cli.command()(train)
cli.add_typer(analyze, name="analyze")
cli.add_typer(models, name="models")
cli.command("eval")(evaluate)


def _leave_quickly() -> None:
    """Leaves our objects to the operating system: collecting torch's would add a second to every command.

    A library built with nanobind, such as Triton 3.9, then lists them as leaks. It has no switch for that,
    so standard error ends here, after the command's own output and its libraries' exit handlers.
    """
    gc.freeze()
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)


def main() -> None:
    atexit.register(_leave_quickly)
    try:
        sys.exit(cli(standalone_mode=False, args=sys.argv[1:] or ["--help"]))
    except typer.TyperException as error:
        problem = error.format_message()
    except typer.Abort:
        problem = "Stopped."
    except OSError as error:
        problem = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    except InputError as error:
        problem = str(error)
    sys.exit(f"vga: {' '.join(problem.split())}")
