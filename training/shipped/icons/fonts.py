"""The classes, and their glyphs in open icon fonts."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from vga_common.errors import InputError

_QTAWESOME = {
    "materialdesignicons": "mdi",
    "fontawesome": "fa",
    "phosphor": "ph",
    "remixicon": "ri",
    "codicon": "cod",
    "elusiveicons": "el",
}
_STYLE = re.compile(r"-(outlined?|fill|filled|line|bold|light|thin|alt|variant|circle|box|square|sharp)$")


@dataclass(frozen=True)
class IconClass:
    name: str
    glyphs: tuple[str, ...]
    aliases: tuple[str, ...]


@dataclass(frozen=True)
class Glyph:
    font: Path
    family: str
    char: str


def read_classes() -> list[IconClass]:
    lines = Path(__file__).with_name("classes.txt").read_text().splitlines()
    rows = (line.split("|") for line in lines if not line.startswith("#"))
    return [
        IconClass(
            name.strip(), tuple(glyphs.split()), tuple(filter(None, map(str.strip, aliases.split(","))))
        )
        for name, glyphs, aliases in rows
    ]


def find_glyphs(folder: Path) -> dict[str, list[Glyph]]:
    """By class. A glyph whose name shares no first word with any class's glyph goes to `other`."""
    owner = {glyph: entry.name for entry in read_classes() for glyph in entry.glyphs}
    related = {glyph.rpartition(":")[2].split("-")[0] for glyph in owner} | {
        "circle",
        "square",
        "alpha",
        "numeric",
    }
    found = defaultdict(list)
    for glyph, scopes, name in _all_glyphs(folder):
        while True:
            keys = [*(f"{scope}:{name}" for scope in scopes), name]
            match = next((owner[key] for key in keys if key in owner), None)
            if match or not _STYLE.search(name):
                break
            name = _STYLE.sub("", name)
        if match or (len(name) > 2 and related.isdisjoint(name.split("-"))):
            found[match or "other"].append(glyph)
    if not found:
        raise InputError(f"No icon fonts under {folder}; docs/contributing.md says how to fetch them.")
    return found


def _all_glyphs(folder: Path) -> Iterator[tuple[Glyph, tuple[str, ...], str]]:
    for charmap in sorted(folder.rglob("*-charmap-*.json")):
        font = charmap.with_name(charmap.name.replace("-charmap", "")).with_suffix(".ttf")
        family = next(short for long, short in _QTAWESOME.items() if font.name.startswith(long))
        for name, code in json.loads(charmap.read_text()).items():
            yield Glyph(font, family, chr(int(code, 16))), (family,), name
    for charmap in folder.rglob("MaterialIcons-Regular.json"):
        for name, code in json.loads(charmap.read_text()).items():
            yield (
                Glyph(charmap.with_suffix(".ttf"), "mat", chr(int(code, 16))),
                ("mat",),
                name.replace("_", "-"),
            )
    for css in folder.rglob("css/ionicons.css"):
        rules = re.findall(r'\.ion-(ios-|md-|)([\w-]+):before \{\s*content: "(.)"', css.read_text())
        for style, name, char in rules:
            yield Glyph(css.parents[1] / "fonts/ionicons.ttf", "ion", char), (style.rstrip("-"), "ion"), name
