"""The ten subsets of the paper's Table 1, and the conversations that fill them."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

from vga_common.errors import InputError

Stage = Literal["foundation", "advanced"]
Role = Literal["text", "vision"]


class Exchange(NamedTuple):
    question: str
    answer: str


@dataclass(frozen=True)
class Subset:
    stage: Stage
    weight: float
    """Thousands of samples in the paper."""
    teacher: Role | None
    """The teacher model that writes it, if the user gives one."""
    question: str = ""
    """The one question of a foundation subset that asks about the whole screen."""


MISS = "conv_4o_miss"

# The subsets go from simple to complex, and the output files keep this order.
SUBSETS = {
    "description": Subset("foundation", 3, "text", "Describe the layout of this screen."),
    # Bounds need no teacher, which could only copy the numbers from its prompt.
    "bound": Subset("foundation", 4.3, None),
    "function": Subset("foundation", 2, "text", "What is this screen for, and what do its controls do?"),
    "testing": Subset("foundation", 5, "text", "Write test steps for this screen."),
    "function_4o": Subset(
        "foundation", 8, "vision", "What is this screen for, and how do its controls look?"
    ),
    "conv_simple": Subset("advanced", 5.4, "text"),
    "conv_4o_short": Subset("advanced", 10, "vision"),
    MISS: Subset("advanced", 5, "vision"),
    "conv_4o_long": Subset("advanced", 10, "vision"),
    "conv_complex": Subset("advanced", 11, "text"),
}


def weights(overrides: Iterable[str] = ()) -> dict[str, float]:
    """The paper's weights, changed by each `SUBSET=NUMBER`."""
    result = {name: subset.weight for name, subset in SUBSETS.items()}
    for override in overrides:
        name, _, value = (part.strip() for part in override.partition("="))
        try:
            weight = float(value)
        except ValueError:
            weight = math.nan
        if name not in result or not 0 <= weight <= 1e9:
            raise InputError(
                f"--weight {override}: expected SUBSET=NUMBER, with a number from 0 up and one of "
                f"{', '.join(SUBSETS)}."
            )
        result[name] = weight
    return result


def shares(weights: Mapping[str, float], available: Iterable[str]) -> dict[str, float]:
    """The share of each subset that is both wanted and available. The shares add up to 1."""
    possible = set(available)
    wanted = {name: weight for name, weight in weights.items() if weight and name in possible}
    if not wanted:
        raise InputError("Every subset has weight 0 or needs a teacher, so there is nothing to build.")
    return {name: weight / sum(wanted.values()) for name, weight in wanted.items()}
