"""`Phone` in Chromium. The DOM is only the judge."""

import shutil

import pytest
from playwright.sync_api import Error, sync_playwright

from tests.support.pages import HEAD, SETTINGS, SIGN_IN
from vga_client import Phone, StepFailed
from vga_client.drivers.playwright import PlaywrightDriver
from vga_client.report import Report
from vga_client.steps import listeners

pytestmark = pytest.mark.browser

TOUCH = {
    "viewport": {"width": 360, "height": 640},
    "device_scale_factor": 2,
    "is_mobile": True,
    "has_touch": True,
}
MOUSE = {"viewport": {"width": 360, "height": 640}, "device_scale_factor": 1.5}


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])


@pytest.fixture
def visit(browser):
    def visit(html, device=TOUCH):
        page = browser.new_page(**device)
        page.set_content(html)
        return page

    yield visit
    for context in browser.contexts:
        context.close()


def test_signing_in_and_its_report(visit, client, tmp_path):
    page, report, steps = visit(HEAD + SIGN_IN), Report(tmp_path / "report.html"), []
    phone = Phone.playwright(page, client, timeout=20)
    listeners.append(steps.append)
    try:
        phone.type("the Email field", "user@example.com")
        phone.type("the Password field", "tulip-Mango7")
        assert [page.input_value(id) for id in ("#email", "#password")] == [
            "user@example.com",
            "tulip-Mango7",
        ]
        page.evaluate("password.type = 'text'")  # As "Show password" would.
        phone.tap("the Continue button")
        assert "tulip-Mango7" in steps[-1].view.document.text
        phone.expect("The total is $24.50")
    finally:
        listeners.remove(steps.append)
    for step in steps:
        report.add("test_signing_in", step)
    report.write()
    page = visit(
        report.path.read_text(), {"viewport": {"width": 1100, "height": 640}, "device_scale_factor": 2}
    )
    assert "user@example.com" in page.inner_text("body") and "tulip" not in page.content()
    shown = client.screen(page.locator("img").nth(2).screenshot()).text
    assert "Welcome back" in shown and "tulip" not in shown and "Mango" not in shown


@pytest.mark.parametrize("device", [TOUCH, MOUSE], ids=["touch", "mouse"])
def test_scroll_to_finds_a_target_and_stops_at_the_end(visit, client, device):
    page = visit(HEAD + SETTINGS, device)
    phone = Phone.playwright(page, client)
    phone.scroll_to("the Continue button")
    phone.tap("the Continue button")
    assert page.evaluate("window.pressed && scrollY > 0")
    with pytest.raises(StepFailed, match="The page goes no further"):
        phone.scroll_to("the Checkout button", "up")
    assert page.evaluate("scrollY") == 0


@pytest.mark.parametrize(
    ("head", "device"), [(HEAD, TOUCH), ("", TOUCH), (HEAD, MOUSE)], ids=["touch", "zoomed out", "mouse"]
)
def test_a_finger_lands_on_the_pixel_that_was_meant(visit, head, device):
    page = visit(
        f"""{head}<script>const seen = [];
        onpointerdown = onpointerup = e => seen.push([e.clientX / innerWidth, e.timeStamp, e.pointerType]);
        </script>""",
        device,
    )
    driver, width = PlaywrightDriver(page), 360 * device["device_scale_factor"]
    at = int(0.75 * width / driver.pixels_per_unit(width)), 100
    driver.tap(at)
    driver.hold(at, 0.3)
    tap, _, down, up = page.evaluate("seen")
    assert tap[0] == down[0] == pytest.approx(0.75, abs=0.01) and up[1] - down[1] >= 290
    assert tap[2] == down[2] == ("touch" if device is TOUCH else "mouse")


def test_the_focus_is_followed_into_frames_and_text_needs_a_field(visit, client):
    page = visit(f"{HEAD}<iframe srcdoc='<input type=password>'></iframe><input><button>Continue</button>")
    driver = PlaywrightDriver(page)
    page.frame_locator("iframe").locator("input").focus()
    assert driver.focus() == "password"
    page.focus("input")
    assert driver.focus() == "text"
    with pytest.raises(StepFailed, match="No text field has the focus"):
        Phone.playwright(page, client).type("the Continue button", "lost")
    assert page.input_value("input") == ""


def test_a_screenshot_is_taken_again_if_a_navigation_breaks_it(visit, monkeypatch):
    page = visit(HEAD + SETTINGS)
    faults, capture = [Error("Unable to capture screenshot")], page.screenshot

    def flaky(**options):
        if faults:
            raise faults.pop()
        return capture(**options)

    monkeypatch.setattr(page, "screenshot", flaky)
    assert PlaywrightDriver(page).screenshot() == capture()
