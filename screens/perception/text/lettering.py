"""Corrects OCR's lines by what is around them: a magnifier read as "Q", three tabs read as one label."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from screens.geometry import Box
from screens.image import Pixels
from screens.perception.regions import BoxIndex, crop, grown
from screens.perception.text.line import Line

_MAX_MISREAD = 3  # characters that one icon is read as
_WELL_READ = 0.97
_BORDER_ROWS, _BORDER_STEP = 16, 12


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
        if owners and all(
            owner >= 0 or char.isspace() for owner, char in zip(owners, line.text, strict=True)
        ):
            cut += _parted(line, owners, 1.2)
        else:
            cut.append(line)
    return cut


def between_borders(lines: Iterable[Line], pixels: Pixels) -> list[Line]:
    """A line that runs across a tile's or a cell's upright border is cut there."""
    cut = []
    for line in lines:
        # No letter reaches this far above and below its line.
        reach = line.box.height // 6 + 3
        box = line.box._replace(y1=line.box.y1 - reach, y2=line.box.y2 + reach)
        area = crop(pixels, box.clipped((pixels.shape[1], pixels.shape[0])))
        rows = area[np.linspace(0, len(area) - 1, _BORDER_ROWS, dtype=int)].astype(np.int16)
        steps = np.abs(rows[:, 2:] - rows[:, :-2]).max(2, initial=0).min(0)
        borders = max(box.x1, 0) + 1 + np.flatnonzero(steps > _BORDER_STEP)
        cut += _parted(line, np.searchsorted(borders, line.centers).tolist(), 0.9) if borders.size else [line]
    return cut


def _parted(line: Line, owners: Sequence[int], space: float) -> list[Line]:
    """Cut where the owner changes, if a space or a gap of `space` heights is there: a word is never cut."""
    marks = [i for i, char in enumerate(line.text) if not char.isspace()] if owners else []
    gaps = [
        (a + 1, b)
        for a, b in pairwise(marks)
        if owners[a] != owners[b]
        and (b > a + 1 or abs(line.centers[b] - line.centers[a]) > space * line.box.height)
    ]
    if not gaps:
        return [line]
    edges = [0, *(edge for gap in gaps for edge in gap), len(line.text)]
    return [line.part(start, end) for start, end in zip(edges[::2], edges[1::2], strict=True)]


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
