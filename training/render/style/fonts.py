"""Fonts: Latin and Cyrillic faces from npm, and the system's Noto for every script."""

import shutil
import subprocess
from collections.abc import Callable
from random import Random

from vga_common.errors import InputError

# Each family's version of its @fontsource-variable package.
WEB_FONTS = {
    "Inter": "6.0.1", "Roboto": "5.3.1", "Open Sans": "5.3.1", "Montserrat": "5.3.0", "Nunito": "5.3.1",
    "Manrope": "6.0.0", "IBM Plex Sans": "5.3.1", "Rubik": "5.3.1", "Source Sans 3": "5.3.2",
    "Figtree": "5.3.0", "Lexend": "5.3.0", "Roboto Condensed": "5.3.0", "Lora": "5.3.1",
    "JetBrains Mono": "5.3.1", "Cairo": "5.3.0", "Vazirmatn": "5.3.0",
}  # fmt: skip
_ARABIC = ("Cairo", "Vazirmatn")
_SYSTEM = {
    "Noto Sans": "fonts-noto-core", "Noto Sans Arabic UI": "fonts-noto-ui-core",
    "Noto Naskh Arabic UI": "fonts-noto-ui-core", "Noto Sans Devanagari UI": "fonts-noto-ui-core",
    "Noto Serif Devanagari": "fonts-noto-core", "Noto Sans CJK SC": "fonts-noto-cjk",
    "Noto Sans CJK JP": "fonts-noto-cjk", "Noto Sans CJK KR": "fonts-noto-cjk",
    "Noto Color Emoji": "fonts-noto-color-emoji",
}  # fmt: skip
_SCRIPTS = {
    "ar": ("Noto Sans Arabic UI", "Noto Naskh Arabic UI", "Cairo Variable", "Vazirmatn Variable"),
    "hi": ("Noto Sans Devanagari UI",) * 5 + ("Noto Serif Devanagari",),
    "zh": ("Noto Sans CJK SC",),
    "ja": ("Noto Sans CJK JP",),
    "ko": ("Noto Sans CJK KR",),
}


def package(family: str) -> str:
    return "@fontsource-variable/" + family.lower().replace(" ", "-")


def choose_stack(rng: Random, language: str, *, ios: bool) -> str:
    """A CSS font family list. Inter stands in for Apple's font, which may not be shared."""
    others = [family for family in WEB_FONTS if family not in _ARABIC]
    family = ("Inter" if ios else "Roboto") if rng.random() < 0.55 else rng.choice(others)
    stack = [f"{family} Variable", rng.choice(_SCRIPTS.get(language, ("Noto Sans",))), "Noto Sans"]
    return ",".join(f"'{name}'" for name in stack)


def drawable() -> Callable[[str], bool]:
    """Tells whether the fonts have every character of a text. Raises if a font is not installed."""
    if not shutil.which("fc-list"):
        raise InputError("Rendering needs fontconfig. Install it: apt-get install fontconfig")
    characters: set[int] = set()
    missing = {}
    for family, debian in _SYSTEM.items():
        command = ["fc-list", "--format", "%{charset}\n", family]
        faces = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        if not faces.strip():
            missing[family] = debian
        for span in faces.partition("\n")[0].split():
            first, _, last = span.partition("-")
            characters.update(range(int(first, 16), int(last or first, 16) + 1))
    if missing:
        raise InputError(
            f"These fonts are missing: {', '.join(missing)}. "
            f"Install them: apt-get install {' '.join(sorted(set(missing.values())))}"
        )
    return lambda text: characters.issuperset(map(ord, text))
