"""The real Appium-Python-Client, against a stand-in WebDriver server."""

from contextlib import contextmanager

import pytest
from appium import webdriver
from appium.options.common.base import AppiumOptions

from tests.support.devices import PLACE_ORDER, webdriver_server
from vga_client import Phone, StepFailed

BUTTON, NOTE = "the Place order button", "the Delivery note field"
IOS_SOURCE = """<AppiumAUT><XCUIElementTypeApplication x="0" y="0" width="360" height="640">
<XCUIElementTypeStaticText label="Total" x="16" y="448" width="50" height="22"/>
<XCUIElementTypeButton label="Place order" enabled="false" x="16" y="530" width="328" height="46"/>
</XCUIElementTypeApplication></AppiumAUT>"""


@pytest.fixture
def session(client, example):
    @contextmanager
    def start(platform, window=(360, 640), **options):
        with webdriver_server(platform, example, window, **options) as server:
            driver = webdriver.Remote(server.url, options=AppiumOptions())
            yield Phone.appium(driver, client, timeout=0, settle=0), server

    return start


def moves(server):
    """The points of each gesture."""
    gestures = [body["actions"][0]["actions"] for path, body, _ in server.told if path == "/actions"]
    return [[(one["x"], one["y"]) for one in steps if one["type"] == "pointerMove"] for steps in gestures]


@pytest.mark.parametrize(
    ("platform", "window", "scale"),
    [("Android", (1000, 1794), 1), ("iOS", (360, 640), 3), ("linux", (540, 960), 2)],
)
def test_pixels_become_the_platforms_units(session, platform, window, scale):
    with session(platform, window) as (phone, server):
        phone.tap(BUTTON)
        phone.long_press(BUTTON, 2)
        phone.swipe("up")
    ((x, y),), held, swiped = moves(server)
    assert PLACE_ORDER.contains(x * scale, y * scale) and held == [(x, y)]
    assert swiped == [(540 // scale, 1344 // scale), (540 // scale, 576 // scale)]
    assert "'duration': 2000" in str(server.told)
    assert any(path == "/source" for path, *_ in server.told) == (platform != "linux")


def test_the_page_source_is_sent_and_a_web_view_is_left_as_it_was(session):
    with session("iOS", source=IOS_SOURCE, context="WEBVIEW_1") as (phone, server):
        with pytest.raises(StepFailed, match="is disabled"):
            phone.tap(BUTTON)
        phone.swipe("down")
    assert {context for path, _, context in server.told if path} == {"NATIVE_APP"}
    assert server.context == "WEBVIEW_1" and len(moves(server)) == 1


def test_typing_and_keys(session):
    with session("Android") as (phone, server):
        phone.type(NOTE, "Grüße")
        phone.type(None, "!")
        phone.press("enter")
        phone.press("back")
        server.values["/element/active"] = {"error": "no such element", "message": "", "stacktrace": ""}
        with pytest.raises(StepFailed, match="No text field has the focus"):
            phone.type(None, "lost")
    told = [(path, body) for path, body, _ in server.told if path not in ("", "/screenshot", "/source")]
    _, (clear, _), (_, typed), (_, added), (_, enter), (back, _) = told
    assert (clear, typed["text"], back) == ("/element/field/clear", "Grüße", "/back")
    assert added == {"script": "mobile: type", "args": [{"text": "!"}]}
    assert enter == {"script": "mobile: pressKey", "args": [{"keycode": 66}]}
