"""PP-OCRv6's two networks, as RapidOCR's wheel carries them, and what they take as input."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

import cv2

from screens.image import Pixels
from screens.perception.regions import resized
from screens.runtime import Floats

_LINE_HEIGHT = 48


@cache
def model_path(name: Literal["det", "rec"]) -> Path:
    # Importing rapidocr would load a dozen libraries that we do not use.
    spec = find_spec("rapidocr")
    assert spec and spec.origin
    return Path(spec.origin).parent / "models" / f"PP-OCRv6_{name}_small.onnx"


def image_input(image: Pixels) -> Floats:
    blob: Floats = cv2.dnn.blobFromImage(image, 1 / 127.5, mean=(127.5,) * 3, swapRB=True)
    return blob


def line_input(crop: Pixels) -> Floats:
    width = min(max(round(crop.shape[1] / crop.shape[0] * _LINE_HEIGHT / 8) * 8, 16), 3200)
    return image_input(resized(crop, (width, _LINE_HEIGHT)))
