"""The validation split: whole apps, and no screen that looks like one in training."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal, NamedTuple
from zlib import crc32

import cv2
import numpy as np
from numpy.typing import NDArray

from screens.language.words import words
from screens.perception.regions import resized
from screens.screen import Screen
from training.common.cache import digest

Side = Literal["train", "validation", "left_out"]

_GRID = 32
_BITS = 2 * _GRID * _GRID
_EDGE = 6  # grey levels between two cells: well above JPEG's noise
_MIN_WORDS = 6
# Two screens are near-duplicates if this share of the bits set in either is set in both.
_SAME_LAYOUT, _SAME_WORDS = 0.75, 0.6


class Identity(NamedTuple):
    id: str
    app: str
    fingerprint: bytes


def fingerprint(screen: Screen) -> bytes:
    """Two sets of bits: where the picture gets lighter or darker, and which words it says.

    The first survives other text in the same layout; the second, scrolling and a dark theme.
    """
    # The system's bars are cut off, since they make most of the edges on a sparse screen.
    height = screen.size[1]
    body = screen.shot.pixels[height // 25 : height - height // 14]
    small = cv2.cvtColor(resized(body, (_GRID, _GRID + 1)), cv2.COLOR_RGB2GRAY).astype(int)
    steps = np.diff(small, axis=0).ravel()
    edges = np.concatenate([steps > _EDGE, steps < -_EDGE])
    said = np.zeros(_BITS, bool)
    for element in screen.elements:
        if element.layer == "app":
            said[[crc32(word.text.encode()) % _BITS for word in words(element.text)]] = True
    return np.packbits([edges, said]).tobytes()


def split(screens: Sequence[Identity], share: float, seed: int) -> list[Side]:
    """Validation gets about `share` of them. Its near-duplicates of training screens are left out.

    Putting both apps on one side instead would chain most of Rico together, through shared dialogs.
    """
    groups = defaultdict(list)
    one_app = len({screen.app for screen in screens}) == 1
    for i, screen in enumerate(screens):
        groups[screen.id if one_app or not screen.app else screen.app].append(i)
    wanted = round(share * len(screens))
    held: list[int] = []
    for name in sorted(groups, key=lambda name: digest(seed, "split", name)):
        if len(held) < wanted and len(held) + len(groups[name]) <= 1.5 * wanted:
            held += groups[name]
    if wanted and not held and len(groups) > 1:
        held = min(groups.values(), key=len)
    sides: list[Side] = ["train"] * len(screens)
    prints = np.frombuffer(b"".join(screen.fingerprint for screen in screens), np.uint64)
    prints = prints.reshape(len(screens), 2, _BITS // 64)
    training = np.delete(prints, held, axis=0)
    counts = _count(training)
    for i in held:
        sides[i] = "left_out" if _has_twin(prints[i], training, counts) else "validation"
    return sides


def _count(bits: NDArray[np.uint64]) -> NDArray[np.int32]:
    return np.asarray(np.bitwise_count(bits).sum(axis=-1, dtype=np.int32))


def _has_twin(one: NDArray[np.uint64], others: NDArray[np.uint64], counts: NDArray[np.int32]) -> bool:
    both = _count(others & one)
    either = counts + _count(one) - both
    layout = both[:, 0] >= _SAME_LAYOUT * either[:, 0]
    text = (both[:, 1] >= _SAME_WORDS * either[:, 1]) & (both[:, 1] >= _MIN_WORDS)
    return bool((layout | text).any())
