"""Requests made from a screen's own elements, for the kinds of request that are rare in the labels."""

import random
from collections.abc import Iterator, Sequence

from screens.language.words import FILLER, split
from screens.perception.color import COLORS
from screens.perception.document import Element
from screens.referents import neighbors, position
from training.shipped.locator.labels import Example, View

_SAID = {
    "left": ("right of", "to the right of"),
    "right": ("left of", "to the left of"),
    "above": ("below", "under"),
    "below": ("above",),
}
_NAMING = ("{}", "{}", '"{}"', "tap {}", 'Tap "{}"', "click on {}", "Where is {}?", "the {} button")
_MENTIONS = ("{}", "open {}", "the one about {}", "tap the {} item", "the {} entry", "select {}", "{} link")
_FIELDS = (
    "{} field",
    "the {} box",
    "tap the {} input",
    "enter the {}",
    "edit the {}",
    "type in the {} field",
)
_ICONS = ("{} icon at the {}", "the {} in the {}", "{} at {}")


def synthetic_examples(view: View, other: View, rng: random.Random) -> Iterator[Example]:
    """`other` is another screen, whose labels and icons serve as absent ones."""
    for make in (_named, _mentioned, _captioned, _related, _colored, _placed_icon):
        for request, targets in make(view, other, rng):
            indices = tuple(i for i, element in enumerate(view.elements) if element in targets)
            yield Example("synthetic" if targets else "synthetic absent", request, indices)


Made = Iterator[tuple[str, Sequence[Element]]]


def _labels(view: View) -> list[Element]:
    return [e for e in view.elements if 3 <= len(e.text) <= 30 and e.layer == "app" and e.text[:2].isalpha()]


def _named(view: View, other: View, rng: random.Random) -> Made:
    if labels := _labels(view):
        text = rng.choice(labels).text
        yield rng.choice(_NAMING).format(text), [e for e in view.elements if e.text.lower() == text.lower()]


def _mentioned(view: View, other: View, rng: random.Random) -> Made:
    """Asks for a longer text by a word or two of it."""
    if long := [e for e in view.elements if 3 <= len(split(e.text)) <= 14 and e.layer == "app"]:
        words = [word for word in split(rng.choice(long).text) if len(word) > 3 and word not in FILLER]
        chosen = words[rng.randrange(len(words) or 1) :][: rng.choice((1, 2, 2))]
        holders = [e for e in view.elements if {*chosen} <= {*split(e.text)}]
        if chosen and len(holders) == 1:
            yield rng.choice(_MENTIONS).format(" ".join(chosen)), holders


def _captioned(view: View, other: View, rng: random.Random) -> Made:
    for field in [e for e in view.elements if e.kind == "field" and e.layer == "app"][:3]:
        caption = neighbors(field, view.elements).get("above")
        if caption and caption.kind == "text" and caption in _labels(view):
            gap, indent = field.box.y1 - caption.content.y2, abs(field.content.x1 - caption.content.x1)
            if gap < 1.5 * caption.content.height and indent < 2 * caption.content.height:
                yield rng.choice(_FIELDS).format(caption.text.strip(":* ").lower()), [field]


def _related(view: View, other: View, rng: random.Random) -> Made:
    target, labels = rng.choice(view.elements), _labels(view)
    ways = [(way, anchor) for way, anchor in neighbors(target, view.elements).items() if anchor in labels]
    if not ways:
        return
    way, anchor = rng.choice(ways)
    phrase = f"the {rng.choice((target.kind, 'item'))} {rng.choice(_SAID[way])}"
    words = {word for element in view.elements for word in split(element.text)}
    foreign = [e.text for e in _labels(other) if not words & {*split(e.text)}]
    if foreign and rng.random() < 0.3:
        yield f"{phrase} {rng.choice(foreign)}", []
    elif target in neighbors(anchor, view.elements).values():
        yield f"{phrase} {anchor.text}", [target]


def _colored(view: View, other: View, rng: random.Random) -> Made:
    color = rng.choice(COLORS[3:])
    if rng.random() < 0.3 and not any(color in (e.color, e.ink, e.background) for e in view.elements):
        yield f"the {color} {rng.choice(('button', 'icon', 'link', 'one'))}", []


def _placed_icon(view: View, other: View, rng: random.Random) -> Made:
    """Asks for an icon by name and place. Half the time it is the other screen's, and so absent."""
    source = rng.choice((view, other))
    if icons := [e for e in source.elements if e.kind == "icon" and e.name and e.layer == "app"]:
        icon = rng.choice(icons)
        request = rng.choice(_ICONS).format(icon.name, position(icon.content, source.size))
        here = {name for e in view.elements for name in (*dict(e.names), e.text.lower())}
        if source is view:
            yield request, [e for e in icons if e.name == icon.name and e.box.iou(icon.box) > 0]
        elif icon.name not in here | {known.name for known in view.row.icons}:
            yield request, []
