"""Lines to learn from, each as the features that PP-OCRv6's frozen recogniser gives it."""

import html
import random
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import onnx
import onnxruntime as ort
from numpy.typing import NDArray

from screens.image import Pixels, decode
from screens.perception.regions import crop
from screens.perception.text.detection import find_labels
from screens.perception.text.ppocr import line_input, model_path
from screens.perception.text.scripts.reader import FEATURES
from screens.perception.text.scripts.spelling import SCRIPTS, UNKNOWN, script_of, to_glyphs, turned
from screens.runtime import load, run
from training.shipped.scripts.drawing import Painter
from training.shipped.scripts.texts import LANGUAGES, Writer

OTHER = len(SCRIPTS)
"""The router's class for all that the head should leave alone."""
STEPS = 20
"""Features are kept as bytes, with this many steps to a standard deviation."""

_SHARES = {"cyrillic": 16, "korean": 21, "arabic": 22, "devanagari": 23, "latin": 8, "icons": 2}
_SHARES |= {"chinese-simplified": 1, "japanese": 2, "greek": 1}


@dataclass(frozen=True)
class Sample:
    features: NDArray[np.int8]
    """Columns, rows, channels."""
    script: int
    glyphs: str | None
    """None for a line that only the router learns from."""


Line = tuple[Pixels, int, str | None]


def drawn_lines(writer: Writer, painter: Painter, seed: int) -> Iterator[Line]:
    rng = random.Random(seed)
    shares = dict.fromkeys(LANGUAGES, 0.5) | _SHARES
    while True:
        writing = rng.choices(list(shares), list(shares.values()))[0]
        if writing == "icons":
            pixels, glyphs = painter.icons(rng), ""
        else:
            shown = turned(writer.line(writing, rng))[0]
            pixels, glyphs = painter.line(shown, writing, rng), to_glyphs(shown)
        if pixels is None:
            continue
        if writing in SCRIPTS:
            yield pixels, SCRIPTS.index(writing), glyphs
        else:
            yield pixels, OTHER, glyphs if writing in ("latin", "icons") and UNKNOWN not in glyphs else None


def real_lines(screens: Iterable[Path]) -> Iterator[Line]:
    """What the detector finds on screens whose hierarchy has none of the scripts, less the long lines."""
    for path in screens:
        if script_of(html.unescape(path.with_suffix(".xml").read_text(encoding="utf-8"))):
            continue
        pixels = decode(path.read_bytes()).pixels
        for _, box in find_labels(pixels):
            if box.width < 5 * box.height:
                yield crop(pixels, box), OTHER, None


def features(pixels: Pixels) -> NDArray[np.float32]:
    found: NDArray[np.float32] = run(_backbone(), x=line_input(pixels))[0].transpose(2, 1, 0)
    return found


def sample(line: Line, mean: NDArray[np.float32], deviation: NDArray[np.float32]) -> Sample:
    scaled = (features(line[0]) - mean) * (STEPS / deviation)
    return Sample(np.ascontiguousarray(scaled.round().clip(-127, 127), np.int8), *line[1:])


@cache
def _backbone() -> ort.InferenceSession:
    model = onnx.load(model_path("rec"))
    last = next(i for i, node in enumerate(model.graph.node) if FEATURES in node.output)
    del model.graph.node[last + 1 :], model.graph.output[:]
    model.graph.output.append(onnx.helper.make_tensor_value_info(FEATURES, onnx.TensorProto.FLOAT, None))
    return load(model.SerializeToString())
