"""One name for each icon, and its drawing in several icon sets. icons.txt has "-" where a set lacks one."""

import re
from functools import cache
from pathlib import Path

# For each set: its column in icons.txt, then the files of its outlined and filled drawings.
SETS = {
    **{
        f"material-{shape}": (
            "material",
            f"@material-symbols/svg-400/{shape}/{{}}.svg",
            f"@material-symbols/svg-400/{shape}/{{}}-fill.svg",
        )
        for shape in ("outlined", "rounded", "sharp")
    },
    "lucide": ("lucide", "lucide-static/icons/{}.svg", "lucide-static/icons/{}.svg"),
    "framework7": ("framework7", "framework7-icons/svg/{}.svg", "framework7-icons/svg/{}_fill.svg"),
    "ionicons": ("ionicons", "ionicons/dist/svg/{}-outline.svg", "ionicons/dist/svg/{}.svg"),
    "bootstrap": ("bootstrap", "bootstrap-icons/icons/{}.svg", "bootstrap-icons/icons/{}-fill.svg"),
}
_HEADER, *_ROWS = (line.split() for line in Path(__file__).with_name("icons.txt").read_text().splitlines())
NAMES = {row[0]: dict(zip(_HEADER, row, strict=True)) for row in _ROWS}
_NOT_DRAWN = re.compile(r"<!--.*?-->|<title>.*?</title>|\sclass=\"[^\"]*\"", re.DOTALL)


@cache
def svg(modules: Path, icon_set: str, name: str, filled: bool) -> str:
    column, outline, fill = SETS[icon_set]
    if (own := NAMES[name][column]) == "-":
        return svg(modules, "material-rounded", name, filled)
    path = modules / fill.format(own)
    if not (filled and path.exists()):
        path = modules / outline.format(own)
    return " ".join(_NOT_DRAWN.sub("", path.read_text(encoding="utf-8")).split())
