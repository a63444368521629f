"""Documents built by hand, and screens drawn for the real networks."""

from dataclasses import replace

from screens.geometry import Box
from screens.grounding.layout import Layout
from screens.perception.document import Document, Element, Group
from screens.screen import Screen
from tests.support.drawn import Drawing, row_y

PLACE_ORDER = Box(48, 1590, 1032, 1728)
TOTAL = Box(850, 1340, 1040, 1420)


def cell(text="", kind="text", **fields):
    return Element(Box(0, 0, 0, 0), Box(0, 0, 0, 0), kind, text, **fields)


def laid_out(*rows, listed=False):
    """Each row is its cells from left to right, and the first labels the others."""
    elements, groups = [], []
    for number, row in enumerate(rows):
        first = len(elements) + 1
        groups.append(Group(number + 1, "row", None, Box(0, 100 * number, 1000, 100 * number + 40)))
        for column, own in enumerate(row):
            box = Box(300 * column, 100 * number, 300 * column + 200, 100 * number + 40)
            own = cell(own) if isinstance(own, str) else own
            label = {"label": elements[first - 1].text, "label_id": first} if column else {}
            elements.append(replace(own, box=box, content=box, id=first + column, group=number + 1, **label))
    if listed:
        whole = Group(len(groups) + 1, "list", None, Box.around(group.box for group in groups))
        groups = [*(replace(group, parent=whole.id) for group in groups), whole]
    return Layout(Document(tuple(elements), tuple(groups)))


def listing(title, rows, font=None):
    """A title over rows, each with a value, a switch or nothing at its right."""
    page = Drawing()
    page.draw.rectangle((0, 0, 1080, 250), "#f4f4f8")
    page.text((60, 165), title, size=60, font=font)
    for index, (label, value) in enumerate(rows.items()):
        y = row_y(index)
        page.text((60, y), label, font=font)
        if isinstance(value, bool):
            page.switch(950, y, value)
        elif value:
            page.text((1020, y), value, anchor="rm", font=font)
        page.draw.line((60, y + 75, 1080, y + 75), "#e0e0e0", 2)
    return page


def screen_of(page):
    return Screen(page.shot())


def row(index):
    return Box(0, row_y(index) - 75, 1080, row_y(index) + 75)


def check(grounder, screen, statement, opinion=None):
    return grounder.check(screen, grounder.verifier.parse(statement, "check"), opinion).finding
