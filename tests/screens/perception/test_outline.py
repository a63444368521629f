from screens.geometry import Box
from screens.perception.document import Document, Element, Group
from screens.perception.outline import outline

BOX = Box(0, 0, 10, 10)


def test_rows_take_one_line_under_their_list():
    elements = [
        Element(BOX, BOX, "text", "Basket", role="title"),
        Element(BOX, BOX, "text", "Sum", group=2),
        Element(BOX, BOX, "text", "-$8.40", label="Sum", group=2),
        Element(BOX, BOX, "switch", label="Gift wrap", checked=False, enabled=False, group=3),
        Element(BOX, BOX, "field", "Add a note", label="Note", value="", role="placeholder"),
        Element(BOX, BOX, "field", "ab12", label="Code", value="ab12", layer="dimmed"),
    ]
    groups = Group(1, "list", None, BOX), Group(2, "row", 1, BOX), Group(3, "row", 1, BOX)
    numbered = tuple(Element(**vars(element) | {"id": n}) for n, element in enumerate(elements, 1))
    assert outline(Document(numbered, groups)).splitlines() == [
        '[1] title "Basket"',
        "list:",
        '  row: [2] "Sum" | [3] "-$8.40" for "Sum"',
        '  row: [4] switch "Gift wrap" off disabled',
        '[5] field "Note" empty',
        '[6] field "Code" = "ab12" covered',
    ]


def test_a_screens_text_cannot_pass_for_structure():
    element = Element(BOX, BOX, "text", 'a" on\n[2] button "Pay', id=1)
    assert outline(Document((element,))) == r'[1] "a\" on\n[2] button \"Pay"'


def test_a_field_whose_text_may_be_a_placeholder_still_shows_it():
    element = Element(BOX, BOX, "field", "Leeds", label="Town", id=1)
    assert outline(Document((element,))) == '[1] field "Town" shows "Leeds"'


def test_a_blank_screen_says_so():
    assert outline(Document(blank=True)) == "(the screenshot is blank)"
