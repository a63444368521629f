"""Which of a screen's marks are icons, toggles and pictures."""

from collections.abc import Sequence

import cv2

from screens.geometry import Box
from screens.perception.canvas import MAX_ICON, Canvas, shape_of
from screens.perception.color import color_name, contrast, distance, ink_and_background, median, surround
from screens.perception.elements import Element, Kind, Shape
from screens.perception.icons import NOT_ICONS, Guesses, classify
from screens.perception.marks import Marks
from screens.perception.regions import BoxIndex, crop, grown
from vga_common.work import interruptible

_TOGGLES: dict[str, Kind] = {"switch": "switch", "checkbox": "checkbox", "radio": "radio"}
_MAX_TOGGLE = 56
_SURE = 0.75
_MAX_DOUBTFUL = 120
"""For each screenful. A map or a photo has thousands of scraps; the largest are tried."""


def pictograms(canvas: Canvas, marks: Marks, labels: Sequence[Element]) -> list[Element]:
    """On the canvas."""
    text = BoxIndex(canvas.place(line.box) for label in labels for line in label.lines)
    pictures = BoxIndex(box for box in marks.pictures if max(box.width, box.height) > MAX_ICON)
    screenfuls = 1 + max(canvas.size) // (3 * min(canvas.size))
    doubtful = sorted(marks.doubtful, key=lambda box: -min(box.width, box.height, 30))[
        : _MAX_DOUBTFUL * screenfuls
    ]
    boxes = [box for box in marks.clear + doubtful if not text.covers(box)]
    clear = set(marks.clear)
    ranked = []
    for box, guesses in zip(boxes, classify(canvas.pixels, boxes), strict=True):
        name, chance = guesses[0]
        named = 0 if name in NOT_ICONS else chance
        free = box in clear and (
            not pictures.covers(box, 0.9) or crop(canvas.flat, grown(box, 8)).mean() > 0.35
        )
        if text.inside(box) and name not in ("switch on", "switch off") and named < _SURE:
            continue  # The frame around a label or a badge.
        if free and name not in ("none", "letter") and (named > 0.4 or max(box.width, box.height) >= 15):
            ranked.append((1 + named if named > 0.4 else 1.0, box, guesses))
        elif free and min(box.width, box.height) >= 28 and _outline(canvas, box) in ("round", "square"):
            ranked.append((1.0, box, (("other", 1.0),)))  # A swatch, or an initial on a disc.
        elif named > _SURE and not name.startswith(("minus", "stop")):
            ranked.append((0.4 + named, box, guesses))
    readings = BoxIndex(box for _, box, _ in ranked)
    taken, elements = BoxIndex(), []
    # Of overlapping readings, a named one beats an unnamed one, and the whole beats its part.
    order = sorted(ranked, key=lambda item: (item[0] <= 1, -item[1].area * (item[0] - 0.3) ** 3))
    for _, box, guesses in interruptible(order):
        if not taken.covers(box, 0.4) and not taken.inside(box):
            taken.add(box)
            # A small glyph is seen better without the disc around it.
            for i in readings.inside(grown(box, -box.width // 6), 1) if box.width > 50 else ():
                score, inner, inner_guesses = ranked[i]
                if (
                    score > 1.9
                    and guesses[0][1] < 0.8
                    and grown(Box(*box.center, *box.center), 5).contains(*inner.center)
                ):
                    guesses = inner_guesses
            elements.append(_pictogram(canvas, box, guesses))
    for box in marks.pictures:
        small = max(box.width, box.height) <= MAX_ICON + 8
        words = sum(text.boxes[i].area for i in text.inside(box))
        if not (small and (taken.covers(box) or taken.inside(box))) and words < 0.2 * box.area:
            elements.append(_picture(canvas, box))
    return elements


def _pictogram(canvas: Canvas, box: Box, guesses: Guesses) -> Element:
    top = guesses[0][0]
    if top == "photo":
        return _picture(canvas, box)
    kind = _TOGGLES.get(top.split()[0], "icon") if box.height <= _MAX_TOGGLE else "icon"
    ink, background = ink_and_background(canvas.pixels, box)
    shape, color = _outline(canvas, box), ink
    extent = box
    # A glyph on a small disc or tile, such as a floating button: the disc is what is tapped and named.
    surface = canvas.surface_around(box)
    if surface and surface.shape in ("round", "square") and surface.box.width <= MAX_ICON + 16:
        extent, shape = surface.box, surface.shape
        color = (
            surface.color
            if distance(surface.color, surround(crop(canvas.pixels, grown(extent, 6)))) > 30
            else ink
        )
    return Element(
        extent,
        box,
        kind,
        names=tuple(guess for guess in guesses if guess[0] not in NOT_ICONS),
        checked=top.endswith(" on") if kind != "icon" else None,
        color=color_name(color),
        ink=color_name(ink),
        background=color_name(background),
        shape=shape,
    )


def _picture(canvas: Canvas, box: Box) -> Element:
    patch = crop(canvas.pixels, grown(box, -min(box.width, box.height) // 6))
    color = median(patch[::3, ::3].reshape(-1, 3))
    # Only a picture that is mostly one colour can be called by it.
    plain = (contrast(patch, color) < 40).mean() > 0.6
    background = color_name(surround(crop(canvas.pixels, grown(box, 3))))
    name = color_name(color) if plain else ""
    return Element(
        box,
        box,
        "image",
        color=name if name != background else "",
        background=background,
        shape=_outline(canvas, box),
    )


def _outline(canvas: Canvas, box: Box) -> Shape:
    patch = crop(canvas.pixels, grown(box, 2))
    mask = (contrast(patch, surround(patch)) > 24).view("uint8")
    x, y, width, height = cv2.boundingRect(mask)
    return shape_of(mask[y : y + height, x : x + width])
