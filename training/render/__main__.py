"""python -m training.render"""

import argparse
import itertools
import sys
from pathlib import Path
from typing import get_args

from training.render.preview import contact_sheet
from training.render.run import render
from training.render.truth import Split, read_truths
from vga_common.errors import InputError
from vga_common.outputs import replacing


def main() -> None:
    parser = argparse.ArgumentParser(
        "python -m training.render", description="Renders labelled phone screens."
    )
    parser.add_argument("out", type=Path, help="an empty folder, or one that an earlier run left unfinished")
    parser.add_argument("--strings", type=Path, required=True, help="interface strings, as JSON Lines")
    parser.add_argument("--count", type=int, default=100, help="screens, not counting twins")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--split", choices=get_args(Split), default="train", help="decides the UI kits")
    parser.add_argument("--twins", type=float, default=0.1, help="the share of screens that get a twin")
    parser.add_argument("--workers", type=int, default=1, help="browsers to run at once")
    parser.add_argument(
        "--preview", type=Path, help="a new PNG file: twelve screens with their truth drawn on"
    )
    options = vars(parser.parse_args())
    preview, out = options.pop("preview"), options["out"]
    try:
        if preview and preview.exists():
            raise InputError(f"{preview} already exists.")
        made = render(**options)
        if preview:
            with replacing(preview) as partial:
                contact_sheet(out, list(itertools.islice(read_truths(out), 12))).save(partial, "PNG")
    except (InputError, OSError) as error:
        sys.exit(f"Error: {error}")
    print(f"Rendered {made} screens into {out}.")


if __name__ == "__main__":
    main()
