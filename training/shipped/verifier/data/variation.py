"""Changes to a page that keep its labels right: a reader's slips, a missing row, other wording."""

import re
from dataclasses import replace
from random import Random

from screens.grounding.layout import Layout
from screens.language.query import Span
from screens.language.words import likeness, words
from screens.perception.document import Document, Element
from training.shipped.verifier.data.notation import Clause, Request
from training.shipped.verifier.data.pages import Page, renumbered

_STRAY_NAMES = (
    "info",
    "chart",
    "flag",
    "tag",
    "shield",
    "document",
    "star",
    "lock",
    "grid",
    "heart",
    "cloud",
)
_AND = (" and ",) * 6 + (", and ", " but ", ", but ", " while ", ", ", "; ", ". ", " & ", " AND ", ", with ")
_FOREIGN_AND = {
    "[\u3040-\u30ff]": ("\u3001\u304b\u3064", "\u3002"),
    "[\u4e00-\u9fff]": ("\uff0c\u5e76\u4e14", "\uff0c\u4e14", "\uff0c"),
    "[\u0400-\u04ff]": (" \u0438 ", ", \u0430 ", ", \u043d\u043e "),
    "[\u0600-\u06ff]": (" \u0648",),
    "[\u0900-\u097f]": (" \u0914\u0930 ",),
    "[\uac00-\ud7af]": (" \uadf8\ub9ac\uace0 ",),
}
_ASKING = {
    "[\u3040-\u30ff]": ("", "\u304b\uff1f"),
    "[\u4e00-\u9fff]": ("", "\u5417\uff1f"),
    "[\u0600-\u06ff]": ("\u0647\u0644 ", "\u061f"),
    "[\u0900-\u097f]": ("\u0915\u094d\u092f\u093e ", "?"),
    "[\u00f1\u00e1\u00ed\u00f3]": ("\u00bf", "?"),
}
_OPENINGS = {
    "locate": ("Please ", "Now ", "Step 3: ", "Then ", "can you ", "Next, "),
    "answer": ("Tell me: ", "Quick question, ", "On this screen, ", "Looking at the page, "),
    "check": (
        "Verify that ",
        "assert ",
        "Then ",
        "Make sure ",
        "Expect: ",
        "On this screen, ",
        "Check that ",
    ),
}


def misread(document: Document, random: Random, rate: float) -> Document:
    """With the slips that reading a screenshot makes: lost labels and groups, wrong kinds and icon names."""
    lost = {kind for kind in ("row", "list", "card", "app_bar", "tab_bar") if random.random() < rate / 2}

    def home(group: int | None) -> int | None:
        return (
            home(document.groups[group - 1].parent)
            if group and document.groups[group - 1].kind in lost
            else group
        )

    def slipped(e: Element) -> Element:
        if random.random() < rate * (2 if e.kind == "text" else 0.7):
            e = replace(e, label_id=None)
        if e.kind in ("button", "tab", "badge", "link") and e.text and e.enabled is not False:
            plain = random.random() < rate * 0.7 and not e.selected
            e = replace(e, kind="text", enabled=None, selected=None) if plain else e
        elif e.kind == "text" and random.random() < rate / 4:
            e = replace(e, kind="button", enabled=True)
        if e.names:
            chance = random.uniform(0.2, 0.6) if random.random() < rate else random.uniform(0.7, 1)
            stray = random.choice(_STRAY_NAMES), (1 - chance) * random.random()
            e = replace(
                e,
                names=() if e.text else tuple(sorted([(e.names[0][0], chance), stray], key=lambda n: -n[1])),
            )
        if e.role == "title" and random.random() < rate:
            e = replace(e, role="")
        return replace(e, color=e.color or random.choice(inks), group=home(e.group))

    inks = random.choice((("black", "black", "gray"), ("white", "white", "gray"), ("black", "gray", "blue")))
    groups = tuple(replace(group, parent=home(group.parent)) for group in document.groups)
    return Document(tuple(map(slipped, document.elements)), groups)


def without_a_row(page: Page, random: Random) -> Page:
    """What a request names may be missing in a broken app. Requests that go by place are dropped."""
    layout = Layout(page.document)
    elements = layout.elements

    def names(request: Request, index: int) -> bool:
        title = [word.text for word in words(elements[layout.titles[index]].text) if not word.text.isdigit()]
        asked = [word.text for word in words(request.text)]
        return bool(title and asked) and likeness(title, asked).max(1).mean() > 0.6

    named = [
        one.element - 1
        for request in page.requests
        for clause in request.clauses
        for one in clause.subject[:1]
        if clause.scope == "one" and names(request, one.element - 1)
    ]
    texts = [element.text.casefold() for element in elements]
    named = [i for i in named if sum(texts[layout.titles[i]] in text for text in texts) == 1]
    if not named:
        return page
    gone = {elements[i].id for i in layout.mates(random.choice(named))}

    def changed(request: Request, clause: Clause) -> Clause | None:
        ids = {one.element for one in (*clause.subject, *(clause.other or ()))}
        if clause.scope != "one":
            return (
                replace(clause, subject=tuple(r for r in clause.subject if r.element not in gone))
                if clause.test == "read" and clause.scope in ("count", "all")
                else None
            )
        if not all(names(request, number - 1) for number in ids) or clause.test in (
            "judge",
            "explain",
            "guide",
        ):
            return None
        if ids & gone:
            return replace(clause, subject=()) if ids <= gone and clause.other is None else None
        return clause

    requests = []
    for request in page.requests:
        clauses = [changed(request, clause) for clause in request.clauses]
        if clauses == list(request.clauses):
            requests.append(request)
        elif len(clauses) == 1 and (clause := clauses[0]):
            true = None if request.true is None else clause.test == "exists" and clause.negated
            requests.append(replace(request, clauses=(clause,), true=true))
    kept = tuple(element for element in elements if element.id not in gone)
    return renumbered(replace(page.document, elements=kept), page.size, requests) if kept else page


def joined(requests: list[Request], random: Random) -> Request | None:
    """Two or three of a page's statements as one."""
    simple = [
        r for r in requests if r.task == "check" and len(r.clauses) == 1 and r.text[-1] not in "?\uff1f"
    ]
    first = random.choice(simple) if simple else None
    alike = [r for r in simple if first and r.text.isascii() == first.text.isascii()]
    if not first or len(alike) < 3:
        return None
    chosen = random.sample(alike, random.choice((2, 2, 2, 3)))
    foreign = next((own for script, own in _FOREIGN_AND.items() if re.search(script, first.text)), None)
    either = not foreign and random.random() < 0.15
    text, parts, literals = "", list[Span](), list[Span]()
    for request in chosen:
        text += (" or " if either else random.choice(foreign or _AND)) if text else ""
        own = request.text.rstrip(".\u3002")
        own = own[0].lower() + own[1:] if text and len(own[0].lower()) == 1 else own
        literals += _shifted(request.literals, len(text))
        parts.append((len(text), len(text) + len(own)))
        text += own
    clauses = tuple(request.clauses[0] for request in chosen)
    return Request("check", text, clauses, None, either, tuple(parts), tuple(literals))


def as_question(request: Request) -> Request:
    """A statement of one clause, as a question that wants yes or no."""
    text = request.text.rstrip(".?\u3002\uff1f\u0964")
    if len(request.clauses) > 1 or any(end > len(text) for _, end in request.literals):
        return request
    if verb := re.search(r" (is|are|was|can|ist|sind)(?= )", text):
        if any(start <= verb.start() < end for start, end in request.literals) or len(text[0].lower()) > 1:
            return request
        asked = f"{verb[1].title()} {text[0].lower()}{text[1 : verb.start()]}{text[verb.end() :]}?"
        spans = (_shifted((span,), len(verb[0]) * (span[0] < verb.start()))[0] for span in request.literals)
        return replace(request, text=asked, literals=tuple(spans))
    opening, ending = next((own for script, own in _ASKING.items() if re.search(script, text)), ("", "?"))
    return replace(request, text=opening + text + ending, literals=_shifted(request.literals, len(opening)))


def reworded(request: Request, random: Random) -> Request:
    if request.task == "check" and random.random() < 0.09:
        return as_question(request)
    text, opening = request.text, ""
    if random.random() < 0.25 and all(end < len(text) for _, end in request.literals):
        text = text.rstrip(".?")
    if random.random() < 0.15 and text[-1:].isalnum() and request.task != "answer":
        text += "."
    if random.random() < 0.06 and text.isascii():
        opening = random.choice(_OPENINGS[request.task])
    parts = tuple((start, min(end, len(text))) for start, end in request.parts)
    return replace(
        request,
        text=opening + text,
        parts=_shifted(parts, len(opening)),
        literals=_shifted(request.literals, len(opening)),
    )


def _shifted(spans: tuple[Span, ...], by: int) -> tuple[Span, ...]:
    return tuple((start + by, end + by) for start, end in spans)
