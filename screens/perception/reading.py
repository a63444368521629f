"""From a screen's lines and detections to its document."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from screens.geometry import Box
from screens.image import Pixels
from screens.perception import looks
from screens.perception.color import distance, ink_and_background
from screens.perception.document import MODAL, TOGGLES, Document, Element, Kind, Layer, Role
from screens.perception.grouping import clusters, grouped, region_of
from screens.perception.icons import NOT_ICONS, classify
from screens.perception.networks.detector import FAMILIES, Sight
from screens.perception.networks.relations import CHOICES, Part, Relations, relate
from screens.perception.regions import BoxIndex
from screens.perception.text.line import Line, reading_order
from screens.perception.text.ocr import read_number
from vga_common.work import interruptible

_SURE = 0.6  # Below this, a state is unknown.
_SURE_TOGGLE, _SURE_ENABLED = 0.8, 0.99
_OTHER_INK = 100
_DIMMED_SHARE = 0.3
_OVERLAYS = (*MODAL, "toast", "keyboard", "keypad")
_LETTERED: tuple[Kind, ...] = ("text", *FAMILIES["frame"])
_UNLETTERED: tuple[Kind, ...] = (*FAMILIES["glyph"], "image", "field", "tab", "key")
_INERT: tuple[Kind, ...] = ("text", "image", "badge", "spinner", "progress")
_LAYERS: dict[str | None, Layer] = {
    "status_bar": "status_bar",
    "navigation_bar": "navigation_bar",
    "keyboard": "keyboard",
    "keypad": "keyboard",
}


def read_document(pixels: Pixels, lines: Sequence[Line], sight: Sight) -> Document:
    """Text that could not be read is an element with no text."""
    size = pixels.shape[1], pixels.shape[0]
    found: list[tuple[Part, Line | None]] = [
        (
            Part("line", line.box, line.text, np.concatenate(ink_and_background(pixels, line.box)).tolist()),
            line,
        )
        for line in interruptible(lines)
    ]
    found += [(Part(seen.family, seen.box), None) for seen in sight.detections]
    if not found:
        return Document()
    found.sort(key=lambda pair: pair[0].box.center[1])
    parts = [part for part, _ in found]
    relations = relate(parts, size, sight)
    # Text is never dropped on the model's word, since that would fake an absence.
    true = [
        [i]
        for i, part in enumerate(parts)
        if part.source == "line" or relations.chances("kind", [i])[0] < 0.5
    ]
    members = [[true[i][0] for i in cluster] for cluster in clusters(relations, "element", true)]
    members = [run for own in members for run in _by_ink(parts, own)]
    reader = _Reader(pixels, sight.scale, relations, found)
    built = [(element, own) for own in interruptible(members) if (element := reader.element(own))]
    members = [own for _, own in built]
    owners = {part: number for number, own in enumerate(members, 1) for part in own}
    elements = [
        replace(element, id=number, label_id=reader.label(own, owners))
        for number, (element, own) in enumerate(built, 1)
    ]
    elements, groups = grouped(relations, _named(pixels, elements), members, min(size))
    # A few faint elements are not covered where nothing is seen that could cover them.
    if sum(e.covered for e in elements) < _DIMMED_SHARE * len(elements) and not any(
        group.kind in _OVERLAYS for group in groups
    ):
        elements = [replace(e, layer="app") if e.covered else e for e in elements]
    return Document(tuple(elements), tuple(groups))


def _by_ink(parts: Sequence[Part], own: list[int]) -> list[list[int]]:
    """A red error over a black label is two texts, however close they stand."""
    if any(parts[i].source != "line" for i in own):
        return [own]
    runs = [own[:1]]
    for above, below in pairwise(own):
        if distance(*(np.array(parts[i].colors[:3]) for i in (above, below))) > _OTHER_INK:
            runs.append([])
        runs[-1].append(below)
    return runs


class _Reader:
    """Makes one element of the parts that belong together."""

    def __init__(
        self, pixels: Pixels, scale: float, relations: Relations, found: Sequence[tuple[Part, Line | None]]
    ) -> None:
        self._pixels, self._scale, self._relations, self._found = pixels, scale, relations, found
        self._lines = [line for _, line in found if line]
        self._line_index = BoxIndex(line.box for line in self._lines)

    def element(self, own: Sequence[int]) -> Element | None:
        parts = [self._found[i][0] for i in own]
        lines = [line for i in own if (line := self._found[i][1])]
        frame = max(
            (part.box for part in parts if part.source == "frame"), key=lambda box: box.area, default=None
        )
        glyphs = [part.box for part in parts if part.source in ("glyph", "picture")]
        kind = self._kind(own, _LETTERED if lines else _UNLETTERED if glyphs else ("field", "link"))
        if kind is None:
            return None
        if kind == "link" and frame and not lines:
            lines = self._words_in(frame)
            if not lines:
                return None
        lines = [lines[i] for i in reading_order([line.box for line in lines])]
        content, seen = self._looks(kind, lines, glyphs, frame if kind in FAMILIES["frame"] else None)
        text = " ".join(line.text for line in lines if line.text)
        role: Role = (
            self._answer("role", [i for i in own if self._found[i][1]], sure=0)
            if lines and kind != "link"
            else ""
        )
        value = None
        if kind == "field":
            filled = self._answer("filled", own)
            role = "placeholder" if lines and filled is False else ""
            # A password's dots are no text, but the field is not empty.
            value = "" if filled is False else (text or None) if filled else None
        elif role == "placeholder":
            role = ""
        covered = self._answer("covered", own, sure=0)
        selected = self._relations.chances("selected", own)
        return Element(
            **seen._asdict(),
            content=content,
            kind=kind,
            text=text,
            lines=tuple(line for line in lines if line.text),
            evidence="ocr" if lines else "pixels",
            role=role,
            value=value,
            checked=self._answer("checked", own) if kind in TOGGLES else None,
            selected=_sure(selected[2] / selected[1:].sum()) if kind == "tab" or selected[0] < 0.5 else None,
            enabled=None if kind in _INERT else self._enabled(own),
            layer="dimmed" if covered else _LAYERS.get(region_of(self._relations, own), "app"),
        )

    def label(self, own: Sequence[int], owners: dict[int, int]) -> int | None:
        """The element that most of the parts' votes go to, unless that is their own."""
        votes: dict[int | None, float] = {}
        for part in own:
            first = int(self._relations.first[part])
            near = range(first, first + self._relations.links.shape[1])
            candidates = [i for i in near if i == part or self._found[i][1]]
            logits = self._relations.between("label", [part], candidates)[0]
            chances = np.exp(logits - np.logaddexp.reduce(logits))
            for i in np.flatnonzero(chances > 0.02):
                owner = None if candidates[i] in own else owners.get(candidates[i])
                votes[owner] = votes.get(owner, 0) + chances[i]
        return max(votes, key=votes.__getitem__, default=None)

    def _kind(self, own: Sequence[int], possible: Sequence[Kind]) -> Kind | None:
        chances = dict(zip(CHOICES["kind"], self._relations.chances("kind", own), strict=True))
        best = max(possible, key=chances.__getitem__)
        # A round mark may be torn between a checkbox and a radio button, and still plainly be a toggle.
        if best == "icon" and sum(chances[kind] for kind in TOGGLES) > chances[best]:
            return max(TOGGLES, key=chances.__getitem__)
        # A frame with nothing in it is an element only if it plainly is a field or a link.
        return best if len(possible) > 2 or chances[best] > 0.4 else None

    def _enabled(self, own: Sequence[int]) -> bool | None:
        """Disabled controls are rare and often only a little paler, so "enabled" must be much surer."""
        return False if self._answer("enabled", own) is False else self._answer("enabled", own, _SURE_ENABLED)

    def _answer(self, question: str, own: Sequence[int], sure: float = _SURE) -> Any:
        chances = self._relations.chances(question, own)
        return CHOICES[question][chances.argmax()] if chances.max() >= sure else None

    def _looks(
        self, kind: Kind, lines: Sequence[Line], glyphs: Sequence[Box], frame: Box | None
    ) -> tuple[Box, looks.Looks]:
        """The box of the content, and how the whole looks."""
        pixels = self._pixels
        if kind == "image":
            box = Box.around(glyphs)
            return box, looks.of_picture(pixels, box)
        if lines:
            content = Box.around(line.box for line in lines)
        elif glyphs and kind != "field":
            content = looks.inked(pixels, Box.around(glyphs), round(3 / self._scale))
        else:
            content = frame or Box.around(glyphs)
        if frame and kind != "link":
            seen = looks.of_frame(pixels, frame, lines[0].box if lines else content, self._scale)
            return content, seen._replace(box=Box.around((frame, content)))
        if lines:
            return content, looks.of_text(pixels, lines[0].box, Box.around((content, *glyphs)))
        return content, looks.of_glyph(pixels, content, self._scale)

    def _words_in(self, box: Box) -> list[Line]:
        """The whole words of a sentence that a link's box holds."""
        found = []
        for line in (self._lines[i] for i in self._line_index.overlapping(box)):
            inside = [i for i, x in enumerate(line.centers) if box.contains(x, line.box.center[1])]
            if inside and (piece := line.text[inside[0] : inside[-1] + 1]).strip():
                start = inside[0] + len(piece) - len(piece.lstrip())
                end = inside[0] + len(piece.rstrip())
                while (
                    start
                    and line.text[start - 1 : start + 1].isascii()
                    and line.text[start - 1 : start + 1].isalnum()
                ):
                    start -= 1
                while (
                    end < len(line.text)
                    and line.text[end - 1 : end + 1].isascii()
                    and line.text[end - 1 : end + 1].isalnum()
                ):
                    end += 1
                found.append(line.part(start, end))
        return found


def _sure(chance: float) -> bool | None:
    return True if chance >= _SURE else False if chance <= 1 - _SURE else None


def _named(pixels: Pixels, elements: Sequence[Element]) -> list[Element]:
    """With a name for each glyph that has no text, or the number that it is."""
    named = list(elements)
    icons = [i for i, e in enumerate(elements) if e.kind in ("icon", "tab", "key") and e.evidence == "pixels"]
    for i, guesses in zip(icons, classify(pixels, [elements[i].content for i in icons]), strict=True):
        named[i] = replace(elements[i], names=tuple(guess for guess in guesses if guess[0] not in NOT_ICONS))
        if elements[i].kind == "icon" and not (named[i].name or elements[i].system):
            bare = guesses[0][0] == "letter"
            if number := read_number(pixels, elements[i].content, bare):
                read: dict[str, Any] = {"text": number.text, "lines": (number,), "evidence": "ocr"}
                named[i] = replace(elements[i], kind="text" if bare else "badge", enabled=None, **read)
        # The classifier sees a glyph at full size and out of context, so it finds toggles in unusual places.
        kind, _, state = named[i].name.partition(" ")
        if (
            kind in TOGGLES
            and named[i].names[0][1] > _SURE_TOGGLE
            and elements[i].kind == "icon"
            and not elements[i].system
        ):
            named[i] = replace(named[i], kind=kind, checked=state == "on")
    for i, element in enumerate(named):
        if element.checked is not None:
            named[i] = replace(
                element, names=((f"{element.kind} {'on' if element.checked else 'off'}", 1.0),)
            )
    # Android's ring and square say nothing by their shapes; their places do.
    buttons = [
        i
        for i, element in enumerate(elements)
        if element.layer == "navigation_bar" and element.kind == "icon"
    ]
    if len(buttons) == 3:
        buttons.sort(key=lambda i: sum(elements[i].tap))
        backward = [sum(p for name, p in named[i].names if "back" in name or "left" in name) for i in buttons]
        order = buttons[::-1] if backward[2] > backward[0] else buttons
        for i, name in zip(order, ("system back", "system home", "recent apps"), strict=True):
            named[i] = replace(elements[i], names=((name, 1.0),))
    return named


def finished(document: Document) -> Document:
    """Numbered in reading order, with labels spelt out, and without text that nothing could read."""
    kept = [e for e in document.elements if e.text or e.kind not in ("text", "link")]
    kept = [kept[i] for i in reading_order([e.lines[0].box if e.lines else e.content for e in kept])]
    numbers = {element.id: number for number, element in enumerate(kept, 1) if element.id}
    elements = []
    for number, element in enumerate(kept, 1):
        source = (
            numbers.get(element.label_id or 0)
            if element.kind not in ("button", "tab", "link", "key")
            else None
        )
        label = kept[source - 1].text if source else _own_label(element)
        elements.append(replace(element, id=number, label=label, label_id=source))
    return replace(document, elements=tuple(elements))


def _own_label(element: Element) -> str:
    if element.kind == "field":
        return element.text if element.role == "placeholder" else element.name
    if element.kind in TOGGLES:
        return element.text or next(
            (name for name, _ in element.names if not name.startswith(element.kind)), ""
        )
    return "" if element.kind in ("text", "badge") else element.text or element.name
