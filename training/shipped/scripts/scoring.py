"""Scores readers on lines transcribed from real screens."""

import subprocess
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

import cv2
from pydantic import BaseModel

from screens.geometry import Box
from screens.image import Pixels, decode
from screens.perception.regions import crop
from screens.perception.text.line import Line
from screens.perception.text.ocr import read_lines
from training.common.jsonfile import read_rows

LABELS = Path(__file__).parents[1] / "labels" / "scripts"
_TESSERACT = {"cyrillic": "rus", "korean": "kor", "arabic": "ara", "devanagari": "hin"}


class Label(BaseModel):
    image: str
    box: Box
    text: str
    script: str


def read_labels() -> list[Label]:
    return [row.parse(Label) for path in sorted(LABELS.glob("*.jsonl")) for row in read_rows(path)]


def plain(text: str) -> str:
    """Without what pixels do not show: marks of direction, the count of spaces, and how dots were typed."""
    shown = "".join(c for c in unicodedata.normalize("NFC", text) if unicodedata.category(c) != "Cf")
    return " ".join(shown.replace("…", "...").split())


def readings(data: Path, labels: Sequence[Label], *, tesseract: bool) -> Iterator[tuple[Label, str]]:
    """We read the whole screen, told nothing. Tesseract is given each line's box and its language."""
    for image, group in groupby(labels, lambda label: label.image):
        pixels = decode((data / image).read_bytes()).pixels
        lines = () if tesseract else read_lines(pixels)
        for label in group:
            yield label, plain(_tesseract(pixels, label) if tesseract else _text_at(lines, label.box))


def _text_at(lines: Sequence[Line], box: Box) -> str:
    """The text of the line that covers most of `box`, whole: a line split or joined is a line misread."""
    there = [line for line in lines if max(line.box.share_inside(box), box.share_inside(line.box)) > 0.3]
    there += [line for line in lines if line.box.contains(*box.center)]
    return max(there, key=lambda line: line.box.intersect(box).area).text if there else ""


def _tesseract(pixels: Pixels, label: Label) -> str:
    gray = cv2.cvtColor(crop(pixels, label.box), cv2.COLOR_RGB2GRAY)
    # It expects dark text on white, with a margin.
    gray = cv2.normalize(gray, None, 0, 255, cv2.NORM_MINMAX)
    gray = cv2.copyMakeBorder(gray if gray.mean() > 127 else 255 - gray, 10, 10, 10, 10, cv2.BORDER_REPLICATE)
    language = _TESSERACT[label.script] + "+eng" * any(c.isascii() and c.isalpha() for c in label.text)
    command = ["tesseract", "-", "-", "--psm", "7", "-l", language]
    # Without this it puts spaces between Korean syllables, and with it, it drops those between Arabic words.
    command += ["-c", "preserve_interword_spaces=1"] * (label.script == "korean")
    image: bytes = cv2.imencode(".png", gray)[1].tobytes()
    return subprocess.run(command, input=image, capture_output=True, check=True).stdout.decode()
