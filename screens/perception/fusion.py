"""Adds what a hierarchy knows to the elements that the pixels show.

A hierarchy may describe another screen, and its nodes stay "visible" under a dialog. So a node's text
counts only where OCR reads the same, and a node with no text only where the text around it does.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from rapidfuzz import fuzz

from screens.geometry import Box
from screens.hierarchy import Node
from screens.image import Pixels
from screens.perception.color import color_name, contrast, ink_and_background, surround
from screens.perception.document import MODAL, Document, Element, Group, Kind, Role
from screens.perception.regions import BoxIndex, crop, grown
from screens.perception.text.ocr import can_spell

_CONTROLS: dict[str, Kind] = {
    "field": "field",
    "switch": "switch",
    "checkbox": "checkbox",
    "radio": "radio",
    "slider": "slider",
}
_DESCRIPTION, _RESOURCE_ID = 0.95, 0.45
_WELL_READ = 0.9
_ID_NOISE = re.compile(
    "btn|button|iv|ib|ic|icon|img|image|tv|txt|text|view|layout|container|item|id|action|ll|rl"
)


class Fusion(NamedTuple):
    document: Document
    stale: bool = False


def fuse(pixels: Pixels, document: Document, nodes: Sequence[Node]) -> Fusion:
    """`nodes` are in image pixels."""
    if document.blank:
        return Fusion(document, stale=True)
    screen = Box(0, 0, pixels.shape[1], pixels.shape[0])
    elements = _with_wheel_rows(document.elements, nodes)
    panel = next((group.box for group in document.groups if group.kind in MODAL), None)
    index = BoxIndex(element.content for element in elements)
    readings = {
        i: _reading(node, elements, index)
        for i, node in enumerate(nodes)
        if _key(node.text) and min(node.box.width, node.box.height) > 0.012 * min(screen[2:])
    }
    # Ink of a script that OCR cannot read is neither for nor against.
    unread = BoxIndex(e.content for e in elements if e.evidence == "ocr" and not e.text)
    votes = {
        i: bool(found)
        for i, found in readings.items()
        if found or (can_spell(nodes[i].text) and not unread.inside(nodes[i].box))
    }
    if _is_stale(pixels, elements, nodes, readings, votes, index):
        return Fusion(document, stale=True)
    trusted = _trusted(nodes, votes, panel and grown(panel, panel.width // 12))
    confirmed = any(votes.values())
    owners = _tappable_ancestors(nodes, screen)
    added: list[Element] = []
    claimed: set[int] = set()
    absorbed: set[int] = set()
    taken = BoxIndex()
    # Backwards: of two nodes in one place, the later is drawn on top, and a child follows its parent.
    for i in reversed(range(len(nodes))):
        node = nodes[i]
        owner = nodes[owners[i]] if owners[i] >= 0 else None
        if readings.get(i) and (node.text.isascii() or can_spell(node.text)):
            found = [j for j in readings[i] if j not in claimed]
            for j in found:
                elements[j] = _informed(_respelled(elements[j], node), node, owner)
            claimed.update(found)
        elif trusted[i] and votes.get(i, True) and _is_element(node, screen):
            # With no text to vouch for the hierarchy, a node must be centred on what it names.
            target = node.box if confirmed else grown(node.box, -min(node.box.width, node.box.height) // 3)
            inside = [
                j
                for j in index.inside(node.box)
                if not elements[j].system and target.contains(*elements[j].content.center)
            ]
            if node.selected and node.role == "button":
                # An iOS tab is one node for its icon and its label, and the label is what people name.
                for j in inside:
                    if _key(node.description) and _key(elements[j].text) == _key(node.description):
                        elements[j] = replace(elements[j], selected=True)
            if (twin := _stands_for(node, inside, elements)) is not None:
                known = elements[twin]
                elements[twin] = (
                    _informed(known, node, owner)
                    if twin not in claimed
                    else replace(known, names=_names(known, node))
                )
                claimed.add(twin)
            elif (
                (confirmed or node.text)
                and not taken.covers(node.box, 0.8)
                and not any(elements[j].system for j in index.overlapping(node.box))
            ):
                written = [j for j in index.inside(node.box) if node.text and elements[j].evidence == "ocr"]
                if written:
                    if spelt := _spelt([elements[j] for j in written], node):
                        elements[written[0]] = _informed(spelt, node, owner)
                        absorbed.update(written[1:])
                    claimed.update(written)
                    taken.add(node.box)
                elif new := _unseen(pixels, node, owner, inside, elements):
                    taken.add(node.box)
                    hidden = panel and not panel.intersect(node.box).area
                    added.append(replace(new, layer="dimmed") if hidden else new)
    kept = (element for j, element in enumerate(elements) if j not in absorbed)
    return Fusion(replace(document, elements=(*kept, *_in_groups(added, document.groups))))


def _spelt(pieces: Sequence[Element], node: Node) -> Element | None:
    """Writing that OCR could not read takes its node's text, unless a number that it did read differs."""
    said = re.findall(r"\d+", node.text)
    for line in (line for piece in pieces for line in piece.lines if line.score > _WELL_READ):
        if said and any(number not in said for number in re.findall(r"\d{2,}", line.text)):
            return None
    content = Box.around(piece.content for piece in pieces)
    box = Box.around((pieces[0].box, content))
    return replace(pieces[0], text=node.text, lines=(), content=content, box=box)


def _in_groups(elements: Sequence[Element], groups: Sequence[Group]) -> Iterator[Element]:
    """Each in the innermost group that lies around it."""
    index = BoxIndex(group.box for group in groups)
    for element in elements:
        around = [i for i in index.overlapping(element.content) if groups[i].box.contains(*element.tap)]
        yield replace(element, group=groups[around[-1]].id) if around else element


def _key(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


def _with_wheel_rows(elements: Sequence[Element], nodes: Sequence[Node]) -> list[Element]:
    """The rows of a picker wheel look like a wrapped label, but only one of them is selected."""
    wheels = BoxIndex(node.box for node in nodes if node.role == "picker")
    rows: list[Element] = []
    for element in elements:
        if len(element.lines) > 1 and wheels.overlapping(element.content):
            rows += [
                replace(element, box=line.box, content=line.box, text=line.text, lines=(line,))
                for line in element.lines
            ]
        else:
            rows.append(element)
    return rows


def _shows_value(row: str, value: str) -> bool:
    """Whole words, since 2025 is nearly 2026. A value may add a unit, and a row may span several wheels."""
    seen, said = (" ".join(re.findall(r"\w+", text.casefold())) for text in (row, value))
    return bool(seen) and (f"{said} ".startswith(f"{seen} ") or f" {said} " in f" {seen} ")


def _reading(node: Node, elements: Sequence[Element], index: BoxIndex) -> list[int]:
    """The elements in the node's box that say what it says."""
    said, found = _key(node.text), []
    for i in index.overlapping(node.box):
        lines = [
            line
            for line in elements[i].lines
            if line.box.intersect(node.box).area > 0.4 * min(line.box.area, node.box.area)
        ]
        seen = _key("".join(line.text for line in lines))
        if node.role == "picker":
            if _shows_value(" ".join(line.text for line in lines), node.text):
                found.append(i)
        elif seen and (
            seen == said or (min(len(seen), len(said)) > 2 and fuzz.partial_ratio(seen, said) >= 80)
        ):
            found.append(i)
    return found


def _is_stale(
    pixels: Pixels,
    elements: Sequence[Element],
    nodes: Sequence[Node],
    readings: dict[int, list[int]],
    votes: dict[int, bool],
    index: BoxIndex,
) -> bool:
    confirmed = sum(votes.values())
    if votes:
        # A drawer hides most nodes and a web page has none, so either test may vouch for it.
        explained = {j for found in readings.values() for j in found}
        labels = [j for j, element in enumerate(elements) if element.layer == "app" and len(element.text) > 2]
        return confirmed < 0.4 * len(votes) and len(explained) <= 0.4 * len(labels)
    screen = Box(0, 0, pixels.shape[1], pixels.shape[0])
    leaves = [node for node in nodes if node.role and _is_element(node, screen)]
    return 2 * sum(bool(index.inside(node.box)) or node.role == "field" for node in leaves) < len(leaves)


def _trusted(nodes: Sequence[Node], votes: dict[int, bool], panel: Box | None) -> list[bool]:
    """Each node is judged by the smallest subtree around it that has text."""
    tallies = [[0, 0] for _ in nodes]
    for i in reversed(range(len(nodes))):
        if i in votes:
            tallies[i][votes[i]] += 1
        if (parent := nodes[i].parent) >= 0:
            tallies[parent] = [a + b for a, b in zip(tallies[parent], tallies[i], strict=True)]
    judges: list[int] = []
    trusted = []
    for i, node in enumerate(nodes):
        judges.append(i if any(tallies[i]) or node.parent < 0 else judges[node.parent])
        against, support = tallies[judges[i]]
        # What lies in a dialog's place belongs to the dialog only if its judge does too.
        covered = (
            panel
            and panel.contains(*node.box.center)
            and nodes[judges[i]].box.share_inside(grown(panel, panel.width // 8)) < 0.85
        )
        trusted.append(support >= against and not covered)
    return trusted


def _tappable_ancestors(nodes: Sequence[Node], screen: Box) -> list[int]:
    """For each node, itself or the ancestor that takes its tap, if no larger than a card; or -1."""
    owners: list[int] = []
    for i, node in enumerate(nodes):
        own = node.clickable and node.box.area < 0.25 * min(screen.area, 2 * min(screen[2:]) ** 2)
        owners.append(i if own else owners[node.parent] if node.parent >= 0 else -1)
    return owners


def _is_element(node: Node, screen: Box) -> bool:
    unit = min(screen[2:])
    sized = (
        min(node.box.width, node.box.height) > 0.015 * unit
        and node.box.area < (1.0 if node.role else 0.3) * unit**2
    )
    return sized and bool(node.role not in ("", "text") or node.clickable or node.description or node.text)


def _stands_for(node: Node, inside: list[int], elements: Sequence[Element]) -> int | None:
    """The element that is this node as the pixels show it."""
    if node.text:
        return None
    if node.role == "field":
        inside = [j for j in inside if elements[j].kind in ("text", "field", "button")]
        return inside[0] if inside else None
    marks = [j for j in inside if not elements[j].text]
    choice = (
        inside if len(inside) == 1 else marks if len(marks) == 1 and (node.role or len(inside) == 2) else []
    )
    if (
        choice
        and elements[choice[0]].text
        and (node.role in _CONTROLS or (node.role == "image" and not node.clickable))
    ):
        return None
    return choice[0] if choice else None


def _unseen(
    pixels: Pixels, node: Node, owner: Node | None, inside: list[int], elements: Sequence[Element]
) -> Element | None:
    """An element for a node that the detector missed, provided that something is drawn there."""
    if not node.text and (
        (any(elements[j].text for j in inside) and node.role not in _CONTROLS) or (inside and not node.role)
    ):
        return None
    patch = crop(pixels, node.box)
    if node.role != "field" and (contrast(patch, surround(patch)) > 16).mean() < 0.01:
        return None
    ink, background = map(color_name, ink_and_background(pixels, node.box))
    large = min(node.box.width, node.box.height) > 0.2 * min(pixels.shape[:2])
    kind: Kind = "text" if node.text else "image" if large else "icon"
    color = "" if large or node.role == "field" else ink
    return _informed(
        Element(node.box, node.box, kind, node.text, color=color, ink=color, background=background),
        node,
        owner,
    )


def _respelled(element: Element, node: Node) -> Element:
    """The node spells it right, but may say more than is shown, and a button's capitals are only drawn."""
    if _key(element.text) == _key(node.text) or fuzz.ratio(_key(element.text), _key(node.text)) < 92:
        return element
    if re.findall(r"\d+", element.text) != re.findall(r"\d+", node.text):
        return element  # A count or a clock may have moved on since the dump.
    return replace(element, text=node.text.upper() if element.text.isupper() else node.text)


def _informed(element: Element, node: Node, owner: Node | None) -> Element:
    kind = _CONTROLS.get(node.role, element.kind)
    if element.text and node.role == "button" and kind in ("text", "field", "badge"):
        kind = "button"
    elif element.kind == "field" and node.text and node.role == "text" and not node.clickable:
        kind = "text"
    target = owner or (node if node.role in _CONTROLS else None)
    if target and not element.text and kind in ("icon", "image") and target.box.width > 3 * node.box.width:
        target = None  # A row is known by its label, not by the picture beside it.
    drawn = element.shape and element.text and kind == element.kind
    box = target.box if target and not drawn and target.box.contains(*element.content.center) else element.box
    content = element.content.intersect(box) if box != element.box else element.content
    value, role = _held(element, node) if kind == "field" else (None, element.role)
    return replace(
        element,
        box=box,
        content=content,
        kind=kind,
        names=_names(element, node),
        evidence="hierarchy",
        clickable=True if owner else None,
        # A dump from just before a tap has the old state, so the pixels' word stands.
        checked=node.checked if element.checked is None else element.checked,
        selected=node.selected or bool(owner and owner.selected) or element.selected,
        # Many toolkits never mark a node as disabled, so one that looks it may well be.
        enabled=None if node.enabled and element.enabled is False else node.enabled,
        value=value,
        role="" if role == "placeholder" and kind != "field" else role,
        color=element.ink if kind == "text" else element.color,
    )


def _held(field: Element, node: Node) -> tuple[str | None, Role]:
    """A field's value, and the role of its text. An empty field's node may give its hint as its text."""
    hint = _key(node.hint)
    if hint and hint == _key(node.text or field.text):
        return "", "placeholder" if field.text else ""
    # Older dumps name no hint, and then only the pixels can tell.
    if field.value or (field.value is None and hint and node.text):
        return field.text, ""
    return field.value, field.role


def _names(element: Element, node: Node) -> tuple[tuple[str, float], ...]:
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", node.resource_id.rpartition("/")[2])
    identifier = " ".join(word for word in map(str.lower, words) if not _ID_NOISE.fullmatch(word))
    names = dict(element.names)
    for name, chance in ((node.description[:200], _DESCRIPTION), (identifier, _RESOURCE_ID)):
        if _key(name) and _key(name) != _key(element.text):
            names[name] = max(chance, names.get(name, 0))
    return tuple(sorted(names.items(), key=lambda item: -item[1])[:8])
