"""Requests made by rule that name a thing in the same words whether it is on the screen or not."""

from collections.abc import Iterator, Sequence
from random import Random

from screens.language.words import spelling, words
from screens.perception.document import TOGGLES, Element

_NOUNS = {"text": ("option", "entry", "row", "item"), "button": ("button",), "tab": ("tab",)}
_CONTROLS = {"field": ("field", "input"), "switch": ("switch", "toggle"), "checkbox": ("checkbox",)}
_BUSY = ("spinner", "loading indicator", "loading spinner", "activity indicator", "progress spinner")
_PRESENT = ("There is a {} {noun}", "A {} {noun} is offered", "{} is listed", "I can see {}",
            "It has a {} {noun}", "{} is mentioned", "The screen includes {}")  # fmt: skip
_ABSENT = ("There is no {} {noun}", "no {} {noun}", "{} is not listed", "The {} {noun} is gone",
           "{} does not appear", "Nothing says {}")  # fmt: skip
_TAPS = ("Open {}", "Choose {}", "tap the {} {noun}", "Select {}", "{}", "go to {}")
_ICONS = ("search", "share", "trash", "edit", "heart", "star", "bell", "settings", "filter", "camera", "cart",
          "microphone", "download", "refresh", "calendar", "bookmark", "info", "lock", "add")  # fmt: skip


def absence_lines(shown: Sequence[Element], strangers: Sequence[str], random: Random) -> Iterator[str]:
    """`strangers` are labels from other screens."""
    texts = [spelling(element.text) for element in shown]
    named = [
        e
        for e, text in zip(shown, texts, strict=True)
        if e.kind in _NOUNS and 2 < len(e.text) < 30 and e.role != "title" and texts.count(text) == 1
    ]
    if not named:
        return
    known = {word.text for element in shown for word in words(f"{element.text} {element.name}")}
    controls = [e for e in shown if e.kind in _CONTROLS and 2 < len(e.label) < 30]
    controls = [e for e in controls if sum(other.label == e.label for other in controls) == 1]
    for element in random.sample(controls, min(len(controls), 1)):
        yield _line(element.label, element.kind, str(element.id), random)
    if random.random() < 0.15 or any(element.kind == "spinner" for element in shown):
        busy = "/".join(str(element.id) for element in shown if element.kind in ("spinner", "progress"))
        said, negated = random.choice((("A", ""), ("No", "not ")))
        seen = random.choice(("visible", "shown", "running"))
        yield f"T| {said} {random.choice(_BUSY)} is {seen} | {negated}exists {busy or 'none'}"
    for stranger in strangers:
        if known.isdisjoint(word.text for word in words(stranger)):
            yield _line(stranger, random.choice([*named, *controls]).kind, "none", random)
            if any(element.kind in TOGGLES for element in shown) and random.random() < 0.5:
                said, negated = random.choice((("on", ""), ("off", "not ")))
                yield f"T| {stranger} is turned {said} | {negated}on none"
    for element in random.sample(named, min(len(named), 2)):
        yield _line(random.choice(('"{}"', "{}")).format(element.text), element.kind, str(element.id), random)
    element = random.choice(named)
    own, others = element.text.split(), [word for text in strangers for word in text.split() if len(word) > 3]
    if len(own) > 1 and others:
        own[random.randrange(len(own))] = random.choice(others)
        if not any(spelling(" ".join(own)) in text for text in texts):
            yield _line(f'"{" ".join(own)}"', element.kind, "none", random)
    icons = [element for element in shown if element.kind == "icon"]
    # An icon that has no name may be the one that is asked for.
    if icons and all(icon.name for icon in icons) and (name := random.choice(_ICONS)) not in known:
        said, test = random.choice(
            (("T| There is a", "exists"), ("T| There is no", "not exists"), ("tap| the", "tap"))
        )
        yield f"{said} {name} icon | {test} none"


def _line(name: str, kind: str, target: str, random: Random) -> str:
    tag, frames, test = random.choice(
        (("T", _PRESENT, "exists"), ("T", _ABSENT, "not exists"), ("tap", _TAPS, "tap"))
    )
    noun = random.choice((_NOUNS | _CONTROLS)[kind])
    return f"{tag}| {random.choice(frames).format(name, noun=noun)} | {test} {target}"
