"""The UI kits. Each has a template of macros, one for each component, and a stylesheet that themes it."""

from dataclasses import dataclass, field

from training.render.truth import Split


@dataclass(frozen=True)
class Kit:
    name: str
    split: Split
    looks: tuple[str, ...]
    weight: float = 1
    """Its share of its split, relative to the others."""
    packages: dict[str, str] = field(default_factory=dict)
    tonal: bool = True
    """Whether its backgrounds may be tinted with the accent colour. Otherwise they are grey."""
    coloured_bars: bool = True
    variants: dict[str, str] = field(default_factory=dict)
    """How the procedural kit draws what this one lacks."""
    shapes: dict[str, str] = field(default_factory=dict)


KITS = {
    kit.name: kit
    for kit in (
        Kit("procedural", "train", ("free", "free", "free", "ios", "material"), 4.5),
        Kit(
            "framework7", "train", ("ios", "ios", "material"), 1.3, {"framework7": "9.2.0"},
            coloured_bars=False,
        ),
        Kit("ionic", "train", ("ios", "ios", "material"), 1.4, {"@ionic/core": "9.1.2"}, tonal=False),
        Kit("mdui", "train", ("material",), 1, {"mdui": "2.1.5"}),
        Kit("material_web", "train", ("material",), 1, {"@material/web": "2.5.0"}),
        Kit("onsen", "train", ("ios", "material"), 0.8, {"onsenui": "2.12.9"}, tonal=False),
        Kit(
            "bootstrap", "validation", ("bootstrap",), 1, {"bootstrap": "5.3.9"}, tonal=False,
            variants={"card": "outlined"}, shapes={"radius": "6px", "button-case": "none"},
        ),
        Kit(
            "vant", "test", ("vant",), 1, {"vant": "4.10.2"}, tonal=False, coloured_bars=False,
            variants={"card": "flat"}, shapes={"radius": "8px", "pad": "16px", "button-case": "none"},
        ),
    )
}  # fmt: skip
