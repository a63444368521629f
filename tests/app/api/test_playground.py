"""The playground in Chromium, against a real gateway. Only faults are injected."""

import io
import json
import shutil
import subprocess
from base64 import b64decode
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image
from playwright.sync_api import expect, sync_playwright

from app.api import access, forms
from app.settings import Settings
from screens.geometry import Box
from screens.image import decode
from tests.support.drawn import Drawing, dump, node
from tests.support.images import encode

pytestmark = pytest.mark.browser

SCREEN = Path(__file__).parents[3] / "examples/order.png"
PLACE_ORDER = Box(48, 1590, 1032, 1728)
PHONE = {"width": 360, "height": 740}
KEY = "a-secret-key"
PATIENT = {"timeout": 180_000}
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
        expect(page.locator("#view")).to_be_visible(**PATIENT)
        yield page
        assert not faults


@pytest.fixture
def keyed(monkeypatch):
    """The one gateway now checks callers as one with a key does."""
    settings = Settings(api_key=KEY)
    monkeypatch.setattr("app.api.guard.tenant_of", lambda headers, _: access.tenant_of(headers, settings))


@pytest.fixture
def received(monkeypatch):
    """Each request to /v1/ask, as the gateway has read it."""
    requests = []

    async def read_request(*arguments):
        requests.append(await forms.read_request(*arguments))
        return requests[-1]

    monkeypatch.setattr("app.api.ask.read_request", read_request)
    return requests


def pick(page, field, name, data):
    page.set_input_files(field, {"name": name, "mimeType": "application/octet-stream", "buffer": data})


def choose(page, name="mine.png", data=None):
    pick(page, "#image", name, data or SCREEN.read_bytes())
    expect(page.locator("#caption")).to_contain_text(name, **PATIENT)


def newest(page):
    """The newest card, once it has its reply. It stays the same card when others come."""
    card = page.locator(f".reply:nth-last-child({page.locator('.reply').count()})")
    expect(card).to_have_attribute("aria-busy", "false", **PATIENT)
    return card


def submit(page, question):
    page.fill("#question", question)
    page.press("#question", "Enter")


def ask(page, question, task="locate"):
    page.select_option("#task", task, force=True)
    submit(page, question)
    return newest(page)


def shown(card, tab):
    card.get_by_role("button", name=tab, exact=True).click()
    return card.locator("pre").text_content()


def drawn(page, mark, width=1080):
    """Where a mark appears, in the screenshot's pixels."""
    box, canvas = page.locator(f"#marks {mark}").bounding_box(), page.locator("#pixels").bounding_box()
    x, y = box["x"] - canvas["x"], box["y"] - canvas["y"]
    sides = x, y, x + box["width"], y + box["height"]
    return Box(*(round(side * width / canvas["width"]) for side in sides))


def hold(page):
    """Keeps each question from the gateway until the test lets it go."""
    held = []
    page.route("**/v1/ask", lambda route: held.append(route))
    return held


def test_the_page_opens_on_a_sample_whose_questions_are_answered(page, received):
    outcomes = []
    for button in page.locator("#samples button").all():
        button.click()
        outcomes.append(newest(page).locator(".badge:visible").all_text_contents())
    assert outcomes == [["Grounded"], ["Grounded"], ["False", "Grounded"], ["Not on this screen"]]
    assert received[0].image == SCREEN.read_bytes()
    choose(page)
    expect(page.locator("#samples")).to_be_hidden()


@pytest.mark.parametrize("width", [1200, 340])
def test_the_target_is_drawn_where_it_is(page, width):
    page.set_viewport_size({"width": width, "height": 800})
    choose(page)
    found = ask(page, "Tap Place order")
    expect(found.locator(".status")).to_have_text("Grounded")
    expect(found.locator("dl")).to_contain_text("Confidence")
    tap = drawn(page, ".tap").center
    assert PLACE_ORDER.contains(*tap)
    assert tap == pytest.approx(json.loads(shown(found, "JSON"))["target"]["tap"], abs=4)
    assert page.locator("html").evaluate("html => html.scrollWidth") == width

    expect(ask(page, "Tap Log out").locator(".status")).to_have_text("Not on this screen")
    expect(page.locator("#marks *")).to_have_count(0)
    found.locator(".question").press("Enter")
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
    assert json.loads(shown(card, "JSON"))["usage"]["completion_tokens"]


def test_a_reason_is_shown_once(page):
    choose(page)
    expect(ask(page, "Tap Log out").locator(".reason")).to_contain_text("No element")
    expect(ask(page, "Tap Place order").locator(".reason")).to_be_hidden()
    failed = ask(page, "The total is $31.00", "check")
    expect(failed.locator(".answer")).to_contain_text("$24.50, not $31.00")
    expect(failed.locator(".reason")).to_be_hidden()


@pytest.mark.parametrize(
    ("statement", "verdict"),
    [
        ("The total is $24.50", "True"),
        ("The total is $31.00", "False"),
        ("The chef is in a good mood", "Cannot tell"),
    ],
)
def test_each_verdict_has_its_reason(page, statement, verdict):
    card = ask(page, statement, "check")
    expect(card.locator(".verdict")).to_have_text(verdict)
    visible = card.inner_text()
    assert visible.count(json.loads(shown(card, "JSON"))["reason"]) == 1


def test_the_whole_document_is_drawn_and_listed(page):
    page.click("#elements")
    card = newest(page)
    document = json.loads(shown(card, "JSON"))
    assert card.locator(".answer").text_content() == document["text"] and "Place order" in document["text"]
    expect(page.locator("#marks .element")).to_have_text([str(e["id"]) for e in document["elements"]])
    expect(page.locator("#marks .group")).to_have_count(len(document["groups"]))
    assert PLACE_ORDER.contains(*drawn(page, ".element[title*='Place order']").center)
    ask(page, "Tap Place order")
    expect(page.locator("#marks .element")).to_have_count(0)
    card.locator(".question").click()
    expect(page.locator("#marks .element")).to_have_count(len(document["elements"]))


def run_snippets(card, folder):
    """Runs the card's curl and its Python, and returns what curl printed."""
    exec(shown(card, "Python"), {})
    return json.loads(subprocess.check_output(["bash", "-c", shown(card, "curl")], cwd=folder))


def test_the_samples_snippets_run_anywhere_and_are_copied(page, tmp_path, capsys):
    card = ask(page, "Tap Place order")
    assert run_snippets(card, tmp_path)["target"]["text"] == "Place order"
    assert capsys.readouterr().out.startswith("grounded")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    card.locator(".copy").click()
    expect(card.locator(".copy")).to_have_text("Copied")
    assert page.evaluate("() => navigator.clipboard.readText()") == card.locator("pre").text_content()
    page.click("#elements")
    card = newest(page)
    assert run_snippets(card, tmp_path)["text"] in capsys.readouterr().out
    # As on a page from another machine, over plain HTTP.
    page.evaluate("() => { window.real = navigator.clipboard; delete Navigator.prototype.clipboard; }")
    card.locator(".copy").click()
    assert page.evaluate("() => real.readText()") == card.locator("pre").text_content()


@pytest.mark.parametrize("name", ["-", """it's "a";type=b, $(touch made)\\é.png"""])
def test_text_stays_text_in_the_snippets(page, received, tmp_path, monkeypatch, name):
    question = """@it's "$(touch made)" `touch made` <b>{0}\\n\t\x1b é😀;type=x\\"""
    hierarchy = dump(node(PLACE_ORDER, widget="Button", text="Place order")).encode()
    monkeypatch.chdir(tmp_path)
    files = {name: SCREEN.read_bytes(), f"{name}.xml": hierarchy}
    for path, data in files.items():
        Path(path).write_bytes(data)
    choose(page, name)
    pick(page, "#hierarchy", f"{name}.xml", hierarchy)
    run_snippets(ask(page, question), tmp_path)
    sent = [(request.question, request.task, request.image, request.hierarchy) for request in received]
    assert sent == [(question, "locate", *files.values())] * 3
    assert {path.name for path in tmp_path.iterdir()} == set(files)
    expect(page.locator("b")).to_have_count(0)


def test_a_key_is_asked_for_and_used_and_stays_out_of_the_snippets(keyed, page, tmp_path, monkeypatch):
    expect(ask(page, "Tap Place order").locator(".error")).to_contain_text("API key")
    expect(page.locator("#key")).to_be_focused()
    for wrong, message in (("wrong", "valid API key"), ("ключ", "only ASCII")):
        page.fill("#key", wrong)
        page.press("#key", "Enter")
        expect(newest(page).locator(".error")).to_contain_text(message)
    page.fill("#key", KEY)
    page.press("#key", "Enter")
    card = newest(page)
    expect(card.locator(".status")).to_have_text("Grounded")
    assert KEY not in shown(card, "Python") + shown(card, "curl")
    monkeypatch.setenv("VGA_API_KEY", KEY)
    assert run_snippets(card, tmp_path)["status"] == "grounded"
    page.click("#elements")
    expect(newest(page).locator(".answer")).to_contain_text("Place order")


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
    pick(page, "#hierarchy", "a.xml", b"<hierarchy><")
    expect(ask(page, "Tap Place order").locator(".error")).to_contain_text("line 1")
    choose(page, "next.png")
    expect(page.locator(".reply")).to_have_count(0)
    expect(ask(page, "Tap Place order").locator(".status")).to_have_text("Grounded")


@pytest.mark.parametrize(
    ("hierarchy", "use"),
    [
        ("<hierarchy><", "Cannot be read"),
        (dump(node(PLACE_ORDER, widget="Button", text="Place order")), "Used"),
        (dump(node(PLACE_ORDER, widget="Button", text="Delete all")), "Stale"),
    ],
    ids=["broken", "good", "stale"],
)
def test_a_hierarchys_use_is_shown_and_a_removed_one_is_not_used(page, hierarchy, use):
    ask(page, "Tap Place order")
    pick(page, "#hierarchy", "a.xml", hierarchy.encode())
    expect(ask(page, "Tap Place order").locator(".warning")).to_be_visible(visible=use == "Stale")
    expect(page.locator("#attached-use")).to_have_text(use)
    page.click("#detach")
    expect(page.locator("#attached")).to_be_hidden()
    assert json.loads(shown(ask(page, "Tap Place order"), "JSON"))["hierarchy"] == "none"


@pytest.mark.parametrize(("route", "form"), [("ask", True), ("screen", True), ("ask", False)])
def test_the_docs_page_replies_to_its_own_values(page, gateway, route, form):
    page.goto(f"{gateway}/docs")
    operation = page.locator(".opblock", has=page.locator(f"[data-path='/v1/{route}']"))
    operation.locator(".opblock-summary-method").click(**PATIENT)
    if not form:  # After Try it out, Swagger UI would carry the form's values over.
        operation.get_by_label("Request content type").select_option("application/json")
    operation.get_by_role("button", name="Try it out").click()
    if form:
        operation.locator("[data-property-name=image] input[type=file]").set_input_files(SCREEN)
    with page.expect_response(f"**/v1/{route}", **PATIENT) as sent:
        operation.get_by_role("button", name="Execute").click()
    assert sent.value.ok, sent.value.text()
    assert (sent.value.json()["screen"]["width"] == 1080) == form


@pytest.mark.parametrize("route", ["/v1/chat/completions", "/v1/responses"])
def test_the_other_examples_in_the_docs_can_be_sent(embedded, route):
    body = embedded.get("/openapi.json").json()["paths"][route]["post"]["requestBody"]["content"]
    short = {"max_tokens" if "chat" in route else "max_output_tokens": 1}
    assert embedded.post(route, json=body["application/json"]["example"] | short).status_code == 200


def test_a_double_click_enter_during_an_answer_and_the_api_link_lose_nothing(page):
    held = hold(page)
    page.fill("#question", "Tap Place order")
    page.dblclick("#ask")
    page.press("#question", "Enter")
    submit(page, "Tap Log out")
    expect(page.locator("[aria-busy=true] .question")).to_have_text(["Tap Log out", "Tap Place order"])
    with page.expect_popup() as docs:
        page.get_by_role("link", name="API").click()
    docs.value.wait_for_url("**/docs", wait_until="commit")
    docs.value.close()
    first, second = held
    second.continue_()
    newest(page)
    first.continue_()
    expect(page.locator(".status")).to_have_text(["Not on this screen", "Grounded"], **PATIENT)
    expect(page.locator("#marks *")).to_have_count(0)  # The late reply does not take the newer one's place.
    page.locator("#ask").dispatch_event("click", {"detail": 2})  # A second click that follows a quick reply.
    expect(page.locator(".reply")).to_have_count(2)


def test_an_older_answer_comes_into_view_at_phone_width_and_nothing_covers_a_small_target(page):
    page.set_viewport_size(PHONE)
    price = ask(page, "Tap $3.50")
    for _ in range(4):
        ask(page, "Tap Place order")
    price.scroll_into_view_if_needed()
    expect(page.locator("#view")).not_to_be_in_viewport()
    price.locator(".question").click()
    target = page.locator("#marks .target")
    expect(target).to_be_in_viewport(ratio=1)
    box = target.bounding_box()
    assert box["width"] > 30 and drawn(page, ".target").contains(975, 735)
    marked = page.screenshot(clip=box)
    target.evaluate("mark => mark.remove()")
    assert page.screenshot(clip=box) == marked


def test_an_older_answer_comes_into_view_on_a_long_capture(page):
    capture = Drawing((360, 3000))
    capture.text((30, 200), "Shipping", size=22)
    capture.text((30, 2700), "Returns", size=22)
    choose(page, data=capture.png())
    cards = {y: ask(page, f"Tap {text}") for y, text in ((2700, "Returns"), (200, "Shipping"))}
    for y, card in cards.items():
        card.locator(".question").click()
        expect(page.locator("#marks .target")).to_be_in_viewport(ratio=1)
        assert drawn(page, ".target", 360).contains(60, y)


def test_a_gif_is_refused_and_the_answers_stay(page):
    ask(page, "Tap Place order")
    pick(page, "#image", "moving.png", encode(Image.new("RGB", (40, 80)), "GIF"))
    expect(page.locator("#problem")).to_contain_text("not a readable PNG, JPEG or WebP")
    expect(page.locator(".status")).to_have_text("Grounded")
    expect(page.locator("#marks .target")).to_be_visible()


def turned(image, format, orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    return encode(image, format, exif=exif)


def test_a_turned_webp_is_upright_and_its_mark_is_in_place(page):
    sideways = Image.open(SCREEN).transpose(Image.Transpose.ROTATE_90)
    choose(page, "turned.webp", turned(sideways, "WEBP", 6))
    expect(page.locator("#caption")).to_contain_text("1920")
    ask(page, "Tap Place order")
    assert PLACE_ORDER.contains(*drawn(page, ".tap").center)


@pytest.mark.parametrize("format", ["PNG", "JPEG", "WEBP"])
def test_every_orientation_is_shown_as_the_gateway_decodes_it(page, format):
    image = Image.new("RGB", (64, 96), "white")
    image.paste("black", (0, 0, 32, 32))
    files = [turned(image, format, orientation) for orientation in range(1, 10)]
    files += [encode(image, format, exif=b"Exif\0\0broken")]
    if format == "PNG":  # The same chunk, after the pixels.
        start, pixels = (files[5].index(name) - 4 for name in (b"eXIf", b"IDAT"))
        files += [files[5][:start] + files[5][pixels:-12] + files[5][start:pixels] + files[5][-12:]]
    else:
        files += [encode(image, format, xmp=b'<x tiff:Orientation="8"/>')]
    for index, data in enumerate(files):
        choose(page, f"file {index}.image", data)
        png = b64decode(page.locator("#pixels").evaluate("canvas => canvas.toDataURL()").partition(",")[2])
        dark = np.asarray(Image.open(io.BytesIO(png)))[..., 0] < 128
        assert np.array_equal(dark, decode(data).pixels[..., 0] < 128), index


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


def test_a_stuck_request_can_be_stopped_and_asked_again(page):
    hold(page)
    submit(page, "Tap Place order")
    page.click(".stop")
    expect(page.locator(".reply .error")).to_have_text("Stopped.")
    page.unroute_all()
    expect(ask(page, "Tap Place order").locator(".status")).to_have_text("Grounded")
