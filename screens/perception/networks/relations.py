"""Says what each part of a screen is, what state it is in, and which parts belong together.

A part is a line of text or a detection. A small transformer sees them all at once, since a tab is selected
only next to the others, and a label is a switch's only by where both stand.
"""

import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from screens.geometry import Box, Size
from screens.perception.document import Kind, Region, Role
from screens.perception.networks.detector import CELL, PHONE_WIDTH, Family, Sight
from screens.runtime import WEIGHTS, Floats, run, session

Source = Literal["line"] | Family
SOURCES: tuple[Source, ...] = ("line", *get_args(Family))
CHOICES: dict[str, tuple[Any, ...]] = {
    "kind": (None, *get_args(Kind)),  # None is a false detection.
    "role": get_args(Role),
    "region": (None, *get_args(Region)),
    "selected": (None, False, True),
    **dict.fromkeys(("checked", "enabled", "covered", "filled", "row", "list", "card"), (False, True)),
}
"""What is asked of each part, with the answers. `filled` is of a field; the last three are memberships."""
OUTPUTS = [f"{question}.{answer}" for question, answers in CHOICES.items() for answer in answers]
LINKS = ("element", "row", "list", "card", "label")
"""What is asked of each pair: whether both are in the same one, and whether the second labels the first."""
WINDOW = 160
WORDS, VOCABULARY = 3, 4096

_NETWORK = WEIGHTS / "relations.onnx"
# Where a part's features are sampled: shares of its box, then working pixels beyond that.
_POINTS = np.array(
    [(0.5, 0.5, 0, 0), (0.2, 0.5, 0, 0), (0.8, 0.5, 0, 0), (0.5, 0.15, 0, 0), (0.5, 0.85, 0, 0),
     (0, 0.5, -8, 0), (1, 0.5, 8, 0), (0.5, 0, 0, -10), (0.5, 1, 0, 10)], np.float32,
)  # fmt: skip
POINTS = len(_POINTS)
_TEXT_TRAITS = {
    "digit": re.compile(r"\d"),
    "no_letter": re.compile(r"^[\W\d]+$"),
    "full_stop": re.compile(r"[.!?\u3002]$"),
    "colon": re.compile(r"[:\uff1a]$"),
    "comma": re.compile(r"[,\uff0c-]$"),
    "dots": re.compile(r"(\.\.|\u2026)$"),
}
TRAITS = [
    *SOURCES,
    *("left", "right", "center", "off_center", "down", "width", "height"),
    *(f"{edge}_{reach}" for edge in ("top", "bottom") for reach in (20, 60, 160)),
    *(f"{name}_{channel}" for name in ("ink", "background") for channel in "rgb"),
    *("contrast", "ink_chroma", "background_chroma"),
    *("read", "length", "pitch", "upper", "starts_lower", *_TEXT_TRAITS),
]


class Part(NamedTuple):
    source: Source
    box: Box
    text: str = ""
    colors: Sequence[float] = (0,) * 6
    """Of a line: the RGB of its ink, then of its background."""


def network_inputs(parts: Sequence[Part], size: Size, scale: float, cells: Size) -> dict[str, NDArray[Any]]:
    """`scale` takes the boxes and `size` to the working size, which the detector saw as `cells`."""
    boxes = np.array([part.box for part in parts], np.float32) * scale
    width, height = size[0] * scale, size[1] * scale
    corner, extent = boxes[:, None, :2], boxes[:, None, 2:] - boxes[:, None, :2]
    points = corner + extent * _POINTS[:, :2] + _POINTS[:, 2:]
    (x, y), (across, tall) = points[:, 0].T, extent[:, 0].T.clip(1)
    colors = np.array([part.colors for part in parts], np.float32) / 255
    ink, background = colors[:, :3], colors[:, 3:]
    columns = [
        *([part.source == source for part in parts] for source in SOURCES),
        *(boxes[:, 0] / width, boxes[:, 2] / width, x / width, np.abs(2 * x / width - 1), y / height),
        *(np.log(across / PHONE_WIDTH) / 2, np.log(tall / 16)),
        *(np.exp(-edge.clip(0) / reach) for edge in (y, height - y) for reach in (20, 60, 160)),
        *colors.T,
        *(2 * np.abs(ink - background).max(1), np.ptp(ink, 1), np.ptp(background, 1)),
        *np.array([_text_traits(part.text, w) for part, w in zip(parts, across, strict=True)]).T,
    ]
    return {
        "boxes": boxes,
        "points": (2 * points / (np.array(cells) * CELL) - 1).astype(np.float32),
        "traits": np.array(columns, np.float32).T,
        "words": np.array([_hashed_words(part.text) for part in parts], np.int64),
    }


def _text_traits(text: str, width: float) -> list[float]:
    pitch = np.log(width / len(text) / 7) if text else 0
    found = (bool(pattern.search(text[-200:])) for pattern in _TEXT_TRAITS.values())
    return [bool(text), np.log1p(len(text)) / 3, pitch, text.isupper(), text[:1].islower(), *found]


def _hashed_words(text: str) -> list[int]:
    words = re.findall(r"[^\W\d]+", text[:80].casefold())[:WORDS]
    return [1 + zlib.crc32(word.encode()) % (VOCABULARY - 1) for word in words] + [0] * (WORDS - len(words))


def answers_of(question: str) -> slice:
    start = OUTPUTS.index(f"{question}.{CHOICES[question][0]}")
    return slice(start, start + len(CHOICES[question]))


@dataclass(frozen=True)
class Relations:
    outputs: Floats
    """Parts by `OUTPUTS`, as logits."""
    first: NDArray[np.intp]
    """For each part, the first of the parts that it was compared with."""
    links: Floats
    """Parts, by those that each was compared with, by `LINKS`, as logits."""

    def chances(self, question: str, parts: Sequence[int]) -> Floats:
        """The joint answer of parts that make one element."""
        logits = self.outputs[parts, answers_of(question)].mean(0)
        chances: Floats = np.exp(logits - np.logaddexp.reduce(logits))
        return chances

    def between(self, link: str, these: Sequence[int], those: Sequence[int]) -> Floats:
        """The logit of each pair, and NaN for one that stood too far apart to be compared."""
        offsets = np.array(those) - self.first[these][:, None]
        known = offsets.clip(0, self.links.shape[1] - 1)
        logits = self.links[np.array(these)[:, None], known, LINKS.index(link)]
        return np.where(known == offsets, logits, np.float32("nan"))


def relate(parts: Sequence[Part], size: Size, sight: Sight) -> Relations:
    """`parts` run from top to bottom. Many are seen in overlapping windows, which keeps the time linear."""
    network = session(_NETWORK, (*TRAITS, *OUTPUTS, *LINKS))
    inputs = network_inputs(parts, size, sight.scale, (sight.features.shape[2], sight.features.shape[1]))
    count, width = len(parts), min(len(parts), WINDOW)
    starts = np.array(sorted({*range(0, count - width, WINDOW // 2), count - width}))
    # Each part takes its answers from the window in which it is most central.
    first = starts[np.searchsorted((starts[1:] + starts[:-1] + width) / 2, np.arange(count))]
    answers = np.empty((count, len(OUTPUTS) + width * len(LINKS)), np.float32)
    for start in starts:
        window = {name: values[None, start : start + width] for name, values in inputs.items()}
        own = np.flatnonzero(first == start)
        answers[own] = run(network, features=sight.features[None], **window)[0, own - start]
    return Relations(answers[:, : len(OUTPUTS)], first, answers[:, len(OUTPUTS) :].reshape(count, width, -1))
