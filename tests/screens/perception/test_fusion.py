"""What an iOS page source adds to the elements. The screen is 360 points wide, at three pixels a point."""

import pytest

from screens.hierarchy import parse_hierarchy
from screens.screen import Screen
from tests.support.drawn import Drawing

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
