"""`/v1/ask`, on the real embedded model unless a test needs only the plumbing."""

import base64
import io
import json

import pytest
from PIL import Image

from screens.geometry import Box
from tests.support.http import ask, error_of, events
from tests.support.images import data_url, encode, labels
from tests.support.misses import missed

PLACE_ORDER = Box(48, 1590, 1032, 1728)
SMALL = labels({"Hello": (40, 200)})
DESCRIBE = "Describe this screen to me."
SCHEMA = {"properties": {"total": {"type": "number"}, "passport_number": {"type": "string"}}}


def test_a_question_is_answered_and_tied_to_the_screen(embedded, example):
    reply = ask(embedded, example, "What is the total?").json()
    assert (reply["short_answer"], reply["status"], reply["task"]) == ("$24.50", "grounded", "answer")
    assert Box(850, 1340, 1040, 1420).contains(*reply["target"]["tap"])
    assert reply["reason"] is None and not any(reply["usage"].values())
    assert (reply["screen"]["width"], reply["screen"]["height"]) == (1080, 1920)

    body = {"screen_id": reply["screen"]["id"], "question": "What is the delivery fee?", "stream": True}
    *deltas, (name, result) = events(embedded.post("/v1/ask", json=body))
    assert (name, result["short_answer"]) == ("result", "$2.50")
    assert "".join(delta["text"] for _, delta in deltas) == result["answer"]


def test_the_model_writes_an_open_answer_and_its_next_one_hits_the_cache(embedded, example):
    reply = ask(embedded, example, DESCRIBE, task="answer", max_tokens=8).json()
    assert (reply["status"], reply["resolution"], reply["usage"]["image_tokens"]) == ("unverified", "336", 64)
    assert reply["reason"] and reply["usage"]["completion_tokens"]

    history = [{"question": DESCRIBE, "answer": reply["answer"]}]
    body = {"screen_id": reply["screen"]["id"], "question": "What is the total?", "history": history}
    *deltas, (_, result) = events(embedded.post("/v1/ask", json=body | {"stream": True, "max_tokens": 8}))
    assert "".join(delta["text"] for _, delta in deltas) == result["answer"]
    assert result["usage"]["cached_tokens"] > 64


def test_a_long_answer_streams_and_is_kept_as_it_was_sent(tiny_local):
    fields = {"task": "answer", "resolution": "336", "max_tokens": 60, "stream": True}
    *deltas, (_, result) = events(ask(tiny_local, SMALL, DESCRIBE, **fields))
    assert len(deltas) > 1 and "".join(delta["text"] for _, delta in deltas) == result["answer"]


@pytest.mark.parametrize("scale", [0.5, 1, 2])
def test_the_tap_is_in_the_uploaded_pixels(embedded, example, scale):
    image = Image.open(io.BytesIO(example)).convert("RGB").resize((int(1080 * scale), int(1920 * scale)))
    reply = ask(embedded, encode(image, "JPEG"), "Tap place order").json()
    target = reply["target"]
    assert (reply["status"], target["text"], target["color"]) == ("grounded", "Place order", "green")
    assert Box(*target["bounds"]).iou(PLACE_ORDER.scaled(scale, scale)) > 0.85
    assert target["enabled"] is not False and not target["covered"]
    assert target["tap_normalized"] == pytest.approx([0.5, 0.864], abs=0.01)


def test_a_targets_id_is_its_number_in_the_document(embedded, example):
    target = ask(embedded, example, "Tap place order", task="locate").json()["target"]
    elements = embedded.post("/v1/screen", files={"image": example}).json()["elements"]
    (element,) = [element for element in elements if element["id"] == target["id"]]
    assert (element["text"], element["bounds"]) == ("Place order", target["bounds"])


@pytest.mark.parametrize("resolution", ["336", "anyres"])
def test_a_corner_of_a_rotated_photo_is_tapped_in_its_upright_pixels(tiny_local, resolution):
    exif = Image.Exif()
    exif[0x0112] = 6
    upright = Image.open(io.BytesIO(labels({"Pay": (1000, 2260)}, (1080, 2400))))
    image = encode(upright.transpose(Image.Transpose.ROTATE_90), "JPEG", exif=exif)
    reply = ask(tiny_local, image, "Tap Pay", task="locate", resolution=resolution, max_tokens=1).json()
    assert Box(995, 2255, 1055, 2300).contains(*reply["target"]["tap"])


def test_the_foot_of_a_scrolling_capture_is_legible(tiny_local):
    image = labels({"Inbox": (40, 200), "Unsubscribe": (400, 8700)}, (1080, 9000))
    reply = ask(tiny_local, image, "Tap Unsubscribe", task="locate", resolution="336", max_tokens=1).json()
    assert Box(400, 8700, 570, 8735).contains(*reply["target"]["tap"])
    assert reply["usage"]["prompt_tokens"] > 576 + len(
        "Text on the screen: Inbox Unsubscribe Tap Unsubscribe"
    )


@pytest.mark.parametrize("question", ["Tap Change password", missed("How do I sign in with my password?")])
def test_what_is_not_there_is_not_on_screen(embedded, example, question):
    reply = ask(embedded, example, question).json()
    assert (reply["status"], reply["target"], reply["short_answer"]) == ("not_on_screen", None, None)
    assert reply["reason"]


@pytest.mark.parametrize(
    ("statement", "verdict"), [("The total is $24.50", True), ("The total is $31.00", False)]
)
def test_a_statement_is_checked(embedded, example, statement, verdict):
    reply = ask(embedded, example, statement, task="check").json()
    assert (reply["verdict"], reply["status"]) == (verdict, "grounded")
    assert "$24.50" in reply["reason"] and not any(reply["usage"].values())


@pytest.mark.parametrize("threshold", [None, 2.0])
def test_a_model_is_asked_about_a_statement_only_once_it_is_measured(tiny_local, monkeypatch, threshold):
    monkeypatch.setattr("app.model.ServedModel.passes_above", threshold)
    reply = ask(tiny_local, SMALL, "This is a weather app", task="check", resolution="336").json()
    assert reply["usage"]["completion_tokens"] == (threshold is not None)
    assert reply["verdict"] is not True


@pytest.mark.parametrize("gateway_", ["embedded", "tiny_local"])
def test_a_schema_is_filled_without_the_model(request, example, gateway_):
    client = request.getfixturevalue(gateway_)
    by_form = ask(client, example, "", task="extract", schema=json.dumps(SCHEMA)).json()
    by_json = client.post("/v1/ask", json={"screen_id": by_form["screen"]["id"], "schema": SCHEMA}).json()
    for reply in (by_form, by_json):
        assert (reply["task"], reply["data"]) == ("extract", {"total": 24.5, "passport_number": None})
        assert not any(reply["usage"].values())


def test_a_screen_id_brings_back_its_hierarchy(embedded, example):
    xml = '<hierarchy><node class="android.widget.ImageButton" content-desc="Zorp mode" clickable="true" bounds="[936,96][1056,216]"/></hierarchy>'  # noqa: E501
    files = {"image": example, "hierarchy": b"\xef\xbb\xbf" + xml.encode()}
    first = embedded.post("/v1/ask", data={"question": "Tap Zorp mode"}, files=files).json()
    again = embedded.post(
        "/v1/ask", json={"screen_id": first["screen"]["id"], "question": "Tap Zorp mode"}
    ).json()
    assert Box(936, 96, 1056, 216).contains(*first["target"]["tap"])
    assert again["target"] == first["target"]
    assert again["hierarchy"] == first["hierarchy"] == "used"


def test_an_earlier_screen_size_does_not_reach_a_later_request(embedded):
    image = labels({"Vault": (40, 200), "Archive": (40, 400)})
    sized = ask(embedded, image, "Vault", task="locate", screen_size="[5400, 9600]").json()
    bare = ask(embedded, image, "Vault", task="locate").json()
    assert bare["screen"]["id"] != sized["screen"]["id"]
    xml = """<hierarchy><node bounds="[0,0][540,960]">
        <node text="Vault" bounds="[30,190][200,240]"/><node text="Archive" bounds="[30,390][200,440]"/>
    </node></hierarchy>"""
    later = {"screen_id": bare["screen"]["id"], "question": "Vault", "task": "locate", "hierarchy": xml}
    reply = embedded.post("/v1/ask", json=later).json()
    assert (bare["hierarchy"], reply["hierarchy"], reply["target"]["evidence"]) == (
        "none",
        "used",
        "hierarchy",
    )
    other = later | {"hierarchy": xml.replace("Vault", "Inbox").replace("Archive", "Outbox")}
    assert embedded.post("/v1/ask", json=other).json()["hierarchy"] == "stale"


@pytest.mark.parametrize(
    ("resolution", "tokens"), [("336", 576), (336, 576), ("anyres", 1968), ("auto", 1968)]
)
def test_resolution_of_an_unmeasured_model(tiny_local, resolution, tokens):
    body = {"image": data_url(SMALL), "question": "What?", "resolution": resolution, "max_tokens": 2}
    body["task"] = "answer"
    usage = tiny_local.post("/v1/ask", json=body).json()["usage"]
    assert usage["image_tokens"] == tokens
    assert usage["prompt_tokens"] < tokens + 30  # no text was added


def test_json_and_form_agree_and_history_reaches_the_model(tiny_local):
    history = [{"question": "Before?", "answer": "Yes"}]
    fields = {"resolution": "336", "max_tokens": 3, "task": "answer"}
    body = {"image": base64.encodebytes(SMALL).decode(), "question": "What?", "hierarchy": None, **fields}
    alone, by_json = (
        tiny_local.post("/v1/ask", json=body | extra).json() for extra in ({}, {"history": history})
    )
    by_form = ask(tiny_local, SMALL, "What?", history=json.dumps(history), hierarchy="", **fields).json()
    assert by_form["answer"] == by_json["answer"]
    assert (
        by_form["usage"]["prompt_tokens"]
        == by_json["usage"]["prompt_tokens"]
        > alone["usage"]["prompt_tokens"]
    )


@pytest.mark.parametrize(
    ("fields", "status", "param", "cause"),
    [
        ({"image": data_url(b"plain text")}, 400, "image", "not a PNG"),
        ({"image": data_url(SMALL[:300])}, 400, "image", "truncated"),
        ({"image": data_url(encode(Image.new("1", (9000, 9000))))}, 413, "image", "9000x9000"),
        ({"image": "http://localhost/shot.png"}, 400, "image", "not fetched"),
        ({"image": None}, 400, None, "exactly one"),
        ({"image": None, "screen_id": "unknown"}, 404, "screen_id", "Send the image again"),
        ({"question": "  "}, 400, "question", "missing or empty"),
        ({"task": "extract"}, 400, "schema", "needs it"),
        ({"task": "check", "schema": SCHEMA}, 400, "schema", "goes with"),
        ({"schema": {"type": "object"}}, 400, "schema", "without `properties`"),
        ({"task": "guess"}, 400, "task", "'locate'"),
        ({"resolution": "4k"}, 400, "resolution", "'anyres'"),
        ({"colour": "red"}, 400, "colour", "not permitted"),
        ({"hierarchy": "<hierarchy>\n<node></hierarchy>"}, 400, "hierarchy", "line 2"),
        ({"question": "a" * 9000, "task": "answer"}, 400, "messages", "4,096"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.parametrize("stream", [False, True])
def test_bad_input_is_named(tiny_local, fields, status, param, cause, stream):
    body = {"image": data_url(SMALL), "question": "What?", "stream": stream} | fields
    error = error_of(tiny_local.post("/v1/ask", json=body), status)
    assert (error["param"], error["type"]) == (param, "invalid_request_error")
    assert cause in error["message"]


@pytest.mark.parametrize(
    ("content_type", "body"),
    [
        ("application/json", b'{"question": '),
        ("application/json", b"[" * 100_000),
        ("application/json", b'{"question": "\\ud800"}'),
        ("application/json", b"[]"),
        ("multipart/form-data", b"no boundary"),
        ("multipart/form-data; boundary=x", b"--y\r\n"),
    ],
    ids=range(6),
)
def test_a_malformed_body_is_a_400(tiny_local, content_type, body):
    error_of(tiny_local.post("/v1/ask", content=body, headers={"Content-Type": content_type}), 400)
