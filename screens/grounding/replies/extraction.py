"""Fills a JSON Schema from a screen. Each value is asked for like a question, so no model writes any."""

import json

import numpy as np
from pydantic import JsonValue

from screens.grounding import facts
from screens.grounding.choices import Seen, whole
from screens.grounding.finding import Finding, Status, Target, finding, target_of
from screens.grounding.grounder import Grounder
from screens.grounding.layout import Layout
from screens.grounding.replies.schemas import Field
from screens.language.amounts import pieces
from screens.language.numbers import is_inexact
from screens.language.values import compare
from screens.perception.document import TOGGLES, Element
from screens.screen import Screen
from vga_common.work import interruptible

_CERTAIN = 0.95


def extract(grounder: Grounder, screen: Screen, schema: Field) -> Finding:
    if screen.document.blank or not screen.elements:
        return finding(
            "null", None, "unverified", "The screenshot is blank, so it shows nothing about the app."
        )
    reader = _Reader(grounder, screen)
    data = reader.read(schema, "")
    reason = f"Not sure of: {', '.join(reader.doubts[:8])}." if reader.doubts else None
    if not screen.legible:
        reason = "Much of the screen is in a script that cannot be read."
    status: Status = "unverified" if reason else "grounded" if reader.targets else "not_on_screen"
    reason = reason or (None if reader.targets else "None of those values is on this screen.")
    found = finding(json.dumps(data, ensure_ascii=False), None, status, reason, reader.targets)
    return found.model_copy(update={"data": data})


class _Reader:
    def __init__(self, grounder: Grounder, screen: Screen) -> None:
        self._verifier, self._limits, self._screen = grounder.verifier, grounder.calibration.answer, screen
        self._layout = grounder.verifier.layout(screen)
        self.targets: list[Target] = []
        self.doubts: list[str] = []

    def read(self, field: Field, owner: str) -> JsonValue:
        if field.items:
            return self._rows(field.name, field.items)
        if field.kind == "object":
            return {
                key: self.read(own, field.name if field.nested else "")
                for key, own in interruptible(field.fields.items())
            }
        asked = f"{owner} {field.name}".strip()
        asked = f"Is {asked} on or off?" if field.kind == "boolean" else asked
        candidates = self._verifier.answer(self._screen, asked)
        trust, best = self._limits.trust(candidates, self._layout, asked), candidates.best
        if not (candidates.none >= _CERTAIN if trust.absent else trust.sure):
            self.doubts.append(field.name)
        if not best or trust.absent:
            return None
        seen = Seen(best.seen[0].element if best.seen else -1, best.text or "")
        return self._value(field, seen, trust.confidence)

    def _rows(self, name: str, item: Field) -> JsonValue:
        fields = item.fields if item.kind == "object" else {"": item}
        columns, chances = {}, {}
        for key, field in interruptible(fields.items()):
            asked = f"{field.name} of each of the {name}" if key else f"List all the {name}"
            columns[key], chances[key] = self._verifier.members(self._screen, asked)
            if chances[key] < _CERTAIN:
                self.doubts.append(field.name or name)
        rows = _aligned(self._layout, columns)
        for key, field in interruptible(fields.items()):
            _complete(self._layout, rows, key, field.kind == "boolean")
        values = [
            {key: self._value(f, row[key], chances[key]) if key in row else None for key, f in fields.items()}
            for row in rows
        ]
        return [row if item.kind == "object" else row[""] for row in values]  # type: ignore[misc]

    def _value(self, field: Field, seen: Seen, chance: float) -> JsonValue:
        value = _typed(self._layout, field, seen)
        if value is None:
            self.doubts.append(field.name)
        elif seen.element >= 0:
            self.targets.append(target_of(self._screen, seen, chance))
        return value


def _typed(layout: Layout, field: Field, seen: Seen) -> JsonValue:
    """None if what the screen shows is not of the field's type."""
    value: JsonValue = seen.text or None
    if field.kind == "boolean":
        value = (
            facts.state_of(layout, facts.bearer(layout, seen.element, "on"), "on")
            if seen.element >= 0
            else None
        )
    elif field.kind in ("number", "integer"):
        found = [] if is_inexact(seen.text) else pieces(seen.text, layout.comma)
        # $1.2K is 1200, but 5 km stays 5.
        number = one.value / one.size if len(found) == 1 and (one := found[0]) and one.size else None
        if number is None or (field.kind == "integer" and number != number.to_integral()):
            return None
        value = int(number) if field.kind == "integer" else float(number)
    if field.choices is None:
        return value
    named = (c for c in field.choices if isinstance(c, str) and compare(seen.text, "=", c, layout.comma))
    return value if value in field.choices else next(named, None)


def _aligned(layout: Layout, columns: dict[str, list[Seen]]) -> list[dict[str, Seen]]:
    """The fullest column gives the rows. Another's value joins the row of its item, or else the nearest."""
    first = max(columns, key=lambda key: len(columns[key]), default="")
    rows = [{first: seen} for seen in columns.get(first, ())]
    boxes = [layout.elements[row[first].element].content for row in rows]
    centers = np.array([box.center for box in boxes])
    by_item = {layout.items[row[first].element]: i for i, row in enumerate(rows)}
    for key, column in columns.items():
        for seen in interruptible(column if key != first else ()):
            x, y = layout.elements[seen.element].content.center
            at = by_item.get(layout.items[seen.element])
            if at is None or key in rows[at]:
                at = int((np.abs(centers - (x, y)) @ (1 / 8, 1)).argmin())
                if abs(boxes[at].center[1] - y) > 3 * boxes[at].height:
                    continue
            rows[at].setdefault(key, seen)
    return rows


def _complete(layout: Layout, rows: list[dict[str, Seen]], key: str, boolean: bool) -> None:
    """A row that lacks this value takes its one element that stands and looks like the other rows' value."""
    known = next((layout.elements[row[key].element] for row in rows if key in row), None)
    taken = {seen.element for row in rows for seen in row.values()}

    def fits(element: Element) -> bool:
        if boolean or not known:
            return boolean and element.kind in TOGGLES
        a, b = known.content, element.content
        aligned = min(abs(a.x1 - b.x1), abs(a.x2 - b.x2)) < a.height
        return aligned and _sort_of(element) == _sort_of(known)

    for row in (row for row in rows if key not in row):
        mates = layout.mates(next(iter(row.values())).element)
        if len(found := [i for i in mates if i not in taken and fits(layout.elements[i])]) == 1:
            row[key] = whole(layout, found[0])


def _sort_of(element: Element) -> tuple[str, bool, bool]:
    return element.kind, bool(element.text), any(map(str.isalpha, element.text))
