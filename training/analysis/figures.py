"""Where a plot goes."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path

from training.common import unstamped
from vga_common.errors import InputError
from vga_common.outputs import OutputFolder, check_output, replacing

DPI = 100
_FIRST_HEIGHTS = {"losses": 360, "attention": 620}  # In pixels, as the first release drew them.


def destination(out: Path | None, command: str, inputs: Sequence[Path]) -> AbstractContextManager[Path]:
    """Checks the path now, and gives a context to write it in. The default is ./COMMAND.png."""
    if out is None:
        name, height = f"{command}.png", _FIRST_HEIGHTS[command]
        return OutputFolder(
            Path(), f"vga analyze {command}", [name], inputs, lambda path: unstamped.is_plot(path, height)
        ).writing(name)
    if out.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"--out {out} must end in .png, .svg or .pdf.")
    check_output(out, inputs)
    return replacing(out)
