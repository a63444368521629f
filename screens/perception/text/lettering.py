"""Corrects OCR's lines by what the detector saw: a magnifier read as "Q", three tabs read as one label."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise

from screens.geometry import Box
from screens.perception.regions import BoxIndex, grown
from screens.perception.text.line import Line

_MAX_MISREAD = 3  # characters that one icon is read as
_WELL_READ = 0.97


def without_icons(lines: Iterable[Line], glyphs: Sequence[Box]) -> tuple[Line, ...]:
    index = BoxIndex(glyphs)
    kept = []
    for line in lines:
        trimmed: Line | None = line
        near = [glyphs[i] for i in index.overlapping(line.box)]
        for glyph in near:
            trimmed = trimmed and _without(trimmed, glyph)
        # A row of icons, as in a status bar, is seen as writing that cannot be read.
        if trimmed and (trimmed.text or sum(line.box.intersect(g).area for g in near) < 0.3 * line.box.area):
            kept.append(trimmed)
    return tuple(kept)


def between_frames(lines: Iterable[Line], frames: Sequence[Box]) -> list[Line]:
    """A line that runs through several buttons, tabs or keys is cut into their labels."""
    index, cut = BoxIndex(frames), []
    for line in lines:
        y = line.box.center[1]
        near = [frames[i] for i in index.overlapping(line.box)]
        owners = [next((i for i, box in enumerate(near) if box.contains(x, y)), -1) for x in line.centers]
        marks = [i for i, char in enumerate(line.text) if not char.isspace()] if owners else []
        # A word is never cut: only a space, or a gap as wide as one, may part two labels.
        gaps = [
            (a + 1, b)
            for a, b in pairwise(marks)
            if owners[a] != owners[b]
            and (b > a + 1 or abs(line.centers[b] - line.centers[a]) > 1.2 * line.box.height)
        ]
        if gaps and all(owners[i] >= 0 for i in marks):
            edges = [0, *(edge for gap in gaps for edge in gap), len(line.text)]
            cut += [line.part(start, end) for start, end in zip(edges[::2], edges[1::2], strict=True)]
        else:
            cut.append(line)
    return cut


def _without(line: Line, glyph: Box) -> Line | None:
    text, box = line.text, line.box
    if not text or box.intersect(glyph).height < 0.4 * min(box.height, glyph.height):
        return line
    # An icon is not read as several characters with no doubt at all, as "US" or "5G" are.
    if 1 < len(text) <= _MAX_MISREAD and line.score > _WELL_READ and not any(map(str.isspace, text)):
        return line
    if len(text) <= _MAX_MISREAD and box.share_inside(grown(glyph, glyph.height // 6)) > 0.7:
        # A well-read count inside a bell or a calendar is worth more than the icon's name.
        return line if text.isdigit() and line.score > 0.95 and box.height < 0.7 * glyph.height else None
    outside = [i for i, x in enumerate(line.centers) if not glyph.x1 <= x < glyph.x2]
    if not outside:
        return line
    start, end = outside[0], outside[-1] + 1
    # A word or a number must never lose a character, whatever that looks like.
    if start > _MAX_MISREAD or (start and _joined(text[start - 1 : start + 2])):
        start = 0
    if len(text) - end > _MAX_MISREAD or (end < len(text) and _joined(text[end - 1 : end + 1])):
        end = len(text)
    piece = text[start:end]
    start, end = start + len(piece) - len(piece.lstrip()), start + len(piece.rstrip())
    if start >= end:
        return None
    line = line.part(start, end)
    # An icon that was read as nothing is still inside the line's box.
    x1 = max(line.box.x1, glyph.x2) if glyph.x2 <= min(line.centers) else line.box.x1
    x2 = min(line.box.x2, glyph.x1) if glyph.x1 > max(line.centers) else line.box.x2
    return replace(line, box=line.box._replace(x1=x1, x2=max(x2, x1 + 1)))


def _joined(text: str) -> bool:
    """Whether the first two characters are of one word or number. In "QSearch" they are not."""
    pair = text[:2]
    if any(map(str.isdigit, pair)):
        return not any(map(str.isspace, pair))
    return pair.isalpha() and not (pair.isupper() and text[2:].islower())
