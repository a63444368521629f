"""Screenshots as the product reads them, with their labelled requests moved onto those documents."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from screens.geometry import Box
from screens.hierarchy import parse_hierarchy
from screens.image import decode
from screens.language.words import find, spelling
from screens.perception.document import TOGGLES, Element
from screens.screen import Screen
from training.common.jsonfile import read_rows
from training.render.truth import Truth
from training.shipped.labelled import BoxedScreen, Question, fold, read_labelled
from training.shipped.perception.labels import LabelledScreen, real_screens
from training.shipped.perception.rendered import labels_of
from training.shipped.perception.scoring import match
from training.shipped.verifier.data.notation import Clause, Reference, Request
from training.shipped.verifier.data.pages import LABELS, Page, moved, read_blocks

_KEYS = {
    "name": ("name", "title"),
    "price": ("price", "cost", "amount"),
    "amount": ("amount", "value", "sum"),
    "quantity": ("quantity", "qty", "count"),
    "on": ("on", "enabled", "is on"),
    "chosen": ("chosen", "selected", "checked"),
    "done": ("done", "completed", "checked"),
    "text": ("text", "message"),
    "low": ("low", "min", "minimum temperature"),
    "high": ("high", "max", "maximum temperature"),
    "length": ("length", "duration"),
    "due": ("due", "due date"),
    "sender": ("sender", "from", "name"),
}


def real_jobs(data: Path) -> dict[str, Callable[[], Page]]:
    """By image. Each job reads one screenshot."""
    labels = {screen.image: screen for screen in real_screens("train")}
    written: dict[str, list[Request]] = defaultdict(list)
    for block in read_blocks("requests"):
        written[block.header] += block.requests
    boxed = {
        row.image: row
        for path in sorted(LABELS.glob("part-*.jsonl"))
        for row in (r.parse(BoxedScreen) for r in read_rows(path))
    }
    questions: dict[str, list[Question]] = defaultdict(list)
    for screen in read_labelled(sorted(LABELS.glob("*.jsonl"))):
        questions[screen.image] += screen.questions
    held_out = {screen.image for screen in real_screens("test")}
    return {
        image: partial(
            _page, data / image, labels.get(image), written[image], boxed.get(name), questions[name]
        )
        for image in sorted({*written, *(f"train/screens/{name}" for name in boxed)} - held_out)
        for name in [image.removeprefix("train/screens/")]
    }


def _page(
    path: Path,
    labels: LabelledScreen | None,
    written: list[Request],
    boxed: BoxedScreen | None,
    asked: list[Question],
) -> Page:
    # Descriptions and resource ids are names too, so half of the hierarchies are used.
    dump = next((file for file in map(path.with_suffix, (".xml", ".json")) if file.exists()), None)
    hierarchy = parse_hierarchy(dump.read_bytes()) if dump and fold(path.name, 2) else None
    screen = Screen(decode(path.read_bytes()), hierarchy)
    requests = _onto(screen, labels, written) if labels else []
    for tap in boxed.requests if boxed else ():
        assert boxed
        boxes = [
            box.scaled(*(new / old for new, old in zip(screen.size, boxed.size, strict=True)))
            for box in tap.boxes
        ]
        inside = _tapped(screen.elements, boxes)
        if inside or not boxes:
            requests.append(Request("locate", tap.question, (Clause("one", "tap", False, inside),)))
    for question in asked:
        holders = _holders(screen.elements, question.answer) if question.answer else ()
        # A bare number or state may have been counted or seen, and not read.
        derived = re.fullmatch(r"\d|on|off|yes|no", (question.answer or "").lower())
        if not derived and (len(holders) == 1 or not question.answer):
            requests.append(Request("answer", question.question, (Clause("one", "read", False, holders),)))
    return Page(screen.document, screen.size, requests)


def rendered_page(path: Path) -> Page:
    """Its requests are the columns of its lists, as `extract` asks for them."""
    truth = Truth.model_validate_json(path.read_bytes())
    screen = Screen(decode((path.parent / truth.image).read_bytes()))
    columns: dict[tuple[str, str], list[Reference]] = defaultdict(list)
    for record in truth.records:
        for key, cell in record.fields.items():
            if not truth.elements[cell.element].covered:
                columns[record.collection, key].append(Reference(cell.element))
    requests = [
        Request(
            "answer", f"{name} of each of the {collection}", (Clause("all", "read", False, tuple(cells)),)
        )
        for (collection, key), cells in columns.items()
        for name in _KEYS.get(key, (key,))
    ]
    return Page(screen.document, screen.size, _onto(screen, labels_of(truth, screen.shot.pixels), requests))


def _onto(screen: Screen, labels: LabelledScreen, requests: list[Request]) -> list[Request]:
    """The requests count labelled elements from 0."""
    return moved(requests, {index: element.id for index, element in match(labels, screen).items()}.get)


def _tapped(elements: Sequence[Element], boxes: Sequence[Box]) -> tuple[Reference, ...]:
    inside = [element for element in elements if any(box.contains(*element.tap) for box in boxes)]
    toggles = [element for element in inside if element.kind in (*TOGGLES, "field")]
    return tuple(Reference(element.id) for element in (toggles if len(toggles) == 1 else inside))


def _holders(elements: Sequence[Element], answer: str) -> tuple[Reference, ...]:
    whole = [Reference(e.id) for e in elements if e.text and spelling(e.text) == spelling(answer)]
    return tuple(whole or (Reference(e.id, answer) for e in elements if find(answer, e.text)))
