"""How many planted errors `vga data check` catches."""

import json
import re
import tempfile
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from random import Random
from typing import Any

import typer

from screens.language.query import COLORS
from training.common.cache import CACHE, Cache
from training.common.jsonfile import read_rows
from training.common.parallel import cores
from training.data.verification.check import check

TARGET = 0.95
UNTOUCHED = "nothing (false alarms)"

# These patterns are not the check's own, so errors are also planted where the check cannot parse.
_QUOTED = r'"[^"]+"'
_PATTERNS = {
    "coordinates": r"<[\d., ]+>",
    "color": rf"\b(?:{'|'.join(COLORS)})\b",
    "label: from another screen": _QUOTED,
    "label: from the same screen": _QUOTED,
    "label: one letter": _QUOTED,
}

Sample = dict[str, Any]


def plant(samples: Sequence[Sample], seed: int = 0) -> list[str]:
    """Changes one word or number in one answer of most samples. Gives what was planted in each."""
    rng = Random(seed)
    labels: dict[str, set[str]] = defaultdict(set)
    for sample in samples:
        for turn in sample["conversations"][1::2]:
            labels[sample["image"]].update(re.findall(_QUOTED, turn["value"]) if _is_claim(turn) else ())
    everywhere = sorted(set().union(*labels.values()))
    planted = []
    for sample in samples:
        here = sorted(labels[sample["image"]])
        changes: dict[str, Callable[[str], str]] = {
            "coordinates": lambda old: _moved(old, rng),
            "color": lambda old: _other(old, COLORS, rng),
            "label: from another screen": lambda old: _other(old, everywhere, rng),
            "label: from the same screen": lambda old: _other(old, here, rng),  # noqa: B023
            "label: one letter": lambda old: _misspelt(old, rng),
        }
        kind = rng.choice([*changes, "coordinates", "color", UNTOUCHED])
        spots = [
            (turn, match)
            for turn in sample["conversations"][1::2]
            if kind in changes and _is_claim(turn)
            for match in re.finditer(f"({_PATTERNS[kind]})|{_QUOTED}", turn["value"])
            if match[1]
        ]
        turn, match = rng.choice(spots) if spots else (None, None)
        if turn and match and (new := changes[kind](match[0])).lower() != match[0].lower():
            turn["value"] = turn["value"][: match.start()] + new + turn["value"][match.end() :]
            planted.append(kind)
        else:
            planted.append(UNTOUCHED)
    return planted


def _is_claim(turn: dict[str, str]) -> bool:
    """Refusals are left alone, since one absent label in place of another is no error."""
    return not turn["value"].startswith("There is no")


def _other(old: str, choices: Sequence[str], rng: Random) -> str:
    return rng.choice([choice for choice in choices if choice != old] or [old])


def _moved(old: str, rng: Random) -> str:
    """Anywhere else on the screen, by at least a tenth of it."""
    values = [float(value) for value in old[1:-1].split(",")]
    for _ in range(100):
        shift = [rng.uniform(-min(values[axis::2]), 1 - max(values[axis::2])) for axis in (0, 1)]
        if max(map(abs, shift)) >= 0.1:
            return f"<{', '.join(f'{value + shift[i % 2]:.3f}' for i, value in enumerate(values))}>"
    return old


def _misspelt(old: str, rng: Random) -> str:
    at = rng.choice([i for i, char in enumerate(old) if char.isalnum()] or [0])
    letter = _other(old[at].lower(), "0123456789" if old[at].isdigit() else "aeinorst", rng)
    return old[:at] + letter + old[at + 1 :]


def caught(files: Sequence[Path], seed: int = 0, workers: int = 1) -> dict[str, tuple[int, int]]:
    """For each kind: how many samples were named, of how many. The files are those of one build."""
    samples = [row.fields for file in files for row in read_rows(file)]
    planted = plant(samples, seed)
    folder = files[0].parent
    with tempfile.TemporaryDirectory() as temporary:
        (copy := Path(temporary, "planted.json")).write_text(json.dumps(samples))
        _, problems = check(copy, folder, cache=Cache(folder / CACHE), workers=workers)
    named = {problem.item for problem in problems if problem.fatal}
    results = defaultdict(list)
    for item, kind in enumerate(planted, 1):
        results[kind].append(item in named)
    return {kind: (sum(found), len(found)) for kind, found in sorted(results.items())}


def main(files: list[Path], seed: int = 0) -> None:
    """Exits with 1 when under 95% are caught."""
    results = caught(files, seed, cores())
    counts = [result for kind, result in results.items() if kind != UNTOUCHED]
    results["all errors"] = found, total = sum(n for n, _ in counts), sum(n for _, n in counts)
    print("| Planted | Named | Of | Share |\n|---|---|---|---|")
    for kind, (named, of) in results.items():
        print(f"| {kind} | {named:,} | {of:,} | {named / of:.1%} |")
    raise typer.Exit(int(found < TARGET * total))


if __name__ == "__main__":
    typer.run(main)
