"""Reads the text on a screen: with PP-OCRv6, and with a head of our own for the scripts that it lacks."""

import re
from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np
import onnxruntime as ort

from screens.geometry import Box
from screens.image import Pixels
from screens.perception.color import contrast, distance, ink_and_background, surround
from screens.perception.regions import border, crop, grown
from screens.perception.text.detection import find_labels
from screens.perception.text.line import Line, reading_order
from screens.perception.text.ppocr import line_input, model_path
from screens.perception.text.scripts import reader
from screens.perception.text.scripts.spelling import is_known, script_of
from screens.runtime import Floats
from vga_common.work import checkpoint, interruptible

_MIN_SCORE, _PLAINLY = 0.6, 0.97
_MIN_DIGIT, _DISTINCT = 8, 40
_LINE_SECONDS = 0.015  # A rough cost, by which a server orders its work.
_DEGREES = {"\u2103": "\u00b0C", "\u2109": "\u00b0F"}
_IDEOGRAPHS = "\u2e80-\u9fff"
# Arrows, circled digits, shapes, dingbats and emoji: what the recogniser calls an icon.
_SYMBOLS = "\u2190-\u21ff\u2261\u2295-\u22ff\u2300-\u2bff\U0001f000-\U0001faff"


def read_lines(pixels: Pixels) -> tuple[Line, ...]:
    """Every line of text, in reading order.

    Writing that was seen but could not be read is a line with no text.
    """
    labels = find_labels(pixels)
    checkpoint(ahead=_LINE_SECONDS * len(labels))
    first = [_recognize(pixels, *label) for label in interruptible(labels)]
    read = [line for line, _ in first]
    unread = [i for i, (box, _) in enumerate(labels) if read[i] is None and box.width > 2 * box.height]
    for i, (text, score, places) in reader.reread([suspect for _, suspect in first]).items():
        tight, box = labels[i]
        centers = tuple(box.x1 + int(place * box.width) for place in places)
        read[i] = Line(text, reader.with_marks(pixels, tight, box), score, centers) if text else None
        unread.append(i)
    lines = _without_symbols([piece for line in read if line for piece in _apart(line)])
    lines += [Line("", labels[i][0], 0) for i in sorted(set(unread)) if read[i] is None]
    return tuple(lines[i] for i in reading_order([line.box for line in lines]))


def read_number(pixels: Pixels, box: Box, bare: bool) -> Line | None:
    """The number that a glyph plainly is: a `bare` one, or one on a filled disc. Both pass for icons."""
    area = grown(box, box.height // (8 if bare else -6)).clipped((pixels.shape[1], pixels.shape[0]))
    if area.height < _MIN_DIGIT or not area.width:
        return None
    if not bare:
        rim, fill = border(crop(pixels, area)), surround(crop(pixels, area))
        outside = ink_and_background(pixels, box)[1]
        if distance(fill, outside) < _DISTINCT or np.quantile(contrast(rim[None], fill), 0.8) > _DISTINCT:
            return None
    line = _recognize(pixels, box if bare else area, area)[0]
    return line if line and re.fullmatch("[0-9]{1,3}", line.text) and line.score > _PLAINLY else None


def can_spell(text: str) -> bool:
    """Whether OCR has the letters to read this."""
    letters = re.findall(r"[^\W\d_]", text)
    # One letter of its own shows a language, such as Persian, whose lines we leave unread.
    added = [letter for letter in letters if script_of(letter)]
    known = len(added) + sum(map(frozenset(_alphabet()).__contains__, letters))
    return all(map(is_known, added)) and 2 * known >= len(letters)


def _apart(line: Line) -> list[Line]:
    """Digits that stand well apart, as on neighbouring tiles, are not one number."""
    pairs = (pair.end() for pair in re.finditer(r"\d(?=\d)", line.text))
    cuts = [at for at in pairs if abs(line.centers[at] - line.centers[at - 1]) > 1.45 * line.box.height]
    return [line.part(start, end) for start, end in pairwise([0, *cuts, len(line.text)])] if cuts else [line]


def _without_symbols(lines: list[Line]) -> list[Line]:
    """Drops a cursor read as |, and icons read as symbols or as ideographs among none."""
    written = sum(map(len, re.findall(f"[{_IDEOGRAPHS}]{{2,}}", " ".join(line.text for line in lines))))
    junk = f"[\\s|{_SYMBOLS}{'' if written >= 4 else _IDEOGRAPHS}]*+"
    kept = []
    for line in lines:
        # A chevron ends many rows.
        start, end = re.match(junk, line.text), re.match(f"(?:[>\u203a](?!.*<))?{junk}", line.text[::-1])
        assert start and end
        if start.end() + end.end() < len(line.text):
            kept.append(line.part(start.end(), len(line.text) - end.end()))
    return kept


@cache
def _recognizer() -> ort.InferenceSession:
    return reader.with_router(model_path("rec"))


@cache
def _alphabet() -> tuple[str, ...]:
    listed = _recognizer().get_modelmeta().custom_metadata_map["character"]
    return ("", *listed.splitlines(), " ")


def _recognize(pixels: Pixels, tight: Box, box: Box) -> tuple[Line | None, reader.Suspect | None]:
    """The line as PP-OCRv6 reads it, and any sign that it is in a script which that cannot read."""
    chances, features, scripts = _recognizer().run(None, {"x": line_input(crop(pixels, box))})
    line = _decode(chances[0], tight, box)
    if line and _may_lack_a_currency(line) and (again := reader.with_currency(features, line.text)):
        line = replace(
            line, text=again.text, centers=tuple(box.x1 + int(at * box.width) for at in again.places)
        )
    return line, reader.suspect(features, scripts[0])


def _may_lack_a_currency(line: Line) -> bool:
    """The recogniser has no sign for the rupee or the rouble. It skips the one, and reads the other as P."""
    if not (found := re.fullmatch(r"[-+\u2013]?(\d)[\d., ]*(P?)", line.text)):
        return False
    return (
        bool(found[2])
        or line.centers[found.start(1)] - line.box.x1 > (0.8 + 0.5 * found.start(1)) * line.box.height
    )


def _decode(chances: Floats, tight: Box, box: Box) -> Line | None:
    best = chances.argmax(axis=1)
    steps = np.flatnonzero((best != 0) & (np.diff(best, prepend=0) != 0))
    alphabet = _alphabet()
    text = "".join(alphabet[i] for i in best[steps])
    start, end = len(text) - len(text.lstrip()), len(text.rstrip())
    if start >= end:
        return None
    steps = steps[start:end]
    score = float(chances[steps, best[steps]].mean())
    centers = box.x1 + (steps + 0.5) * box.width / len(best)
    # Degrees come as one character, as two, or as both at once.
    placed = [
        (char, int(x))
        for sign, x in zip(text[start:end], centers, strict=True)
        for char in _DEGREES.get(sign, sign)
    ]
    placed = [pair for before, pair in pairwise([("", 0), *placed]) if not before[0] == pair[0] == "\u00b0"]
    characters, places = zip(*placed, strict=True)
    return Line("".join(characters), tight, score, places) if score >= _MIN_SCORE else None
