"""From OCR's lines to a screen's labels: icons taken out, wrapped lines joined."""

import re
from collections.abc import Sequence
from dataclasses import replace

import cv2

from screens.geometry import Box
from screens.image import Pixels
from screens.perception.color import Rgb, contrast, distance, ink_and_background, surround
from screens.perception.icons import NOT_ICONS, classify
from screens.perception.layers import keyboard_top, status_bar_bottom
from screens.perception.regions import BoxIndex, crop, grown
from screens.perception.text.ocr import Line
from vga_common.work import interruptible

_STATUS_TEXT = re.compile(r"\d{1,2}:\d\d(?: ?[AP]M)?|\d{1,3} ?%|[A-Za-z][a-z&-]{3,}|\b(?:[345]G|LTE)\b")
_LOOKALIKES = "QqOo0Xx×+<>‹›=:!?fG@Vv√•·*8："  # noqa: RUF001
_GLYPH_FIRST = re.compile(r"[QO<\u2039\u221a+] ?[A-Z][a-z]")
_GLYPH_LAST = re.compile(r"[a-z] ?[>\u203a\uff1a]$")


def without_icons(pixels: Pixels, lines: Sequence[Line]) -> tuple[Line, ...]:
    """OCR reads a magnifier as "Q" and a radio button as "O". The icon classifier has the last word."""
    size = pixels.shape[1], pixels.shape[0]
    lines = [line for line in lines if line.text]
    status_bar, keyboard = status_bar_bottom(lines, size), keyboard_top(lines, size)
    kept = []
    for line in lines:
        if line.box.center[1] < status_bar:
            kept += [line.part(*found.span()) for found in _STATUS_TEXT.finditer(line.text)]
        elif line.box.y1 >= keyboard:
            kept.append(line)
        elif trimmed := _trimmed(pixels, line):
            kept.append(trimmed)
    return tuple(kept)


def _trimmed(pixels: Pixels, line: Line) -> Line | None:
    text, last = line.text, len(line.text) - 1
    if last < 3 and (line.score < 0.9 or line.box.width < 1.7 * line.box.height):
        # A well-read count or initial is worth more than an icon's name.
        doubtful = line.score < 0.8 or (last == 0 and text in _LOOKALIKES and not text.isdigit())
        return None if _is_icon(pixels, line.box, sure=not doubtful) else line
    if last < 2 or not line.centers:
        return line
    # An icon that was read as nothing is still inside the line's box.
    box, reach = line.box, line.box.height
    x1 = line.centers[0] - reach // 2 if line.centers[0] - box.x1 > reach else box.x1
    x2 = line.centers[-1] + reach // 2 if box.x2 - line.centers[-1] > reach * 1.1 else box.x2
    line = replace(line, box=box._replace(x1=x1, x2=max(x2, x1 + 1)))
    # Within a line, only a lookalike that stands farther off than a word does, or that plainly is no letter.
    apart = 1.05 * line.box.height
    start, end = 0, len(text)
    second, penultimate = (2 if text[1] == " " else 1), last - (2 if text[-2] == " " else 1)
    if text[0] in _LOOKALIKES and not (text[0].isalnum() and (text[1].islower() or text[1].isdigit())):
        far = line.centers[second] - line.centers[0] > apart
        if (far or _GLYPH_FIRST.match(text)) and _is_icon(pixels, line.part(0, 1).box, sure=not far):
            start = second
    if text[-1] in _LOOKALIKES and not text[-2:].isalnum():
        far = line.centers[last] - line.centers[penultimate] > apart
        if (far or _GLYPH_LAST.search(text)) and _is_icon(pixels, line.part(last, end).box, sure=not far):
            end = penultimate + 1
    return line.part(start, end) if start < end else None


def _is_icon(pixels: Pixels, box: Box, *, sure: bool = False) -> bool:
    area = grown(box, max(box.height // 6, 2)).clipped((pixels.shape[1], pixels.shape[0]))
    patch = crop(pixels, area)
    x, y, width, height = cv2.boundingRect(
        cv2.threshold(contrast(patch, surround(patch)), 0, 1, cv2.THRESH_OTSU)[1]
    )
    if not width:
        return False
    guesses = classify(pixels, [Box(area.x1 + x, area.y1 + y, area.x1 + x + width, area.y1 + y + height)])[0]
    if sure:
        return guesses[0][0] not in NOT_ICONS and guesses[0][1] > 0.88
    return dict(guesses).get("letter", 0) < (0.05 if guesses[0][0] in NOT_ICONS else 0.25)


def paragraphs(pixels: Pixels, lines: Sequence[Line]) -> list[tuple[Line, ...]]:
    """`lines` are in reading order."""
    colors = [ink_and_background(pixels, line.box) for line in lines]
    index = BoxIndex(line.box for line in lines)
    blocks: list[list[Line]] = []
    open_blocks: dict[int, list[Line]] = {}  # by the index of their last line
    for i, line in enumerate(interruptible(lines)):
        block = []
        above = line.box._replace(y1=line.box.y1 - line.box.height * 3 // 2, y2=line.box.y1)
        for j in index.overlapping(above):
            if j not in open_blocks or distance(colors[i][1], colors[j][1]) > 40:
                continue
            if _divided(pixels, lines[j].box, line.box, colors[i][1]):
                continue
            # A link may colour most of a line, so a sentence that plainly runs on need not keep its ink.
            same_ink = distance(colors[i][0], colors[j][0]) < 40
            if _wraps(lines[j], line) and (same_ink or (line.text[0].islower() and len(lines[j].text) > 30)):
                block = open_blocks.pop(j)
                break
        if not block:
            blocks.append(block)
        block.append(line)
        open_blocks[i] = block
    return [tuple(block) for block in blocks]


def _divided(pixels: Pixels, upper: Box, lower: Box, background: Rgb) -> bool:
    """Whether a border runs between two lines. It is wider than they are, unlike a link's underline."""
    both = Box.around((upper, lower))
    between = crop(pixels, Box(both.x1, upper.center[1], both.x2 + 2 * lower.height, lower.center[1]))
    return bool(between.size and ((contrast(between, background) > 20).mean(axis=1) > 0.97).any())


def _wraps(upper: Line, lower: Line) -> bool:
    first, second = upper.box, lower.box
    height = max(first.height, second.height)
    pitch = first.width / len(upper.text), second.width / len(lower.text)
    if min(len(upper.text), len(lower.text)) < 2 or not any(map(str.isalpha, upper.text)):
        return False
    alike = min(first.height, second.height) > 0.62 * height and min(pitch) > (
        0.76 if len(lower.text) > 8 else 0.6
    ) * max(pitch)
    aligned = min(abs(first.x1 - second.x1), abs(first.center[0] - second.center[0])) < 0.6 * height
    runs_on = lower.text[0].islower() or len(upper.text) > 30
    close = second.y1 - first.y2 < (0.95 if runs_on else 0.62) * height
    # Had the next word fitted on the upper line, it would be there.
    full = first.width + lower.words[0][1].width + height > second.width
    return alike and aligned and close and (full or lower.text[0].islower())
