"""Labelled screens made small enough to hold in memory, and varied anew each time that they are used."""

import io
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image

from screens.geometry import Box
from screens.image import Pixels
from screens.perception.color import ink_and_background
from screens.perception.networks.detector import FAMILIES, working_scale
from screens.perception.networks.relations import Part
from screens.perception.regions import resized
from screens.perception.text.ocr import read_lines
from training.shipped.perception.labels import LabelledElement, LabelledScreen

ZOOMS = (0.83, 0.92, 1.0, 1.0, 1.08)
_STORED_ZOOM = 1.25


@dataclass(frozen=True)
class Sample:
    jpeg: bytes
    real: bool
    screen: LabelledScreen
    parts: list[Part]
    owners: list[int]
    """The index of each part's element."""


def prepare(screen: LabelledScreen, pixels: Pixels, real: bool) -> Sample:
    read = read_lines(pixels) if real else ()
    parts, owners = [], []
    for index, element in enumerate(screen.elements):
        found = _marks(element)
        for number, box in enumerate(element.lines):
            box = box.clipped(screen.size)
            if box.area:
                seen = "".join(line.text for line in read if line.box.iou(box) > 0.4)
                colors = np.concatenate(ink_and_background(pixels, box)).tolist()
                found.append(Part("line", box, element.texts[number] if element.texts else seen, colors))
        parts += found
        owners += [index] * len(found)
    scale = working_scale(screen.size) * _STORED_ZOOM
    file = io.BytesIO()
    small = resized(pixels, (round(screen.size[0] * scale), round(screen.size[1] * scale)))
    Image.fromarray(small).save(file, "JPEG", quality=95, subsampling=0)
    return Sample(file.getvalue(), real, screen, parts, owners)


def _marks(element: LabelledElement) -> list[Part]:
    glyphs = [Part("picture" if element.kind == "image" else "glyph", box) for box in element.glyphs]
    framed = element.frame and element.kind in FAMILIES["frame"]
    return [*glyphs, Part("frame", element.frame)] if element.frame and framed else glyphs


def stored(sample: Sample) -> tuple[Pixels, float]:
    """Its pixels, and their scale."""
    return np.array(Image.open(io.BytesIO(sample.jpeg))), working_scale(sample.screen.size) * _STORED_ZOOM


def varied(
    sample: Sample, pixels: Pixels, zoom: float, random: np.random.Generator
) -> tuple[Pixels, float, list[Part]]:
    """The pixels near the working size, their scale, and the parts with their colours changed alike."""
    size, elements = sample.screen.size, sample.screen.elements
    scale = working_scale(size) * zoom
    blur = cv2.INTER_AREA if random.random() < 0.3 else cv2.INTER_LINEAR
    pixels = cv2.resize(pixels, (round(size[0] * scale), round(size[1] * scale)), interpolation=blur)
    matrix = np.eye(3, 4, dtype=np.float32)
    # Red means an error, and a scrim is always dark, so those screens keep their hues and their polarity.
    if random.random() < 0.5 and not any("error" in (e.role, e.group) for e in elements) and sample.real:
        matrix = matrix[random.permutation(3)]
    if random.random() < 0.15 and not any(e.covered or "error" in (e.role, e.group) for e in elements):
        matrix[:, :3] -= 2 / 3 * matrix[:, :3].sum(0)  # This turns the lightness round and keeps the hue.
        matrix[:, 3] = 255
    if random.random() < 0.5:
        gain = random.uniform(0.88, 1)
        matrix *= gain
        matrix[:, 3] += random.uniform(0, 255 * (1 - gain)) + random.uniform(-3, 3, 3)
    pixels = cv2.transform(pixels, matrix)
    if random.random() < 0.15:
        quality = cv2.IMWRITE_JPEG_QUALITY, int(random.integers(55, 90))
        pixels = cv2.imdecode(cv2.imencode(".jpg", pixels, quality)[1], cv2.IMREAD_COLOR)
    colors = (
        np.array([part.colors for part in sample.parts]).reshape(-1, 2, 3) @ matrix[:, :3].T + matrix[:, 3]
    )
    parts = [
        part._replace(colors=changed.clip(0, 255).ravel()) if part.source == "line" else part
        for part, changed in zip(sample.parts, colors, strict=True)
    ]
    return pixels, scale, parts


def jittered(box: Box, scale: float, random: np.random.Generator) -> Box:
    """At the working size, and about as inexact as OCR or the detector."""
    return Box(*(np.array(box) * scale + random.normal(0, 0.7, 4)).tolist())
