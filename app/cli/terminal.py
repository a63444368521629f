"""What `vga ask` and `vga screen` share: their options, and printing a screen's text safely."""

import re
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from vga_common.errors import InputError
from vga_common.outputs import check_output

if TYPE_CHECKING:
    from pydantic import BaseModel

ImageArgument = Annotated[Path, typer.Argument(help="A PNG, JPEG or WebP screenshot.")]
HierarchyOption = Annotated[Path | None, typer.Option(help="uiautomator XML, Appium source or Rico JSON.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the whole reply.")]


def check_drawing(draw: Path | None, inputs: Iterable[Path | None]) -> None:
    if draw and draw.suffix.lower() not in (".png", ".jpg", ".jpeg", ".webp"):
        raise InputError(f"--draw {draw}: end the name in .png, .jpg or .webp.")
    if draw:
        check_output(draw, inputs)


def show(reply: "BaseModel | str") -> None:
    # A pipe on Windows is not UTF-8, and a screen may say anything.
    encoding = sys.stdout.encoding or "utf-8"
    if isinstance(reply, str):
        # Text from a screen must not send escape codes to the terminal.
        spaced = re.sub(r"[^\S\n]", " ", reply)  # A no-break space does not count as printable.
        printable = "".join(char for char in spaced if char.isprintable() or char == "\n")
        print(printable.encode(encoding, "backslashreplace").decode(encoding))
    else:
        print(reply.model_dump_json(indent=2, ensure_ascii=encoding.lower() != "utf-8"))


def note_hierarchy(path: Path | None, use: str) -> None:
    if path and use != "used":
        why = "does not describe this screen" if use == "stale" else "is empty"
        print(f"{path} {why}, so only the pixels were used.", file=sys.stderr)
