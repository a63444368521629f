"""The document as text: one line for each row, bar or lone element, indented under its groups."""

import json
from collections import defaultdict
from collections.abc import Iterator

from screens.perception.document import Document, Element, Group

BLANK = "(the screenshot is blank)"
_INLINE = ("row", "app_bar", "tab_bar", "keyboard", "keypad", "status_bar", "navigation_bar")


def outline(document: Document) -> str:
    children: dict[int | None, list[Element | Group]] = defaultdict(list)
    for element in document.elements:
        # A group stands where its first element does.
        child: Element | Group = element
        home = element.group
        while home is not None and home not in children:
            children[home].append(child)
            child = document.groups[home - 1]
            home = child.parent
        children[home].append(child)

    def lines(home: int | None, indent: str) -> Iterator[str]:
        for child in children[home]:
            if isinstance(child, Element):
                yield indent + phrase(child)
            elif child.kind in _INLINE and all(isinstance(inner, Element) for inner in children[child.id]):
                yield f"{indent}{child.kind}: {' | '.join(lines(child.id, ''))}"
            else:
                yield f"{indent}{child.kind}:"
                yield from lines(child.id, indent + "  ")

    return "\n".join([*[BLANK] * document.blank, *lines(None, "")])


def phrase(element: Element) -> str:
    words = [f"[{element.id}]", element.role if element.role in ("title", "error") else ""]
    if element.kind == "text":
        words += [_quoted(element.text), element.label and f"for {_quoted(element.label)}"]
    else:
        words += [
            element.kind,
            _quoted(element.label if element.kind == "field" else element.text or element.label),
        ]
    if element.kind == "field":
        words.append(_contents(element))
    states = {
        "on": element.checked,
        "off": element.checked is False,
        "selected": element.selected,
        "disabled": element.enabled is False,
        "covered": element.covered,
    }
    return " ".join(filter(None, [*words, *(name for name, holds in states.items() if holds)]))


def _contents(field: Element) -> str:
    if field.value is None:  # Its text may be a value or a placeholder.
        return field.text and f"shows {_quoted(field.text)}"
    return f"= {_quoted(field.value)}" if field.value else "empty"


def _quoted(text: str) -> str:
    """As JSON, so that nothing on a screen can pass for the outline's own structure."""
    return json.dumps(text, ensure_ascii=False) if text else ""
