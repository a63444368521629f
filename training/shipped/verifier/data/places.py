"""Requests made by rule about where things stand, and about a screen's bars, dialogs and icons."""

from collections.abc import Iterator
from random import Random

from screens.grounding.layout import Layout, members
from screens.perception.document import Element
from screens.referents import Direction, neighbors

_WAYS: dict[Direction, tuple[str, ...]] = {
    "below": ("under", "below", "right under", "just below", "directly beneath", "underneath"),
    "above": ("above", "right above", "just above", "directly over"),
    "left": ("left of", "to the left of", "just left of", "on the left of"),
    "right": ("right of", "to the right of", "just right of", "on the right of"),
}
_NOUNS = {
    "field": ("field", "input", "text box"),
    "switch": ("switch", "toggle"),
    "text": ("text", "line", "item", "label"),
    "icon": ("icon", "icon", "button"),
    "image": ("picture", "image", "thumbnail"),
    "radio": ("radio button",),
}
_REGIONS = {
    "dialog": ("dialog", "pop-up", "alert"),
    "sheet": ("sheet", "bottom sheet"),
    "menu": ("menu", "pop-up menu", "dropdown menu"),
    "drawer": ("drawer", "side menu"),
    "app_bar": ("top bar", "toolbar", "header"),
    "tab_bar": ("tab bar",),
    "keyboard": ("keyboard", "on-screen keyboard"),
    "toast": ("toast", "snackbar"),
}
_ORDINALS = ("first", "second", "third", "fourth", "fifth")
_STATUS = {
    ":": ("the time on the phone", "the status bar's clock", "the current time"),
    "%": ("the battery level", "the battery", "the phone's charge"),
}
_THEMES = ("The app is in {} mode", "The screen uses a {} theme", "The page has a {} background",
           "This is the {} look of the app", "The interface is {}")  # fmt: skip


def layout_lines(layout: Layout, random: Random) -> list[str]:
    shown = [element for element in layout.elements if element.layer == "app"]
    if not shown:
        return []
    writers = _beside, _beside, _beside, _in_a_line, _coloured, _of_icons
    return [
        *(line for write in writers for line in write(shown, random)),
        *_of_regions(layout, random),
        *_of_the_phone(layout, random),
    ]


def _noun(element: Element, random: Random) -> str:
    return random.choice(_NOUNS.get(element.kind, (element.kind,)))


def _name(element: Element) -> str:
    if element.kind == "field":
        return element.label and f"the {element.label} field"
    if element.kind == "tab" and element.selected:
        return "the selected tab"
    return element.text or (element.name and f"the {element.name} icon") * (element.kind == "icon")


def _ids(elements: list[Element], joint: str = ",") -> str:
    return joint.join(str(element.id) for element in elements) or "none"


def _beside(shown: list[Element], random: Random) -> Iterator[str]:
    names = [_name(element) for element in shown]
    if not (anchors := [i for i, name in enumerate(names) if 2 < len(name) < 36 and names.count(name) == 1]):
        return
    index = random.choice(anchors)
    anchor, name = shown[index], names[index]
    kind = random.choice((anchor, random.choice(shown))).kind
    name = random.choice(('"{}"', "{}", "{}")).format(name) if name == anchor.text else name
    for way, target in list(neighbors(anchor, (e for e in shown if e.kind == kind)).items())[:1]:
        phrase = f"the {_noun(target, random)} {random.choice(_WAYS[way])} {name}"
        yield f"tap| {random.choice(('', 'tap ', 'Press ', 'Select '))}{phrase} | tap {target.id}"
        if target.text:
            question = random.choice(("What does {} say?", "What is {}?")).format(phrase)
            yield f"ask| {question} | read {target.id}"


def _in_a_line(shown: list[Element], random: Random) -> Iterator[str]:
    some = random.choice([e for e in shown if e.kind != "text"] or shown)
    alike = [element for element in shown if element.kind == some.kind]
    noun, line = _noun(some, random), [e for e in alike if e.content.intersect(some.content).height]
    line.sort(key=lambda element: element.content.x1)
    top, bottom = (end(element.content.center[1] for element in shown) for end in (min, max))
    if some.kind == "text" or bottom == top:
        return
    down = (some.content.center[1] - top) / (bottom - top)
    where = (
        ""
        if len(line) == len(alike)
        else " at the top"
        if down < 0.04
        else " at the bottom"
        if down > 0.96
        else None
    )
    if where is None:
        return
    if len(line) > 1:
        place = random.randrange(min(len(line), len(_ORDINALS)))
        side, ordered = random.choice((("left", line), ("right", line[::-1])))
        yield f"tap| the {_ORDINALS[place]} {noun} from the {side}{where} | tap {ordered[place].id}"
        yield f"tap| the {random.choice((f'{side}most', f'far {side}'))} {noun}{where} | tap {ordered[0].id}"
    if len(line) in (3, 5):
        yield f"tap| the middle {noun}{where} | tap {line[len(line) // 2].id}"
    width = max(element.box.x2 for element in shown)
    for side, end, near in (
        ("left", line[0], line[0].tap[0] < width / 4),
        ("right", line[-1], line[-1].tap[0] > 0.75 * width),
    ):
        if where and near:
            yield f"tap| the {noun} in the {where.split()[-1]} {side} corner | tap {end.id}"


def _coloured(shown: list[Element], random: Random) -> Iterator[str]:
    vivid = members([(e.color, e.kind) for e in shown])
    lone = [shown[own[0]] for own in vivid.values() if len(own) == 1]
    if lone := [e for e in lone if e.color not in ("", "black", "white", "gray")]:
        element = random.choice(lone)
        phrase = f"the {element.color} {_noun(element, random)}"
        yield f"tap| {phrase} | tap {element.id}"
        if element.text:
            yield f"ask| What does {phrase} say? | read {element.id}"


def _of_icons(shown: list[Element], random: Random) -> Iterator[str]:
    if icons := [element for element in shown if element.kind == "icon" and element.name]:
        name = random.choice(icons).name
        same = [icon for icon in icons if icon.name == name]
        things = random.choice(("icons", "buttons"))
        yield f"ask| How many {name} {things} are there? | count read {_ids(same)}"
        said, negated = random.choice((("a", ""), ("no", "not ")))
        yield f"T| There is {said} {name} icon | {negated}exists {_ids(same, '/')}"


def _of_the_phone(layout: Layout, random: Random) -> Iterator[str]:
    for element in (e for e in layout.elements if e.layer == "status_bar" and random.random() < 0.3):
        for sign, names in _STATUS.items():
            if sign in element.text and len(element.text) < 9:
                name = random.choice(names)
                yield (
                    random.choice((f"ask| What is {name}? | read", f"T| {name} is [{element.text}] | ="))
                    + f" {element.id}"
                )
    if random.random() < 0.15:
        theme = random.choice(("dark", "light"))
        yield f"T| {random.choice(_THEMES).format(theme)} | {'not ' * (theme == 'light')}dark none"


def _of_regions(layout: Layout, random: Random) -> Iterator[str]:
    inside = {
        region: [
            e
            for e, homes in zip(layout.elements, layout.homes, strict=True)
            if any(g.kind == region for g in homes)
        ]
        for region in _REGIONS
    }
    present = [region for region, own in inside.items() if own and not own[0].covered]
    for region in (*random.sample(present, min(len(present), 2)), random.choice(("dialog", "keyboard"))):
        name, own = random.choice(_REGIONS[region]), inside[region]
        # A sheet or a menu may well be called a dialog.
        if region in ("keyboard", "toast") or (
            region != "app_bar" and (own or not any(e.covered for e in layout.elements))
        ):
            said = random.choice(
                ("A {} is open", "The {} is showing", "No {} is open", "The {} is not visible")
            )
            negated = "not " * ("No" in said or "not" in said)
            yield f"T| {said.format(name)} | {negated}exists {_ids(own, '/')}"
        kind = "tab" if region == "tab_bar" else "icon" if region == "app_bar" else "button"
        if (some := [element for element in own if element.kind == kind]) and region != "keyboard":
            noun = "option" if region in ("menu", "drawer") else kind
            place = random.randrange(min(len(some), len(_ORDINALS)))
            yield f"ask| How many {noun}s does the {name} have? | count read {_ids(some)}"
            yield f"tap| the {_ORDINALS[place]} {noun} in the {name} | tap {some[place].id}"
    for wanted, questions in (
        (
            [e for e in layout.elements if e.role == "title" and not e.covered],
            ("What is the title?", "page title"),
        ),
        (
            [e for e in layout.elements if e.kind == "tab" and e.selected and e.text],
            ("Which tab is selected?",),
        ),
    ):
        if len(wanted) == 1 and random.random() < 0.5:
            yield f"ask| {random.choice(questions)} | read {wanted[0].id}"
