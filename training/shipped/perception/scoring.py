"""Scores documents, read from pixels alone, against labels, hierarchies and rendered twins."""

from collections import defaultdict
from collections.abc import Sequence

from screens.changes import changes
from screens.geometry import Box
from screens.hierarchy import Hierarchy
from screens.perception.document import TOGGLES, Element
from screens.perception.regions import grown
from screens.screen import Screen
from training.render import truth as drawn
from training.shipped.perception.labels import LabelledElement, LabelledScreen

Tally = dict[str, list[bool]]
"""For each measure, whether each case was right."""


def new_tally() -> Tally:
    return defaultdict(list)


def table(tally: Tally) -> str:
    return "\n".join(
        f"{name:32}{sum(hits):6} of {len(hits):6}{sum(hits) / len(hits):8.1%}"
        for name, hits in sorted(tally.items())
    )


def _fit(wanted: LabelledElement, element: Element) -> float:
    content = wanted.lines if wanted.kind != "field" else []
    boxes = [
        (wanted.box, element.box),
        (Box.around(content or wanted.glyphs or [wanted.box]), element.content),
    ]
    return max(grown(a, 3).iou(grown(b, 3)) for a, b in boxes) + 0.05 * (wanted.kind == element.kind)


def match(labels: LabelledScreen, screen: Screen) -> dict[int, Element]:
    """One element for each label that has one, by overlap, the best fit first."""
    fits = ((_fit(wanted, e), i, e.id) for i, wanted in enumerate(labels.elements) for e in screen.elements)
    found: dict[int, int] = {}
    for _, index, number in sorted((fit for fit in fits if fit[0] > 0.4), reverse=True):
        if index not in found and number not in found.values():
            found[index] = number
    return {index: screen.elements[number - 1] for index, number in found.items()}


def score_labels(labels: LabelledScreen, screen: Screen, tally: Tally) -> None:
    """An element that was not found is wrong on every count, and so is a state of None."""
    found, groups = match(labels, screen), screen.document.groups
    rows = {i: e.group for i, e in found.items() if e.group and groups[e.group - 1].kind == "row"}
    for index, wanted in enumerate(labels.elements):
        if wanted.group in ("status_bar", "navigation_bar"):
            continue
        element = found.get(index)
        right = bool(element and element.kind == wanted.kind)
        tally["kind"].append(right)
        tally[f"kind: {wanted.kind}"].append(right)
        interactive = wanted.kind not in ("text", "icon", "image", "badge", "spinner", "progress", "key")
        states = {
            "checked": wanted.checked,
            "selected": wanted.selected,
            "enabled": wanted.enabled if interactive or not wanted.enabled else None,
            "covered": wanted.covered,
        }
        for state, value in states.items():
            if value is not None:
                tally[f"{state}: {value}"].append(bool(element) and getattr(element, state) is value)
        if wanted.kind in TOGGLES and not wanted.covered:
            tally["toggles"].append(bool(element and element.checked is wanted.checked))
        if wanted.kind == "field" and not wanted.covered:
            tally["fields"].append(right)
            filled = bool(wanted.lines) and wanted.role != "placeholder"
            tally["field is empty or not"].append(bool(element and right and (element.value != "") == filled))
        if wanted.label is not None:
            source = found.get(wanted.label)
            tally["label"].append(bool(element and source and element.label_id == source.id))
        if wanted.row is not None:
            mates = {i for i in found if labels.elements[i].row == wanted.row}
            tally["row"].append(
                index in rows and mates == {i for i, row in rows.items() if row == rows[index]}
            )
    matched = {element.id for element in found.values()}
    for element in screen.elements:
        if not element.system:
            tally["elements that are real"].append(element.id in matched)
            if element.kind in ("field", *TOGGLES):
                real = any(e.id == element.id and labels.elements[i].kind == e.kind for i, e in found.items())
                tally[f"{'fields' if element.kind == 'field' else 'toggles'} that are real"].append(real)


def score_hierarchy(hierarchy: Hierarchy, screen: Screen, tally: Tally) -> None:
    """Toggles and fields as a hierarchy that fits the screen lists them."""
    if screen.with_hierarchy(hierarchy).stale:
        return
    for node in hierarchy.placed(screen.size):
        if min(node.box.width, node.box.height) < 0.02 * min(screen.size):
            continue
        if node.role in TOGGLES and node.checked is not None:
            inside = [e for e in screen.elements if e.kind in TOGGLES and node.box.contains(*e.tap)]
            tally["toggles"].append([e.checked for e in inside] == [node.checked])
        elif node.role == "field":
            fields = (e.box for e in screen.elements if e.kind == "field")
            tally["fields"].append(
                any(max(box.share_inside(node.box), node.box.share_inside(box)) > 0.5 for box in fields)
            )


def score_twins(truths: Sequence[drawn.Truth], screens: Sequence[Screen], tally: Tally) -> None:
    """Right if the planted change is reported, and nothing but it and what it pushed on or off the screen."""
    change = truths[1].change
    assert change
    found = changes(*screens)
    reported = (
        [*found.removed, *(old for old, _ in found.changed)],
        [*found.added, *(new for _, new in found.changed)],
    )
    seen, stray = False, False
    for truth, other, planted, elements in zip(
        truths, truths[::-1], (change.before, change.after), reported, strict=True
    ):
        boxes = [truth.elements[i].bounds for i in planted]
        allowed = boxes + _displaced(truth, other)
        seen |= any(_touches(element, box) for element in elements for box in boxes)
        stray |= any(not any(_touches(element, box) for box in allowed) for element in elements)
    for name in ("twins", f"twins: {change.kind}"):
        tally[name].append(seen and not stray)


def _displaced(truth: drawn.Truth, other: drawn.Truth) -> list[Box]:
    """The elements that the change pushed into view, out of it, or against an edge."""

    def key(element: drawn.Element) -> tuple[object, ...]:
        return element.kind, element.text, element.icon, element.label, element.covered, element.cut

    here, there = ([key(element) for element in each.elements] for each in (truth, other))
    return [e.bounds for e in truth.elements if e.cut or here.count(key(e)) != there.count(key(e))]


def _touches(element: Element, box: Box) -> bool:
    return max(element.content.share_inside(grown(box, 4)), box.share_inside(element.box)) > 0.5
