"""The geometry and manner of every control in the procedural kit, which also fills the gaps of real kits."""

from random import Random

from training.render.style.palette import oklch

# For each look, the variants of each component. kits/css/procedural.css draws them.
_VARIANTS = {
    "ios": {
        "switch": "inset inset wide", "field": "plain plain filled outlined", "label": "inline stacked none",
        "list": "inset inset divided full", "tabs": "pill underline", "segments": "raised",
        "nav": "tint tint floating", "chip": "filled tonal", "dialog": "alert alert stacked",
        "bar": "centred centred large", "slider": "knob", "spinner": "spokes", "card": "flat",
        "toast": "pill", "disabled": "grey faded", "check": "filled", "radio": "dot tick ring",
    },
    "material": {
        "switch": "m3 m3 m3 thin", "field": "outlined outlined boxed underlined", "label": "floating",
        "list": "plain plain divided inset split", "tabs": "underline short", "segments": "outlined",
        "nav": "pill pill tint", "chip": "outlined", "dialog": "end", "bar": "start start centred large",
        "slider": "dot bar", "spinner": "arc", "card": "flat raised outlined", "toast": "bar bar pill",
        "disabled": "grey", "check": "filled", "radio": "dot",
    },
    "free": {
        "switch": "inset wide m3 thin hollow square", "field": "plain filled outlined boxed underlined pill",
        "label": "floating stacked stacked inline none", "list": "plain divided inset full split",
        "tabs": "underline short pill bold", "segments": "raised outlined solid apart",
        "nav": "tint pill line floating", "chip": "filled tonal outlined", "dialog": "end alert stacked wide",
        "bar": "start centred large", "slider": "knob dot bar", "spinner": "arc ring spokes dots",
        "card": "flat raised outlined", "toast": "bar pill", "disabled": "grey faded",
        "check": "filled filled hollow", "radio": "dot dot ring tick",
    },
}  # fmt: skip
# Width, track height, knob when on, and knob when off.
_SWITCHES = {
    "inset": (51, 31, 27, 27), "wide": (62, 28, 24, 24), "m3": (52, 32, 24, 16),
    "thin": (36, 14, 20, 20), "hollow": (42, 22, 13, 13), "square": (46, 24, 18, 18),
}  # fmt: skip


def choose_variants(rng: Random, look: str) -> dict[str, str]:
    return {part: rng.choice(names.split()) for part, names in _VARIANTS[look].items()}


def choose_shapes(rng: Random, look: str, variants: dict[str, str]) -> dict[str, str]:
    """CSS variables."""
    between, one = rng.uniform, rng.choice
    free = look == "free"
    scale = between(0.72, 1.1) if free else between(0.88, 1.03)
    width, track, on, off = (side * scale for side in _SWITCHES[variants["switch"]])
    radius = (
        one((0, 3, 6, 8, 12, 16, 22)) if free else one((10, 12, 14, 22) if look == "ios" else (4, 12, 16))
    )
    check = between(16, 26) if free else 22 if look == "ios" else 18
    pixels = {
        "radius": radius, "pad": one((12, 16, 16, 16, 20, 24)), "gap": between(8, 18),
        "row": between(44, 50) if look == "ios" else between(44, 66),
        "button": between(36, 54), "button-radius": one((radius, radius, 4, 8, 30, 30)),
        "field": between(48, 58) if variants["label"] == "floating" else between(38, 52),
        "field-radius": 4 if look == "material" and rng.random() < 0.6 else min(radius, 14),
        "border": one((1, 1, 1, 1.5, 2)), "icon": one((20, 22, 24, 24, 26)),
        "switch-width": width * (between(0.92, 1.12) if free else 1), "switch-track": track,
        "knob-on": on, "knob-off": off, "check": check, "check-border": one((1.2, 1.5, 2, 2)),
        "check-radius": check if rng.random() < (0.5 if look == "ios" else 0.1) else one((1, 2, 2, 4, 6)),
        "radio": between(17, 25), "track": one((2, 3, 4, 4, 6, 8)), "thumb": between(13, 27),
        "chip": between(28, 38), "chip-radius": one((6, 8, 8, 20, 20)), "bar": one((44, 48, 56, 56, 64)),
        "dialog-radius": one((14, 14, 30)) if look == "ios" else one((4, 12, 20, 28, 28)),
        "fab-radius": one((16, 16, 30, 30)), "picture-radius": min(radius, 12),
    }  # fmt: skip
    green = rng.random() < (0.7 if look == "ios" else 0.15 if free else 0)
    return {name: f"{value:.1f}px" for name, value in pixels.items()} | {
        "switch-on": oklch(0.73, 0.19, 147) if green else "var(--accent)",
        "strong": str(one((500, 600, 600, 700))),
        "button-case": "uppercase" if look != "ios" and rng.random() < 0.2 else "none",
        "heading-case": "uppercase" if rng.random() < (0.5 if look == "ios" else 0.15) else "none",
        "heading": one(("var(--accent)", "var(--text2)", "var(--text)")),
        "icon-colour": one(("var(--accent)", "var(--text2)", "var(--text2)", "var(--text)")),
        "faded": f"{between(0.3, 0.45):.2f}",
        "scrim": f"{between(0.25, 0.62):.2f}",
        "leading": f"{between(1.2, 1.45):.2f}",
    }
