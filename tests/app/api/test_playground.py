"""The playground in Chromium, against a real gateway. Only faults are injected."""

import json
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

pytestmark = pytest.mark.browser

SCREEN = Path(__file__).parents[3] / "examples/order.png"
PLACE_ORDER = (48, 1590, 1032, 1728)
SEND_FILE = """([kind, bytes]) => {
  const data = new DataTransfer();
  data.items.add(new File([new Uint8Array(bytes)], "sent.png", { type: "image/png" }));
  const paste = new ClipboardEvent("paste", { clipboardData: data });
  document.dispatchEvent(kind === "paste" ? paste : new DragEvent("drop", { dataTransfer: data }));
}"""


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])


@pytest.fixture
def page(browser, gateway):
    """Also fails the test on a script error, a blocked resource, or a request to another host."""
    with browser.new_context(viewport={"width": 1200, "height": 800}) as context:
        page = context.new_page()
        faults = []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda request: request.url.startswith(gateway) or faults.append(request.url))
        page.goto(gateway)
        yield page
        assert not faults


def choose(page):
    page.set_input_files("#image", SCREEN)
    expect(page.locator("#screen")).to_be_visible()


def ask(page, question, task="locate"):
    page.select_option("#task", task)
    page.fill("#question", question)
    page.press("#question", "Enter")
    card = page.locator(".reply").first
    expect(card).to_have_attribute("aria-busy", "false", timeout=180_000)
    return card


def drawn_tap(page):
    """Where the dot appears, in the screenshot's pixels."""
    dot, canvas = page.locator("#marks .tap").bounding_box(), page.locator("#pixels").bounding_box()
    scale = 1080 / canvas["width"]
    return [(dot[at] + dot[size] / 2 - canvas[at]) * scale for at, size in (("x", "width"), ("y", "height"))]


@pytest.mark.parametrize("width", [1200, 340])
def test_the_target_is_drawn_where_it_is(page, width):
    page.set_viewport_size({"width": width, "height": 800})
    choose(page)
    found = ask(page, "Tap Place order")
    expect(found.locator(".status")).to_have_text("Grounded")
    expect(found.locator("dl")).to_contain_text("Confidence")
    x, y = drawn_tap(page)
    assert PLACE_ORDER[0] < x < PLACE_ORDER[2] and PLACE_ORDER[1] < y < PLACE_ORDER[3]
    assert [x, y] == pytest.approx(json.loads(found.locator("pre").text_content())["target"]["tap"], abs=4)
    assert page.locator("html").evaluate("html => html.scrollWidth") == width

    expect(ask(page, "Tap Log out").locator(".status")).to_have_text("Not on this screen")
    expect(page.locator("#marks *")).to_have_count(0)
    page.get_by_role("button", name="Tap Place order").press("Enter")
    expect(page.locator("#marks .tap")).to_be_visible()


def test_an_answer_streams(page):
    choose(page)
    page.evaluate(
        """() => new MutationObserver(() => {
          window.early ||= document.querySelector("[aria-busy=true] .answer")?.textContent;
        }).observe(document.body, { childList: true, subtree: true })"""
    )
    card = ask(page, "Describe this screen to me.", "answer")
    assert page.evaluate("() => window.early")
    assert json.loads(card.locator("pre").text_content())["usage"]["completion_tokens"]


def test_a_reason_is_shown_once(page):
    choose(page)
    expect(ask(page, "Tap Log out").locator(".reason")).to_contain_text("No element")
    expect(ask(page, "Tap Place order").locator(".reason")).to_be_hidden()
    failed = ask(page, "The total is $31.00", "check")
    expect(failed.locator(".answer")).to_contain_text("$24.50, not $31.00")
    expect(failed.locator(".reason")).to_be_hidden()


def test_a_follow_up_sends_the_id_and_the_image_again_once_it_is_forgotten(page):
    page.evaluate(
        """() => {
          const send = fetch;
          window.sent = [];
          window.fetch = (url, options) => {
            sent.push(options.body.has("image") ? "image" : "id");
            if (sent.length === 3) options.body.set("screen_id", "0".repeat(32));
            return send(url, options);
          };
        }"""
    )
    choose(page)
    for _ in range(3):
        expect(ask(page, "Tap Place order").locator(".status")).to_have_text("Grounded")
    assert page.evaluate("() => sent") == ["image", "id", "id", "image"]


@pytest.mark.parametrize("kind", ["paste", "drop"])
def test_a_file_that_is_no_image_is_refused_and_the_next_is_taken(page, kind):
    page.evaluate(SEND_FILE, [kind, [1, 2, 3]])
    expect(page.locator("#problem")).to_contain_text("sent.png is not a readable")
    page.evaluate(SEND_FILE, [kind, list(SCREEN.read_bytes())])
    expect(page.locator("#caption")).to_contain_text("1920")
    expect(page.locator("#problem")).to_be_hidden()
    expect(page.locator("#question")).to_be_focused()


def test_a_bad_hierarchy_is_explained_and_a_new_screen_forgets_it(page):
    choose(page)
    page.set_input_files("#hierarchy", {"name": "a.xml", "mimeType": "text/xml", "buffer": b"<hierarchy><"})
    expect(ask(page, "Tap Place order").locator(".error")).to_contain_text("line 1")
    choose(page)
    expect(page.locator(".reply")).to_have_count(0)
    expect(ask(page, "Tap Place order").locator(".status")).to_have_text("Grounded")


@pytest.mark.parametrize(
    ("ending", "message"),
    [('event: error\ndata: {"error": {"message": "<b>down</b>"}}\n\n', "<b>down</b>"), ("", "closed before")],
)
def test_a_broken_stream_is_an_error_and_markup_stays_text(page, ending, message):
    page.route(
        "**/v1/ask", lambda r: r.fulfill(body='event: delta\ndata: {"text": "<b>Ta</b>"}\n\n' + ending)
    )
    choose(page)
    card = ask(page, "<b>Tap</b>")
    expect(card.locator(".error")).to_contain_text(message)
    expect(card.locator(".answer")).to_have_text("<b>Ta</b>")
    expect(page.locator("b")).to_have_count(0)


def test_a_refused_key_leads_to_its_field_and_a_stuck_request_can_be_stopped(page):
    page.route("**/v1/ask", lambda route: route.fulfill(status=401, json={"error": {"message": "No key."}}))
    choose(page)
    expect(ask(page, "Tap Place order").locator(".error")).to_have_text("No key.")
    page.keyboard.type("secret")
    page.route("**/v1/ask", lambda route: None)
    with page.expect_request("**/v1/ask") as sent:
        page.click("#ask")
    assert sent.value.headers["authorization"] == "Bearer secret"
    page.click("#stop")
    expect(page.locator(".reply .error").first).to_have_text("Stopped.")
    expect(page.locator("#ask")).to_be_visible()
