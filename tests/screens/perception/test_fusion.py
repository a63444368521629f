"""What a hierarchy adds to the elements. An iOS screen is 360 points wide, at three pixels a point."""

import pytest

from screens.geometry import Box
from screens.hierarchy import parse_hierarchy
from screens.perception.outline import outline
from screens.screen import Screen
from tests.support.drawn import BUTTON, EMAIL, GRAY, GREEN, INK, Drawing, dump, node

WHEELS = {
    180: ("May", "June", "July"),
    540: ("10", "11", "12"),
    900: ("2025", "2026", "2027"),
}


def element(kind, box, **attributes):
    x, y, width, height = (side // 3 for side in box)
    fields = "".join(f' {name}="{value}"' for name, value in attributes.items())
    return f'<XCUIElementType{kind} x="{x}" y="{y}" width="{width}" height="{height}"{fields}/>'


def source(*elements):
    title = element("StaticText", (60, 240, 600, 120), value="Choose a date")
    application = 'XCUIElementTypeApplication x="0" y="0" width="360" height="640"'
    return parse_hierarchy(f"<{application}>{title}{''.join(elements)}</XCUIElementTypeApplication>")


@pytest.fixture(scope="module")
def screen():
    page = Drawing()
    page.text((70, 300), "Choose a date", size=60)
    for x, label in ((270, "Daily"), (810, "Weekly")):
        page.text((x, 510), label, anchor="mm")
    for x, rows in WHEELS.items():
        for y, row in zip((916, 1000, 1084), rows, strict=True):
            page.text((x, y), row, size=66, anchor="mm")
    for x, label in ((270, "Alarms"), (810, "Timers")):
        page.draw.ellipse((x - 32, 1620, x + 32, 1684), None, "black", 7)
        page.text((x, 1730), label, size=34, anchor="mm")
    return Screen(page.shot())


def selected(screen, *elements):
    informed = screen.with_hierarchy(source(*elements))
    assert not informed.stale
    return [found.text for found in informed.elements if found.selected and found.text]


@pytest.mark.parametrize("state", [{"value": "1"}, {"traits": "Selected, Button"}])
def test_a_selected_segment_and_tab(screen, state):
    assert selected(
        screen,
        element("Button", (0, 450, 540, 120), label="Daily"),
        element("Button", (540, 450, 540, 120), label="Weekly", **state),
        element("Button", (0, 1600, 540, 160), label="Alarms", **state),
        element("Button", (540, 1600, 540, 160), label="Timers"),
    ) == ["Weekly", "Alarms"]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (("June", "11 o'clock", "2026"), ["June", "11", "2026"]),
        (("June", "1 o'clock", "2025"), ["June"]),  # Two wheels have turned since the dump.
    ],
)
def test_only_the_middle_row_of_a_wheel_is_selected(screen, values, expected):
    wheels = [
        element("PickerWheel", (x - 150, 676, 300, 648), value=value)
        for x, value in zip(WHEELS, values, strict=True)
    ]
    assert sorted(selected(screen, *wheels)) == sorted(expected)


def form(words, color=INK, font=None):
    """A title, a field that shows `words`, and a button."""
    page = Drawing()
    page.text((60, 250), "Where to?", size=60)
    page.draw.rounded_rectangle(EMAIL, 12, None, GRAY, 3)
    page.text((100, 440), words, color, font=font)
    page.draw.rounded_rectangle(BUTTON, 65, GREEN)
    return page


def informed(page, *nodes):
    title = node((50, 200, 600, 300), text="Where to?")
    screen = Screen(page.shot(), parse_hierarchy(dump(title, *nodes)))
    assert screen.hierarchy_use == "used"
    return screen


def within(screen, box):
    (found,) = [element for element in screen.elements if box.contains(*element.tap)]
    return found


@pytest.mark.parametrize(
    ("shown", "color", "attributes", "value"),
    [
        ("Town or postcode", GRAY, {"text": "", "hint": "Town or postcode"}, ""),
        ("Town or postcode", INK, {"text": "Town or postcode", "hint": "Town or postcode"}, ""),
        ("Whitby", INK, {"text": "Whitby", "hint": "Town or postcode"}, "Whitby"),
    ],
)
def test_a_hint_is_no_value(shown, color, attributes, value):
    field = within(informed(form(shown, color), node(EMAIL, widget="EditText", **attributes)), EMAIL)
    assert (field.kind, field.text, field.label, field.value) == ("field", shown, "Town or postcode", value)
    assert field.role == ("" if value else "placeholder")


def test_what_was_typed_since_the_dump_is_not_taken_for_the_hint():
    old = node(EMAIL, widget="EditText", text="", hint="Town or postcode")
    field = within(informed(form("Whitby"), old), EMAIL)
    assert (field.text, field.value) == ("Whitby", "Whitby")


@pytest.mark.parametrize("typed", [False, True])
@pytest.mark.parametrize(
    ("font", "hint", "town", "note", "action"),
    [
        ("NotoSansHebrew", "עיר או מיקוד", "קריית שמונה", "המשלוח יגיע מחר", "המשך לתשלום"),
        ("NotoSansThai", "เมืองหรือรหัส", "เชียงใหม่", "จัดส่งถึงพรุ่งนี้", "ชำระเงินต่อ"),
    ],
    ids=["hebrew", "thai"],
)
def test_nodes_spell_a_script_that_ocr_cannot_read(font, hint, town, note, action, typed):
    shown = town if typed else hint
    page = form(shown, INK if typed else GRAY, font)
    line = page.text((60, 760), note, font=font)
    page.text(BUTTON.center, action, "white", anchor="mm", font=font)
    screen = informed(
        page,
        node(EMAIL, widget="EditText", text=shown, hint=hint, clickable="true"),
        node((50, 710, 1020, 810), text=note),
        node(BUTTON, widget="Button", text=action, clickable="true", enabled="false"),
    )
    field, text, button = (within(screen, box) for box in (EMAIL, Box(0, 700, 1080, 820), BUTTON))
    assert (field.kind, field.label, field.value) == ("field", hint, town if typed else "")
    assert (text.text, text.evidence) == (note, "hierarchy") and line.contains(*text.tap)
    assert (button.kind, button.label, button.enabled) == ("button", action, False)
    assert f'button "{action}" disabled' in outline(screen.document) and screen.legible


@pytest.mark.parametrize(("amount", "believed"), [("4820", True), ("4825", False)])
def test_a_node_in_such_a_script_cannot_overrule_a_number_that_was_read(amount, believed):
    page = form("Whitby")
    number = page.text((60, 760), "4820")
    page.text((number.x2 + 60, 760), "סכום לתשלום", font="NotoSansHebrew")
    said = f"סכום לתשלום {amount}"
    texts = [e.text for e in informed(page, node((50, 710, 1020, 810), text=said)).elements]
    assert (said in texts, "4820" in texts) == (believed, not believed)
