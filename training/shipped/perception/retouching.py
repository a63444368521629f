"""Real screens seldom show a disabled control, or a toggle outside its usual place. These are painted in."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from screens.geometry import Box
from screens.image import Pixels
from screens.perception.color import contrast, distance, surround
from screens.perception.document import TOGGLES
from screens.perception.regions import border, crop, grown
from training.shipped.perception.labels import LabelledElement
from training.shipped.perception.samples import Sample, stored

_MARGIN = 3
_PLAIN = 14  # The most that a plain background's pixels differ from its colour.


class Patch(NamedTuple):
    pixels: Pixels
    element: LabelledElement


def toggle_patches(samples: Sequence[Sample]) -> list[Patch]:
    """The toggles that stand on a plain background."""
    patches = []
    for sample in samples:
        if toggles := [e for e in sample.screen.elements if e.kind in TOGGLES and not e.covered]:
            pixels, scale = stored(sample)
            cut = ((_area(pixels, element.box, scale), element) for element in toggles)
            patches += [Patch(own.copy(), element) for own, element in cut if _is_plain(border(own))]
    return patches


def retouched(sample: Sample, patches: Sequence[Patch], random: np.random.Generator) -> tuple[Sample, Pixels]:
    """With its pixels at the stored size."""
    pixels, scale = stored(sample)
    elements, parts = list(sample.screen.elements), list(sample.parts)
    order = [i for i in random.permutation(len(elements)).tolist() if _is_usable(elements[i])]
    controls = [i for i in order if elements[i].kind in ("button", "field", *TOGGLES)]
    for index in controls[: random.choice(3, p=(0.65, 0.25, 0.1))]:
        area = _area(pixels, elements[index].box, scale)
        if _is_plain(border(area)):
            background, strength, gray = surround(area), random.uniform(0.25, 0.5), random.random() < 0.65
            area[:] = _faded(area, background, strength, gray)
            elements[index] = elements[index].model_copy(update={"enabled": False})
            for at in (
                i for i, owner in enumerate(sample.owners) if owner == index and parts[i].source == "line"
            ):
                colors = _faded(np.reshape(parts[at].colors, (2, 3)), background, strength, gray)
                parts[at] = parts[at]._replace(colors=colors.ravel().tolist())
    icons = [i for i in order if elements[i].kind == "icon" and sample.owners.count(i) == 1]
    for index in icons[: random.choice(4, p=(0.7, 0.1, 0.1, 0.1))] if patches else ():
        patch = patches[int(random.integers(len(patches)))]
        if box := _pasted(pixels, scale, elements[index].box, patch.pixels):
            states = {name: getattr(patch.element, name) for name in ("kind", "checked", "enabled")}
            elements[index] = elements[index].model_copy(update=states | {"glyphs": [box], "selected": None})
            at = sample.owners.index(index)
            parts[at] = parts[at]._replace(box=box)
    return replace(
        sample, screen=sample.screen.model_copy(update={"elements": elements}), parts=parts
    ), pixels


def _is_usable(element: LabelledElement) -> bool:
    barred = element.group in ("status_bar", "navigation_bar", "keyboard", "keypad", "tab_bar")
    return element.enabled and not (element.covered or barred)


def _area(pixels: Pixels, box: Box, scale: float) -> Pixels:
    return crop(pixels, grown(box.scaled(scale, scale), _MARGIN).clipped((pixels.shape[1], pixels.shape[0])))


def _is_plain(colors: Pixels) -> bool:
    rows = colors.reshape(-1, 3)
    return bool(rows.size) and np.quantile(np.abs(rows - np.median(rows, 0)).max(1), 0.95) < _PLAIN


def _faded(colors: np.ndarray, background: np.ndarray, strength: float, gray: bool) -> np.ndarray:
    change = colors - background
    faded: np.ndarray = background + strength * (change.mean(-1, keepdims=True) if gray else change)
    return faded.clip(0, 255)


def _pasted(pixels: Pixels, scale: float, icon: Box, patch: Pixels) -> Box | None:
    """Paints the patch in the icon's place, if there is room on a like background. Gives its box."""
    (x, y), (height, width) = icon.scaled(scale, scale).center, patch.shape[:2]
    place = Box(x - width // 2, y - height // 2, x - width // 2 + width, y - height // 2 + height)
    old = _area(pixels, icon, scale)
    if place != place.clipped((pixels.shape[1], pixels.shape[0])) or not _is_plain(border(old)):
        return None
    background, before = surround(old), old.copy()
    old[:] = background
    area = crop(pixels, place)
    if distance(background, surround(patch)) > 40 or contrast(area, background).max() > 2 * _PLAIN:
        old[:] = before
        return None
    area[:] = (patch - surround(patch) + background).clip(0, 255)
    return grown(place, -_MARGIN).scaled(1 / scale, 1 / scale)
