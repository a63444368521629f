"""The screens of a folder: finding them, and opening one with its hierarchy and its cached text."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import astuple
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from pydantic import TypeAdapter, ValidationError

from screens.geometry import Box
from screens.hierarchy import Hierarchy, parse_hierarchy
from screens.image import Screenshot, content_id, decode, looks_like_image
from screens.perception.text import ocr
from screens.perception.text.line import Line
from screens.perception.text.scripts import reader
from screens.screen import Screen
from training.common.cache import Cache, digest
from vga_common.errors import InputError

MAX_FILE_BYTES = 100_000_000
_READABLE = (".png", ".jpg", ".jpeg", ".webp")
# Files of these formats are collected too, so that the report names each one as skipped.
_UNREADABLE = (".heic", ".heif", ".avif", ".gif", ".bmp", ".tif", ".tiff", ".jxl")
_HIERARCHIES = (".xml", ".json", ".XML", ".JSON")
_LINES = TypeAdapter(list[tuple[str, Box, float, tuple[int, ...]]])


class Opened(NamedTuple):
    screen: Screen
    app: str
    """Empty when it is not known."""
    warning: str
    """Why its hierarchy could not be read."""


def find_screens(folder: Path) -> list[Path]:
    """Every image at any depth, in an order that no file system changes."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder.")
    found = sorted(_images(folder))
    if not found:
        raise InputError(f"{folder} holds no PNG, JPEG or WebP file.")
    return found


def _images(folder: Path) -> Iterator[Path]:
    """Also yields each folder that cannot be listed, so that it is reported like an unreadable image."""
    errors: list[OSError] = []
    root = folder.resolve()
    linked: set[Path] = set()

    def enters(path: Path) -> bool:
        if not path.is_symlink():
            return True
        target = path.resolve()
        known = target in linked or target.is_relative_to(root) or root.is_relative_to(target)
        linked.add(target)
        return not known

    # Hidden names are a tool's own, such as the `._shot.png` that macOS leaves in an archive.
    for parent, folders, names in os.walk(folder, onerror=errors.append, followlinks=True):
        folders[:] = [name for name in sorted(folders) if name[0] != "." and enters(Path(parent, name))]
        yield from filter(_is_image, (Path(parent, name) for name in names if name[0] != "."))
    yield from (Path(error.filename) for error in errors)


def _is_image(path: Path) -> bool:
    """Decides by the suffix, or by the first bytes if the suffix is unknown."""
    if path.suffix.lower() in _READABLE + _UNREADABLE:
        return True
    if path.suffix in _HIERARCHIES or not path.is_file():
        return False
    with suppress(OSError), path.open("rb") as file:
        return looks_like_image(file.read(4096))
    return False


def open_screen(image: Path, cache: Cache | None) -> Opened:
    """Without a readable hierarchy, the pixels alone are used."""
    try:
        if image.is_dir():
            raise InputError("This folder cannot be listed; check its permissions.")
        shot = decode(_checked(image).read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read it: {error.strerror}.") from None
    hierarchy, warning = None, ""
    try:
        hierarchy = _hierarchy(image)
    except (InputError, OSError) as error:
        warning = str(error)
    screen = Screen(shot, hierarchy, lines=_lines(shot, cache))
    named, separator, _ = image.stem.partition("__")
    app = named if separator else hierarchy.package if hierarchy else ""
    return Opened(screen, app, warning)


def _checked(path: Path) -> Path:
    if path.stat().st_size > MAX_FILE_BYTES or not path.is_file():
        raise InputError(f"{path.name} is not a plain file of at most {MAX_FILE_BYTES:,} bytes.")
    return path


def _hierarchy(image: Path) -> Hierarchy | None:
    places = [image.with_suffix(suffix) for suffix in _HIERARCHIES]
    if image.parent.name == "screenshots":  # Rico's interaction traces
        places.append(image.parents[1] / "view_hierarchies" / f"{image.stem}.json")
    found = (parse_hierarchy(_checked(path).read_bytes()) for path in places if path.is_file())
    return next(filter(None, found), None)


def _lines(shot: Screenshot, cache: Cache | None) -> list[Line]:
    key = digest("ocr", _ocr_version(), shot.id)
    try:
        rows = _LINES.validate_python(cache.get(key) if cache else None)
    except ValidationError:
        rows = [astuple(line) for line in ocr.read_lines(shot.pixels)]
        if cache:
            cache.put(key, rows)
    return [Line(*row) for row in rows]


@cache
def _ocr_version() -> list[str]:
    """Hashes of the reading code and its weights, so that any change to them renews the cache."""
    files = [*sorted(Path(ocr.__file__).parent.rglob("*.py")), reader.ROUTER, reader.HEAD]
    return [*(content_id(file.read_bytes()) for file in files), version("rapidocr")]
