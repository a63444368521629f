"""What the networks should say about a labelled screen."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from screens.geometry import Box, Size
from screens.perception.document import TOGGLES, Kind
from screens.perception.networks.detector import CELL, FAMILIES, Detection
from screens.perception.networks.relations import CHOICES, WINDOW, Part
from screens.perception.regions import grown
from training.shipped.perception.labels import LabelledElement
from training.shipped.perception.samples import Sample, jittered

IGNORED = -100
FALSE = -1
"""The owner of a detection at which the labels have nothing."""
_UNKNOWN_FRAME = 24  # Working pixels around a control's content, within which its frame must end.
_EMPHASIS: dict[Kind, float] = dict.fromkeys((*TOGGLES, "field", "spinner", "link", "slider"), 2.0) | {
    "key": 0.3
}


def cell_targets(sample: Sample, scale: float, cells: Size) -> dict[str, NDArray[Any]]:
    """For each family and cell: the kind that it lies in, how much it counts, and the edges' distances."""
    shape = len(FAMILIES), cells[1], cells[0]
    kinds, weights = np.zeros(shape, np.int64), np.full(shape, 0.1, np.float32)
    reach = np.zeros((*shape, 4), np.float32)
    xs, ys = ((np.arange(count) + 0.5) * CELL for count in cells)
    families = list(FAMILIES)
    for box in _unframed(sample, scale).values():
        kinds[families.index("frame"), *_cells(grown(box, _UNKNOWN_FRAME), 0, cells)] = IGNORED
    # Small things are drawn last, over the large things that hold them.
    for part, owner in sorted(
        zip(sample.parts, sample.owners, strict=True), key=lambda pair: -pair[0].box.area
    ):
        if part.source == "line":
            continue
        family, box = families.index(part.source), Box(*(np.array(part.box) * scale).tolist())
        kind = sample.screen.elements[owner].kind
        kind = kind if kind in FAMILIES[part.source] else "icon"
        rim = kinds[family, *_cells(box, -1, cells)]
        rim[rim == 0] = IGNORED
        rows, columns = _cells(box, 3, cells)
        inside = family, rows, columns
        kinds[inside] = 1 + FAMILIES[part.source].index(kind)
        weights[inside] = _EMPHASIS.get(kind, 1) / max(kinds[inside].size, 1) ** 0.6 + 0.05
        x, y = xs[columns], ys[rows, None]
        reach[inside] = np.stack(np.broadcast_arrays(x - box.x1, y - box.y1, box.x2 - x, box.y2 - y), -1)
    return {"kinds": kinds, "weights": weights, "reach": np.arcsinh(reach / CELL)}


def _cells(box: Box, inset: float, cells: Size) -> tuple[slice, slice]:
    """The rows and columns whose centres are that far inside the box, or else the nearest one."""

    def between(start: float, end: float, count: int) -> slice:
        first, last = int(np.ceil((start + inset) / CELL - 0.5)), int(np.floor((end - inset) / CELL - 0.5))
        if last < first:
            first = last = min(int((start + end) / 2 / CELL), count - 1)
        return slice(max(first, 0), max(last + 1, 0))

    return between(box.y1, box.y2, cells[1]), between(box.x1, box.x2, cells[0])


def _unframed(sample: Sample, scale: float) -> dict[int, Box]:
    elements = enumerate(sample.screen.elements)
    return {i: e.box.scaled(scale, scale) for i, e in elements if e.kind in FAMILIES["frame"] and not e.frame}


def shown_parts(
    sample: Sample,
    parts: Sequence[Part],
    scale: float,
    detections: Sequence[Detection] | None,
    random: np.random.Generator,
) -> tuple[list[Part], list[int]]:
    """The parts that the relation model is shown, at the working size, with their owners.

    Given the detector's own findings, it learns to cope with what those miss and add.
    """
    true = [
        (part._replace(box=jittered(part.box, scale, random)), owner)
        for part, owner in zip(parts, sample.owners, strict=True)
    ]
    unframed = _unframed(sample, scale)
    shown = []
    for found in detections or ():
        fits = [
            grown(part.box, 2).iou(grown(found.box, 2)) * (part.source == found.family) for part, _ in true
        ]
        owner = FALSE
        if max(fits, default=0) > 0.35:
            owner = true.pop(int(np.argmax(fits)))[1]
        elif found.family == "frame":
            held = [index for index, box in unframed.items() if box.share_inside(found.box) > 0.6]
            owner = held[0] if len(held) == 1 else FALSE
        shown.append((Part(found.family, found.box), owner))
    illegible = random.random() < 0.1
    for part, owner in true:
        if part.source == "line":
            if random.random() < 0.98:
                shown.append((part._replace(text="") if illegible or random.random() < 0.1 else part, owner))
        elif random.random() < (0.9 if detections is None else 0.3):
            shown.append((part, owner))
    shown.sort(key=lambda pair: pair[0].box.y1 + pair[0].box.y2)
    start = random.integers(max(len(shown) - WINDOW, 0) + 1)
    shown = shown[start : start + WINDOW]
    return [part for part, _ in shown], [owner for _, owner in shown]


def part_targets(sample: Sample, parts: Sequence[Part], owners: Sequence[int]) -> dict[str, NDArray[Any]]:
    """`answers` indexes each part's answer to each question. In `groups`, one group has one number."""
    answers = np.full((len(parts), len(CHOICES)), IGNORED)
    groups = np.full((len(parts), 5), FALSE)
    for index, (part, owner) in enumerate(zip(parts, owners, strict=True)):
        known: dict[str, Any] = {"kind": None}
        if owner != FALSE:
            element = sample.screen.elements[owner]
            known = _answers(element, part)
            numbers = owner, element.row, element.listing, element.card, element.label
            groups[index] = [FALSE if number is None else number for number in numbers]
        answers[index] = [
            choices.index(known[question]) if question in known else IGNORED
            for question, choices in CHOICES.items()
        ]
    return {"answers": answers, "groups": groups}


def _answers(element: LabelledElement, part: Part) -> dict[str, Any]:
    known: dict[str, Any] = {
        "kind": element.kind,
        "region": element.group,
        "selected": element.selected,
        "covered": element.covered,
        "row": element.row is not None,
        "list": element.listing is not None,
        "card": element.card is not None,
    }
    if part.source == "line":
        known["role"] = element.role
    if element.checked is not None:
        known["checked"] = element.checked
    if element.kind not in ("text", "image", "badge", "spinner", "progress"):
        known["enabled"] = element.enabled
    if element.kind == "field":
        known["filled"] = bool(element.lines) and element.role != "placeholder"
    return known
