"""`/v1/screen`, on a gateway that has no model: its vLLM never comes."""

import pytest

from loadtest.harness.servers import free_port
from screens.geometry import Box
from tests.support.drawn import ACCOUNT, Drawing, account, dump, node, row_y
from tests.support.http import error_of, gateway_client
from tests.support.images import data_url

IMAGE = account().png()
BRANCH = 0, row_y(5) - 70, 500, row_y(5) + 70


@pytest.fixture(scope="module")
def client():
    with gateway_client(vllm_url=f"http://127.0.0.1:{free_port()}", api_key="one,two") as client:
        client.headers["Authorization"] = "Bearer one"
        yield client


@pytest.fixture(scope="module")
def first(client):
    return screen(client, IMAGE)


def screen(client, image, **fields):
    return client.post("/v1/screen", data=fields, files={"image": image}).raise_for_status().json()


def saying(reply, text):
    (element,) = [element for element in reply["elements"] if element["text"] == text]
    return element


def test_the_document_needs_no_model(client, first):
    error_of(client.get("/readyz"), 503)
    assert first.keys() == {"screen", "hierarchy", "blank", "elements", "groups", "text"}
    assert (first["screen"]["width"], first["hierarchy"], first["blank"]) == (1080, "none", False)
    balance = saying(first, "$86.40")
    assert Box(800, row_y(0) - 30, 1030, row_y(0) + 30).contains(*balance["tap"])
    assert (balance["kind"], balance["value"], balance["checked"], balance["covered"]) == (
        "text",
        None,
        None,
        False,
    )
    assert f'[{balance["id"]}] "$86.40"' in first["text"]
    assert {element["group"] for element in first["elements"]} <= {None, *(g["id"] for g in first["groups"])}


def test_json_a_form_and_an_id_give_the_same(client, first):
    for body in ({"image": data_url(IMAGE), "since": None}, {"screen_id": first["screen"]["id"]}):
        assert client.post("/v1/screen", json=body).json() == first
    assert screen(client, IMAGE, since="", hierarchy="") == first


def test_since(client, first):
    earlier = first["screen"]["id"]
    assert screen(client, IMAGE, since=earlier)["changes"] == {"added": [], "removed": [], "changed": []}
    later = screen(client, account(ACCOUNT | {"Balance": "-$86.40", "Card": "Frozen"}).png(), since=earlier)
    assert later["changes"] == {
        "added": [saying(later, "Card"), saying(later, "Frozen")],
        "removed": [],
        "changed": [{"before": saying(first, "$86.40"), "after": saying(later, "-$86.40")}],
    }


@pytest.mark.parametrize("field", ["screen_id", "since"])
def test_another_keys_id_is_unknown(client, first, field):
    body = {field: first["screen"]["id"]} | ({"image": data_url(IMAGE)} if field == "since" else {})
    error = error_of(client.post("/v1/screen", json=body, headers={"Authorization": "Bearer two"}), 404)
    assert (error["code"], error["param"]) == ("screen_not_found", field)
    error_of(client.post("/v1/screen", json=body, headers={"Authorization": "Bearer three"}), 401)


def test_a_hierarchy_is_used_and_remembered_or_else_stale(client, first):
    source = dump(node([side // 2 for side in BRANCH], widget="Button", text="Branch", enabled="false"))
    used = screen(client, IMAGE, hierarchy=source, screen_size="[540, 960]")
    assert (used["hierarchy"], saying(used, "Branch")["enabled"]) == ("used", False)
    assert client.post("/v1/screen", json={"screen_id": used["screen"]["id"]}).json() == used
    stale = screen(client, IMAGE, hierarchy=dump(node(BRANCH, widget="Button", text="Delete all")))
    assert (stale["hierarchy"], stale["elements"]) == ("stale", first["elements"])


def test_a_blank_screenshot_says_so(client):
    reply = screen(client, Drawing(color="black").png(), hierarchy=dump(node(BRANCH, text="Branch")))
    assert (reply["blank"], reply["elements"], reply["hierarchy"]) == (True, [], "stale")
    assert "blank" in reply["text"]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({}, "exactly one"),
        ({"image": data_url(b"text")}, "not a PNG"),
        ({"image": data_url(IMAGE), "hierarchy": "words"}, "neither XML"),
        ({"screen_id": "a", "question": "What?"}, "question"),
        ({"screen_id": "a", "since": 7}, "since"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_names_its_cause(client, body, cause):
    assert cause in error_of(client.post("/v1/screen", json=body), 400)["message"]


def test_it_is_in_the_openapi_document(client):
    document = client.get("/openapi.json").json()
    for form in document["paths"]["/v1/screen"]["post"]["requestBody"]["content"].values():
        assert "since" in form["schema"]["properties"]
    assert "changes" not in document["components"]["schemas"]["ScreenReply"]["required"]
