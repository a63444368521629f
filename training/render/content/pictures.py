"""Pictures that pass for photographs at a glance: landscapes, clutter and gradients."""

import base64

import cv2
import numpy as np
from numpy.typing import NDArray

_SIDE = 160


def picture(seed: int) -> str:
    """A data URL."""
    rng = np.random.default_rng(seed)
    ramp = np.linspace(0, 1, _SIDE, dtype=np.float32)[:, None, None]
    base = rng.uniform(40, 220, 3)

    def colour(spread: float) -> list[float]:
        return [float(part) for part in np.clip(base + rng.normal(0, spread, 3) + rng.normal(0, 50), 0, 255)]

    pixels = np.ascontiguousarray(
        np.broadcast_to(np.array(colour(40)) * (1 - ramp) + np.array(colour(40)) * ramp, (_SIDE, _SIDE, 3)),
        np.float32,
    )
    if rng.random() < 0.4:
        for ridge in np.sort(rng.uniform(0.3, 0.9, 4)):
            heights = ridge * _SIDE + np.cumsum(rng.normal(0, 1.6, _SIDE))
            pixels[np.arange(_SIDE)[:, None] > heights] = colour(25)
    else:
        for _ in range(rng.integers(3, 45)):
            x, y = (int(n) for n in rng.integers(0, _SIDE, 2))
            width, height = (int(n) for n in rng.integers(3, 40, 2))
            if rng.random() < 0.6:
                cv2.ellipse(pixels, (x, y), (width, height), rng.uniform(0, 180), 0, 360, colour(30), -1)
            else:
                cv2.rectangle(pixels, (x, y), (x + width, y + 2 * height), colour(30), -1)
    blurred = cv2.GaussianBlur(pixels, (0, 0), rng.uniform(0.4, 2.5))
    grained = blurred + sum(_noise(rng, cells) for cells in (5, 16, 70)) * rng.uniform(3, 16)
    _, jpeg = cv2.imencode(".jpg", np.clip(grained, 0, 255).astype(np.uint8), [cv2.IMWRITE_JPEG_QUALITY, 75])
    return "data:image/jpeg;base64," + base64.b64encode(jpeg.tobytes()).decode()


def _noise(rng: np.random.Generator, cells: int) -> NDArray[np.float32]:
    coarse = rng.standard_normal((cells, cells), np.float32)
    return np.asarray(cv2.resize(coarse, (_SIDE, _SIDE), interpolation=cv2.INTER_CUBIC), np.float32)[
        ..., None
    ]
