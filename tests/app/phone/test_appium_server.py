"""`Phone` through a real Appium server and its Chromium driver. The DOM is only the judge."""

import io
from urllib.parse import quote

import pytest
from appium import webdriver
from appium.options.common.base import AppiumOptions
from PIL import Image

from tests.support.appium_server import appium_server, capabilities
from tests.support.pages import HEAD, SETTINGS, SIGN_IN
from vga_client import Phone, StepFailed
from vga_client.drivers.appium import AppiumDriver

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def server():
    with appium_server() as url:
        yield url


@pytest.fixture(scope="module", params=[True, False], ids=["touch", "desktop"])
def session(server, request):
    options = AppiumOptions().load_capabilities(capabilities(touch=request.param))
    with webdriver.Remote(server, options=options) as session:
        yield session


def visit(session, html):
    session.get(f"data:text/html;charset=utf-8,{quote(html)}")
    return lambda expression: session.execute_script(f"return {expression}")


def test_signing_in(session, client):
    dom, phone = visit(session, HEAD + SIGN_IN), Phone.appium(session, client, timeout=20)
    phone.type("the Email field", "user@example.com")
    phone.type("the Password field", "tulip-Mango7")
    assert dom("[email.value, password.value]") == ["user@example.com", "tulip-Mango7"]
    phone.tap("the Continue button")
    phone.expect("The total is $24.50")
    with pytest.raises(StepFailed, match=r"\$24\.50"):
        phone.expect("The total is $31.00", timeout=0)


def test_scroll_to_finds_a_target(session, client):
    dom, phone = visit(session, HEAD + SETTINGS), Phone.appium(session, client)
    phone.scroll_to("the Continue button")
    phone.tap("the Continue button")
    assert dom("window.pressed && scrollY > 0")


@pytest.mark.parametrize("head", [HEAD, ""], ids=["fitted", "with no viewport tag"])
def test_a_finger_lands_on_the_pixel_that_was_meant(session, head):
    dom = visit(
        session,
        f"""{head}<div style="height: 300vh"></div>
        <div style="position: fixed; left: 70%; top: 40%; width: 12px; height: 12px; background: red"
             onpointerdown="down = event.timeStamp" onpointerup="held.push(event.timeStamp - down)"></div>
        <script>held = []; oncontextmenu = () => false</script>""",
    )
    driver = AppiumDriver(session)
    image = Image.open(io.BytesIO(driver.screenshot())).convert("RGB")
    left, top, right, bottom = image.getchannel("G").point(lambda green: green < 20).getbbox()
    scale = driver.pixels_per_unit(image.width)
    at = int((left + right) / 2 / scale), int((top + bottom) / 2 / scale)
    driver.tap(at)
    driver.hold(at, 1)
    _, held = dom("held")
    assert held >= 990


def test_a_swipe_moves_the_page_no_further_than_the_finger(session):
    dom = visit(session, f"{HEAD}<div style='height: 5000px'></div>")
    AppiumDriver(session).swipe((180, 450), (180, 200))
    session.execute_async_script("setTimeout(arguments[0], 700)")
    assert 200 <= dom("scrollY") <= 260


def test_text_goes_where_the_focus_is_and_the_page_hears_of_it(session):
    dom = visit(
        session,
        f"""{HEAD}<form onsubmit="window.sent = heard; return false">
        <input id="plain" value="old" oninput="heard = value" onblur="window.left = true"></form>
        <iframe srcdoc="<input type=password>"></iframe><div id="host"></div><button id="go">Go</button>
        <script>host.attachShadow({{mode: "open"}}).innerHTML = "<input value=old>"</script>""",
    )
    driver = AppiumDriver(session)
    dom("plain.focus()")
    driver.type("", replace=True)
    assert dom("[window.heard, window.left]") == ["", None]
    driver.type("Grüße ", replace=True)
    driver.type("你好 🙂", replace=False)
    driver.press("enter")
    assert dom("window.sent") == "Grüße 你好 🙂"
    fields = {"host.shadowRoot.firstChild": "text", "frames[0].document.body.firstChild": "password"}
    for field, kind in fields.items():
        dom(f"{field}.focus()")
        assert driver.focus() == kind
        driver.type("new", replace=True)
        assert dom(f"{field}.value") == "new"
    dom("go.focus()")
    assert driver.focus() == "nothing"


def test_back(session):
    dom = visit(session, "first")
    visit(session, "second")
    AppiumDriver(session).press("back")
    assert dom("document.body.innerText") == "first"
