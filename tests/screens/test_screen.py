from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

import screens.screen
from screens.geometry import Box
from screens.hierarchy import parse_hierarchy
from screens.image import Screenshot
from screens.referents import describe, neighbors, position
from screens.screen import Screen
from tests.support import drawn
from tests.support.drawn import Drawing, dump, node, sign_in, with_dialog
from tests.support.misses import KNOWN_MISS

FORM = dump(
    node((170, 100, 600, 190), text="Welcome"),
    node(
        (930, 80, 1060, 210),
        widget="ImageButton",
        content_desc="Find a shop",
        resource_id="a:id/btnStoreFinder",
        clickable="true",
    ),
    node(
        drawn.EMPTY,
        widget="EditText",
        text="hunter2",
        password="true",
        content_desc="Password",
        clickable="true",
    ),
    node(
        (0, 830, 1080, 950),
        node((60, 860, 500, 920), text="Stay signed in"),
        "LinearLayout",
        clickable="true",
    ),
    node(drawn.BUTTON, widget="Button", text="Continue", clickable="true", enabled="false"),
    node((100, 1420, 400, 1500), text="Not drawn"),
)


@pytest.fixture(scope="module")
def form():
    return Screen(sign_in().shot())


def at(screen, box):
    (element,) = [e for e in screen.elements if box.contains(*e.tap)]
    return element


def saying(screen, text):
    (element,) = [e for e in screen.elements if e.text == text]
    return element


def test_a_button_and_its_fields_are_snapped_to_their_outlines(form):
    button, email, empty = (at(form, box) for box in (drawn.BUTTON, drawn.EMAIL, drawn.EMPTY))
    assert (button.kind, button.text, button.color, button.ink, button.shape) == (
        "button",
        "Continue",
        "green",
        "white",
        "rounded",
    )
    assert (email.kind, email.text, empty.kind, empty.text) == ("field", "Email address", "field", "")
    assert button.box.iou(drawn.BUTTON) > 0.85 and email.box.iou(drawn.EMAIL) > 0.85


def test_icons_are_named_and_are_not_text(form):
    assert [at(form, box).name for box in (drawn.MENU, drawn.SEARCH, drawn.FAB)] == ["menu", "search", "add"]
    fab = at(form, drawn.FAB)
    assert (fab.color, fab.shape) == ("red", "round") and fab.box.iou(drawn.FAB) > 0.8
    assert all(len(line.text) > 1 for line in form.lines)


def test_toggles_show_their_state(form):
    for screen, state in ((form, True), (Screen(sign_in(on=False).shot()), False)):
        toggles = [at(screen, box) for box in (drawn.CHECKBOX, drawn.SWITCH)]
        assert [(e.kind, e.checked) for e in toggles] == [("checkbox", state), ("switch", state)]


def test_a_wrapped_sentence_is_one_element(form):
    terms = saying(form, "By continuing you accept the terms of service and the privacy policy.")
    assert terms.color == "gray" and terms.find("privacy policy").contains(450, 1300)


def test_system_bars_are_told_from_the_app(form):
    assert saying(form, "10:42").layer == "status_bar"
    assert [e.name for e in form.elements if e.layer == "navigation_bar"] == [
        "system back",
        "system home",
        "recent apps",
    ]
    assert not any(e.dimmed for e in form.elements)


@pytest.mark.parametrize("scale", [0.5, 2])
def test_taps_move_with_the_scale(form, scale):
    scaled = Screen(sign_in().shot(scale))
    for box in (drawn.SEARCH, drawn.BUTTON, drawn.SWITCH, drawn.EMPTY):
        expected, found = at(form, box), at(scaled, box.scaled(scale, scale))
        assert found.kind == expected.kind
        assert np.allclose(np.divide(found.tap, scale), expected.tap, atol=8)


def underlined():
    page = Drawing()
    page.draw.rectangle((0, 100, 1080, 240), drawn.BLUE)
    page.text((270, 170), "RECENT", "white", anchor="mm")
    page.text((810, 170), "SAVED", "white", anchor="mm")
    page.draw.rectangle((540, 232, 1080, 240), "yellow")
    page.text((70, 420), "Full name", drawn.GRAY)
    for y in (465, 665):
        page.draw.line((60, y, 1020, y), drawn.GRAY, 3)
    page.draw.line((80, 850, 1000, 850), drawn.BLUE, 6)
    page.draw.ellipse((400, 826, 448, 874), drawn.BLUE)
    page.image.paste(
        Image.fromarray(np.random.default_rng(0).integers(0, 255, (20, 30, 3), np.uint8)).resize((600, 400)),
        (240, 1100),
    )
    return Screen(page.shot())


@KNOWN_MISS
def test_the_tab_with_the_indicator_is_selected():
    screen = underlined()
    assert [saying(screen, text).selected for text in ("RECENT", "SAVED")] == [False, True]


def test_underlines_sliders_and_pictures():
    screen = underlined()
    bands = [(380, 470), (570, 670), (820, 880), (1100, 1500)]
    assert [at(screen, Box(0, top, 1080, bottom)).kind for top, bottom in bands] == [
        "field",
        "field",
        "slider",
        "image",
    ]


def test_a_keyboard_is_not_the_app():
    page = Drawing()
    page.text((60, 400), "Type a message")
    for row, letters in enumerate(("QWERTYUIOP", "ASDFGHJKL", "ZXCVBNM")):
        for column, letter in enumerate(letters):
            page.text((54 + 54 * row + 108 * column, 1300 + 150 * row), letter, size=60, anchor="mm")
    assert [e.text for e in Screen(page.shot()).elements if e.layer != "keyboard"] == ["Type a message"]


def test_a_hierarchy_adds_names_states_and_extents(form):
    screen = form.with_hierarchy(parse_hierarchy(FORM))
    assert not screen.stale and screen.lines is form.lines
    search = at(screen, drawn.SEARCH)
    assert {"Find a shop", "search", "store finder"} <= dict(search.names).keys()
    assert (search.evidence, search.clickable, search.box) == ("hierarchy", True, (930, 80, 1060, 210))
    assert saying(screen, "Stay signed in").box == (0, 830, 1080, 950)
    assert saying(screen, "Continue").enabled is False
    assert at(screen, drawn.EMPTY).name == "Password"
    assert "hunter2" not in repr(screen.elements) and "Not drawn" not in repr(screen.elements)


def test_another_screens_hierarchy_is_rejected(form):
    other = dump(
        node((170, 100, 600, 190), text="Your orders"),
        node(drawn.BUTTON, widget="Button", text="Delete all"),
        node((930, 80, 1060, 210), widget="ImageButton", content_desc="Trash", clickable="true"),
    )
    screen = form.with_hierarchy(parse_hierarchy(other))
    assert screen.stale and screen.elements == form.elements


def test_what_a_dialog_covers_is_gone_and_the_rest_is_dimmed():
    covered = node((500, 1050, 720, 1130), widget="ImageButton", content_desc="Pay", clickable="true")
    source = FORM.replace("</node></hierarchy>", covered + "</node></hierarchy>")
    screen = Screen(with_dialog(sign_in()).shot(), parse_hierarchy(source))
    assert [e.text for e in screen.elements if e.layer == "app"] == [
        "Discard this draft?",
        "CANCEL",
        "DISCARD",
    ]
    assert saying(screen, "Email address").dimmed
    assert "Pay" not in repr(screen.elements) and "'Continue'" not in repr(screen.elements)


def test_a_screen_is_read_once_whoever_asks(form, monkeypatch):
    calls = []
    read = screens.screen.read_lines
    monkeypatch.setattr(screens.screen, "read_lines", lambda pixels: calls.append(1) or read(pixels))
    screen = Screen(form.shot, parse_hierarchy(FORM))
    with ThreadPoolExecutor(3) as pool:
        assert len({id(found) for found in pool.map(lambda _: screen.elements, range(3))}) == 1
    near = {e.text: (e.kind, e.evidence) for e in screen.elements_near(Box(540, 1060, 541, 1061))}
    assert near["Continue"] == ("button", "hierarchy") and "Welcome" not in near
    assert screen.with_hierarchy(None).elements == form.elements
    assert len(calls) == 1


def test_a_row_joins_a_label_to_its_value_or_switch():
    screen = Screen(drawn.account().shot())
    assert [e.id for e in screen.elements] == list(range(1, len(screen.elements) + 1))
    for index, (label, value) in enumerate(drawn.ACCOUNT.items()):
        y = drawn.row_y(index)
        right = at(screen, Box(700, y - 60, 1080, y + 60))
        assert (right.checked if isinstance(value, bool) else right.text, right.label) == (value, label)
        assert right.group == saying(screen, label).group
        assert screen.document.groups[right.group - 1].kind == "row"


@pytest.mark.parametrize("color", ["black", "white"])
def test_a_secure_window_is_blank_whatever_its_hierarchy_says(color):
    field = node(drawn.EMAIL, widget="EditText", text="תל אביב")
    screen = Screen(Drawing(color=color).shot(), parse_hierarchy(dump(field)))
    assert screen.document.blank and screen.elements == () and screen.stale and not screen.legible


def test_a_status_bar_alone_is_blank_and_one_word_is_not():
    page = Drawing(color="black")
    drawn.status_bar(page, "10:42", "white")
    assert Screen(page.shot()).document.blank
    page.text((540, 900), "Paused", "white", anchor="mm")
    assert not Screen(page.shot()).document.blank


@pytest.mark.parametrize("shape", [(1, 1), (28, 26), (3, 900), (900, 3), (184, 161), (300, 700)])
def test_noise_of_any_size_gives_boxes_inside_the_image(shape):
    pixels = np.random.default_rng(0).integers(0, 255, (*shape, 3), np.uint8)
    screen = Screen(Screenshot("noise", pixels), parse_hierarchy(FORM))
    assert all(
        e.box.share_inside(Box(0, 0, *screen.size)) == 1 and e.box.contains(*e.tap) for e in screen.elements
    )
    assert screen.elements_near(Box(5000, 5000, 5001, 5001)) == ()


def test_referents(form):
    assert (
        describe(at(form, drawn.SEARCH), form) == 'the white search icon at the top right, right of "Welcome"'
    )
    assert describe(at(form, drawn.CHECKBOX), form) == 'the green checkbox on the left, next to "Remember me"'
    assert describe(at(form, drawn.FAB), form, among=()) == "the round red add icon at the bottom right"
    assert neighbors(at(form, drawn.EMPTY), form.elements)["above"].text == "Email address"
    assert [position(Box(x, y, x, y), (90, 90)) for x, y in ((0, 0), (45, 45), (45, 90), (90, 45))] == [
        "top left",
        "center",
        "bottom",
        "right",
    ]
