"""Two small networks on top of what PP-OCRv6's recogniser has already worked out about a line.

The router names the line's script. It runs inside the recogniser's own session, on every line. The
head reads the line again. It is loaded only when the router points to one of its scripts.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import cv2
import onnxruntime as ort

from screens.geometry import Box
from screens.image import Pixels
from screens.perception.color import contrast, surround
from screens.perception.regions import crop, runs
from screens.perception.text.scripts.decoding import Glyphs, decode
from screens.perception.text.scripts.spelling import SCRIPTS, is_whole, script_of, to_text
from screens.runtime import WEIGHTS, Floats, load, run, session

ROUTER = WEIGHTS / "script_router.onnx"
HEAD = ROUTER.with_name("script_head.onnx")
FEATURES = "p2o.pd_op.add.51.0"
"""The recogniser's tensor that both networks read: 192 channels in 6 rows, with a column every 4 pixels."""

# The router's chance from which a line is read again: on any screen, and beside others in that script.
_SURE, _POSSIBLE = 0.9, 0.2
# A box of fewer columns is about square, so it holds one character or, far more often, an icon.
_MIN_COLUMNS = 15
_MIN_CERTAINTY = 0.5


class Reading(NamedTuple):
    text: str
    """Empty for a line that is in one of the scripts, but could not be read."""
    score: float
    places: Sequence[float]
    """Each character's place, as a share of the width."""


_UNREAD = Reading("", 0, ())


@dataclass(frozen=True)
class Suspect:
    """A line that may be in one of the scripts."""

    script: str
    chance: float
    evidence: Glyphs | Floats
    """A sure line is read at once, so that a long capture does not keep every line's features."""


def with_router(recognizer: Path) -> ort.InferenceSession:
    """The recogniser with two more outputs: `FEATURES`, and the chance of each of `SCRIPTS`."""
    # Protocol Buffers merges messages that follow each other, so this adds the router's nodes to the graph.
    return load(recognizer.read_bytes() + ROUTER.read_bytes())


def suspect(features: Floats, chances: Floats) -> Suspect | None:
    best = int(chances[: len(SCRIPTS)].argmax())
    chance = float(chances[best])
    if chance < _POSSIBLE:
        return None
    sure = chance >= _SURE and features.shape[-1] >= _MIN_COLUMNS
    return Suspect(SCRIPTS[best], chance, _read(features) if sure else features)


def reread(suspects: Sequence[Suspect | None]) -> dict[int, Reading]:
    """By index, the readings that replace the recogniser's, given all the lines of one screen."""
    written: Counter[str | None] = Counter()
    for line in suspects:
        if line and isinstance(line.evidence, Glyphs) and script_of(line.evidence.glyphs) == line.script:
            written[line.script] += len(line.evidence.glyphs) * (line.evidence.certainty >= _MIN_CERTAINTY)
    readings = {i: _reading(line, written[line.script] >= 8) for i, line in enumerate(suspects) if line}
    return {i: reading for i, reading in readings.items() if reading}


def with_currency(features: Floats, text: str) -> Reading | None:
    """An amount as the head reads it, if that has the same digits and a currency sign."""
    found = _read(features)
    same = re.findall(r"\d", found.glyphs) == re.findall(r"\d", text)
    signed = bool(re.match("[-\u2013]", found.glyphs)) == bool(re.match("[-\u2013]", text))
    priced = re.fullmatch(r"[-+\u2013]?(\u20b9 ?[\d., ]+|[\d., ]+\u20bd)", found.glyphs)
    return Reading(found.glyphs, found.score, found.places) if same and signed and priced else None


def with_marks(pixels: Pixels, tight: Box, box: Box) -> Box:
    """`tight`, grown to hold the dots, vowel signs and strokes that stand clear above and below it."""
    area = crop(pixels, box)
    ink = cv2.threshold(contrast(area, surround(area)), 0, 1, cv2.THRESH_OTSU)[1]
    top, bottom = tight.y1 - box.y1, tight.y2 - box.y1
    for start, end in runs(ink[:, tight.x1 - box.x1 : tight.x2 - box.x1].any(axis=1), 1):
        # Ink that is apart from the line and reaches the box's edge belongs to a neighbour.
        if (start < bottom and end > top) or (start > 0 and end < box.height):
            top, bottom = min(top, start), max(bottom, end)
    return tight._replace(y1=box.y1 + top, y2=box.y1 + bottom)


def _reading(line: Suspect, among_others: bool) -> Reading | None:
    """None leaves the line as the recogniser read it."""
    if not among_others and not isinstance(line.evidence, Glyphs):
        return None
    found = line.evidence if isinstance(line.evidence, Glyphs) else _read(line.evidence)
    # A word whose letters are all Latin too counts as Cyrillic only beside Cyrillic.
    cyrillic = script_of(found.glyphs) == "cyrillic" or (among_others and line.script == "cyrillic")
    text, places = to_text(found.glyphs, found.places, cyrillic=cyrillic)
    if script_of(text) != line.script:
        return None if is_whole(text) or line.chance < _SURE else _UNREAD
    if re.search(r"[0-9]", text) and re.search(r"(?![0-9])\d", text):  # No one mixes two kinds of digit.
        return None
    if text == "\u0660":  # Arabic's zero is a dot, as are many things that are not writing.
        return None
    if found.certainty < _MIN_CERTAINTY or not is_whole(text):
        return _UNREAD if line.chance >= _SURE else None
    return Reading(text, found.score, places)


def _read(features: Floats) -> Glyphs:
    return decode(run(session(HEAD), features=features)[0])
