import json
import time
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from screens.geometry import Box
from screens.hierarchy import MAX_NODES, parse_hierarchy
from tests.support.drawn import dump, node
from tests.support.saved import ADB_LINE, WARNINGS, by_powershell, by_webdriver, untidy
from vga_common.errors import InputError

DECLARATION = "<?xml version='1.0' encoding='UTF-8' standalone='yes' ?>\n"
SWITCH = dump(
    node(
        (900, 100, 1000, 160),
        widget="Switch",
        text="Wi-Fi &amp; data",
        content_desc="Toggle",
        resource_id="a:id/wifi",
        clickable="true",
        checkable="true",
        checked="true",
    )
)
IOS = """<AppiumAUT><XCUIElementTypeApplication name="Shop" x="0" y="0" width="390" height="844">
<XCUIElementTypeButton name="cart_button" label="Cart" x="340" y="50" width="40" height="40" visible="true"/>
<XCUIElementTypeStaticText value="Gone" x="0" y="0" width="9" height="9" visible="false"/>
<XCUIElementTypeSecureTextField value="hunter2" x="0" y="200" width="390" height="40"/>
<XCUIElementTypeSwitch value="0" x="300" y="300" width="51" height="31"/>
</XCUIElementTypeApplication></AppiumAUT>"""


def rico(*children):
    root = {"bounds": [0, 0, 1440, 2392], "children": children}
    return json.dumps({"activity_name": "com.shop/.Main", "activity": {"root": root}})


def test_uiautomator():
    switch = parse_hierarchy(SWITCH).nodes[1]
    assert (switch.role, switch.text, switch.description) == ("switch", "Wi-Fi & data", "Toggle")
    assert (switch.box, switch.clickable, switch.checked, switch.parent) == (
        (900, 100, 1000, 160),
        True,
        True,
        0,
    )


@pytest.mark.parametrize(
    "saved",
    [
        DECLARATION + SWITCH + "UI hierchary dumped to: /dev/tty\n",
        "\ufeff" + DECLARATION + SWITCH,
        "\r\n\r\n" + (DECLARATION + SWITCH).replace("><", ">\r\n<") + "\r\n",
        DECLARATION.replace("UTF-8", "UTF-16") + SWITCH,
        f"<capture>{SWITCH}</capture>",
        WARNINGS + DECLARATION + SWITCH,
        "<3>WSL (8) ERROR: no path " + SWITCH + "\0",
        by_powershell(DECLARATION + SWITCH + ADB_LINE),
        by_powershell(untidy(SWITCH)),
        by_webdriver(DECLARATION + SWITCH),
        by_powershell(by_webdriver(untidy(SWITCH))),
        "HTTP/1.1 200 OK\r\n\r\n" + by_webdriver(SWITCH),
        json.dumps(SWITCH),
    ],
    ids=lambda saved: str(len(saved)),
)
def test_files_as_they_are_saved(saved):
    assert parse_hierarchy(saved) == parse_hierarchy(SWITCH)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_bytes_in_any_unicode_encoding(encoding):
    assert parse_hierarchy((DECLARATION + SWITCH).encode(encoding)) == parse_hierarchy(SWITCH)
    assert [parse_hierarchy(blank.encode(encoding)) for blank in ("", "\n", " \r\n")] == [None] * 3


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("Hi &#55357;&#56832;", "Hi \U0001f600"),
        ("&#xD83D;&#xde00;&#128512;", "\U0001f600\U0001f600"),
        ("\ud83d\ude00 cut&#55357; \ude00short", "\U0001f600 cut short"),
        ("a&#0;b&#27;c\0d\x1be&#xFFFF;f&#9999999;", "abcdef"),
        ("< Back", "< Back"),
        ("<b>1 <2</b> <br/>", "<b>1 <2</b> <br/>"),
        ("Q&A &amp; more&nbsp;&eacute; ?a=1&copy=2 &own;", "Q&A & more é ?a=1&copy=2 &own;"),
        ("&amp;#0; &lt;&#34;&#10;&quot; it's <", '&#0; <" " it\'s <'),
    ],
    ids=range(8),
)
def test_text_that_xml_forbids(written, read):
    source = dump(node((0, 0, 9, 9), text=written), node((0, 9, 9, 18), text="Next"))
    for saved in (source, source.encode(errors="surrogatepass"), by_webdriver(source)):
        assert [found.text for found in parse_hierarchy(saved).nodes] == ["", read, "Next"]


@given(st.lists(st.text(st.sampled_from("<>/&#;x0 a='\0\n\ud83d"), max_size=12), min_size=1, max_size=4))
def test_a_repair_keeps_every_node(texts):
    try:
        found = parse_hierarchy(dump(*(node((0, i, 9, 9), text=text) for i, text in enumerate(texts))))
    except InputError:
        assert any("<" in text and "=" in text for text in texts)
        return
    assert [child.box.y1 for child in found.nodes[1:]] == list(range(len(texts)))


@pytest.mark.parametrize("whole", [SWITCH, IOS, untidy(SWITCH).removesuffix(ADB_LINE)], ids=len)
def test_a_dump_cut_anywhere_is_refused(whole):
    for end in range(1, len(whole)):
        cut = whole[:end]
        for saved in (cut, cut + ADB_LINE, by_powershell(cut), by_webdriver(cut)):
            with pytest.raises(InputError):
                parse_hierarchy(saved)


@pytest.mark.parametrize("whole", [by_webdriver(SWITCH).encode(), SWITCH.encode("utf-16")], ids=len)
def test_a_file_cut_at_any_byte_is_refused(whole):
    for end in range(3, len(whole)):
        with pytest.raises(InputError):
            parse_hierarchy(whole[:end])


@pytest.mark.parametrize("whole", [SWITCH, IOS], ids=len)
def test_a_dump_with_a_piece_missing_never_loses_a_node_that_is_still_in_it(whole):
    """A lost quote must not make the following nodes into text, nor a lost start make them a warning."""
    count = len(parse_hierarchy(whole).nodes)
    for at in range(len(whole) - 1):
        for damaged in [whole[at:]] + [whole[:at] + whole[at + 1 :]] * (whole[at] in '"<>/'):
            with suppress(InputError):
                assert len(parse_hierarchy(damaged).nodes) == count


def test_ios_selection_and_picker_wheels():
    def only(kind, attributes):
        source = f'<XCUIElementType{kind} {attributes} x="0" y="100" width="90" height="216"/>'
        return parse_hierarchy(source).nodes[0]

    assert only("Button", 'value="1"').selected and only("Cell", 'traits="Selected, Button"').selected
    assert not only("Button", 'value="1" traits="Button"').selected
    assert not only("Button", 'value="2"').selected and not only("StaticText", 'value="1"').selected
    wheel = only("PickerWheel", 'value="June" label="Month"')
    assert (wheel.text, wheel.description, wheel.box) == ("June", "Month", (0, 192, 90, 224))


def test_appium_android_names_tags_by_class_and_states_its_size():
    source = """<hierarchy width="1080" height="2208">
    <android.widget.Button text="Pay" bounds="[100,200][300,400]" displayed="true"/>
    <android.widget.Button text="Hidden" bounds="[0,0][9,9]" displayed="false"/></hierarchy>"""
    (button,) = parse_hierarchy(source).placed((540, 1200))
    assert (button.role, button.text, button.box) == ("button", "Pay", (50, 100, 150, 200))


def test_ios_points_become_pixels():
    _, cart, password, switch = parse_hierarchy(IOS).placed((1170, 2532))
    assert (cart.box, cart.description, cart.resource_id) == ((1020, 150, 1140, 270), "Cart", "cart_button")
    assert (password.role, password.text, switch.checked) == ("field", "", False)


def test_rico_is_scaled_by_its_canvas_and_drops_what_is_invisible():
    hierarchy = parse_hierarchy(
        rico(
            None,
            {
                "bounds": [720, 1280, 1440, 2560],
                "content-desc": ["Buy"],
                "class": "a.B",
                "ancestors": ["x.Button"],
            },
            {"bounds": [0, 0, 9, 9], "visibility": "gone", "children": [{"bounds": [0, 0, 9, 9]}]},
            {"bounds": [0, 0, 9, 9], "visible-to-user": False},
            {"bounds": [50, 50, 10, 10]},
        )
    )
    _, buy = hierarchy.placed((540, 960))
    assert (buy.box, buy.description, buy.role, hierarchy.package) == (
        (270, 480, 540, 960),
        "Buy",
        "button",
        "com.shop",
    )


def test_control_characters_in_json_are_dropped_too():
    assert parse_hierarchy(rico({"bounds": [0, 0, 9, 9], "text": "P\x1bay\0\ud83d"})).nodes[1].text == "Pay"


def test_a_dialog_root_is_not_taken_for_the_screen():
    dialog = parse_hierarchy(f"<hierarchy>{node((90, 700, 990, 1180))}</hierarchy>")
    assert dialog.placed((1080, 1920))[0].box == (90, 700, 990, 1180)
    assert dialog.placed((540, 960), (1080, 1920))[0].box == (45, 350, 495, 590)


@pytest.mark.parametrize("scale", [0.5, 2])
def test_a_rescaled_upload_is_recognised_by_its_root(scale):
    placed = parse_hierarchy(SWITCH).placed((int(1080 * scale), int(1920 * scale)))
    assert placed[1].box == Box(900, 100, 1000, 160).scaled(scale, scale)


@pytest.mark.parametrize(
    "source",
    [
        dump(node((0, 0, 9, 9), widget="EditText", text="hunter2", password="true")),
        rico({"bounds": [0, 0, 9, 9], "class": "android.widget.EditText", "text": "hunter2"}),
        IOS,
    ],
)
def test_passwords_are_never_kept(source):
    assert "hunter2" not in repr(parse_hierarchy(source))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("ERROR: could not get idle state.", "starts 'ERROR: could not"),
        ("\n<hierarchy>\n<node></hierarchy>", "line 3, column 9"),
        (SWITCH[:-20], "not valid XML at line 1.*cut off"),
        (WARNINGS + "<hierarchy>\n<node></hierarchy>", "line 4, column 9"),
        (SWITCH + ADB_LINE + SWITCH, "more nodes after its end"),
        ("<hierarchy><a b='c/><node bounds=' d='e'/></hierarchy>", "not valid XML"),
        (dump(node((0, 0, 9, 9), text="Café")).encode("cp1252"), "save all of it as UTF-8"),
        (by_webdriver({"error": "invalid session id"}), "WebDriver's error 'invalid session id'"),
        (by_webdriver({"type": "Application", "children": []}), "format=xml"),
        (by_webdriver(by_webdriver(SWITCH)), "neither XML"),
        (WARNINGS + '<!DOCTYPE a [<!ENTITY b "bb">]><hierarchy a="&b;"/>', "DOCTYPE"),
        (by_webdriver('<!DOCTYPE a [<!ENTITY b "bb">]><hierarchy a="&b;"/>'), "DOCTYPE"),
        ('<hierarchy a="&#0;">' + "<a/>" * MAX_NODES, "more than 20,000 nodes"),
        ('<hierarchy a="' + "&" * 2_000_001 + '"/>', "more than 2,000,000 values"),
        ('<hierarchy>\n<node bounds="1,2"/></hierarchy>', "line 2: bounds '1,2'"),
        ('<XCUIElementTypeOther x="nan"/>', "finite numbers"),
        ("<html><p>Hello</p></html>", "not from uiautomator"),
        ('{"activity":\n nope}', "line 2, column 2"),
        ('{"a": 1}', "no activity.root"),
        (rico({"bounds": [0, 0, 9, 9]}, {"bounds": [1, "x", 3, 4]}), r"activity.root.children\[1\]: bounds"),
        (rico(7), r"children\[0\]: expected an object"),
        ('<!DOCTYPE a [<!ENTITY b "bb"><!ENTITY c "&b;&b;">]><hierarchy>&c;</hierarchy>', "DOCTYPE"),
        ("<a>" * 10_000, "nested more than"),
        ('{"bounds":[0,0,1,1],"children":[' * 10_000, "nested more than"),
        ('{"bounds":[0,0,1,1],"children":[' * 300 + "]}" * 300, "nested more than"),
        ("<hierarchy>" + "<a/>" * MAX_NODES, "more than 20,000 nodes"),
    ],
    ids=lambda value: str(value[:24]),
)
def test_a_malformed_one_names_the_place(source, message):
    with pytest.raises(InputError, match=message) as caught:
        parse_hierarchy(source)
    assert caught.value.param == "hierarchy"


def test_five_thousand_nodes_are_quick():
    source = dump(*(node((0, i, 100, i + 50), text=f"Row {i}") for i in range(5000)))
    started = time.process_time()
    assert len(parse_hierarchy(source).placed((1080, 1920))) == 5001
    assert time.process_time() - started < 1


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.sampled_from([SWITCH, IOS, rico({"bounds": [1, 2, 30, 40], "text": "a"})]),
    st.integers(0, 400),
    st.integers(0, 9),
    st.text(st.characters(), max_size=4),
)
def test_damage_is_either_read_or_refused(source, at, length, junk):
    try:
        nodes = parse_hierarchy(source[:at] + junk + source[at + length :]).placed((540, 960))
    except InputError:
        return
    assert all(not n.box.area or n.box.share_inside(Box(0, 0, 540, 960)) == 1 for n in nodes)
