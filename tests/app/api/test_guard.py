import re
import socket
import time

import pytest

from screens.language.encoder import Encoder
from tests.support.http import chat, error_of, gateway_client, metric
from tests.support.images import image_part, labels
from tests.support.stand_in import stand_in

SMALL = labels({"Hello": (40, 200)})
QUICK = {"task": "answer", "resolution": "336", "max_tokens": 1}


@pytest.fixture(scope="module")
def keyed(tiny):
    with gateway_client(model=str(tiny), api_key="one,two", max_body_mb=1) as client:
        yield client


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


def test_probes_metrics_and_docs_need_no_key(keyed):
    for path in ("/healthz", "/readyz", "/metrics", "/docs", "/openapi.json", "/"):
        assert keyed.get(path).status_code == 200


def test_the_api_needs_a_key(keyed):
    for headers in ({}, bearer("three"), {"Authorization": "Basic one"}):
        error_of(keyed.get("/v1/models", headers=headers), 401)
    assert keyed.get("/v1/models", headers=bearer("two")).json()["data"][0]["id"] == "tiny"


def test_one_key_cannot_reach_anothers_screens_or_caches(keyed):
    def send(key):
        return keyed.post(
            "/v1/ask", data={"question": "What?", **QUICK}, files={"image": SMALL}, headers=bearer(key)
        ).json()

    follow_up = {"screen_id": send("one")["screen"]["id"], "question": "What?", **QUICK}
    assert keyed.post("/v1/ask", json=follow_up, headers=bearer("one")).json()["usage"]["cached_tokens"] > 576
    assert (
        error_of(keyed.post("/v1/ask", json=follow_up, headers=bearer("two")), 404)["code"]
        == "screen_not_found"
    )
    assert send("two")["usage"]["cached_tokens"] == 0


@pytest.mark.parametrize("declared", [True, False])
def test_too_large_a_body_is_refused(keyed, declared):
    pieces = [b" " * 2**18] * 5
    response = keyed.post(
        "/v1/ask", content=b"".join(pieces) if declared else iter(pieces), headers=bearer("one")
    )
    assert "1 MB" in error_of(response, 413)["message"]


@pytest.mark.parametrize(
    "headers", [{"Origin": "http://site.example"}, {"Origin": "null"}, {"Host": "site.example"}]
)
def test_a_web_page_cannot_drive_a_keyless_gateway(tiny_local, headers):
    error_of(tiny_local.post("/v1/ask", json={}, headers=headers), 403)


def test_unknown_routes_have_the_same_error_shape(tiny_local):
    error_of(tiny_local.get("/v2/ask"), 404)
    error_of(tiny_local.get("/v1/ask"), 405)


def test_the_docs_page_loads_only_our_own_files(keyed):
    links = re.findall(r'(?:src|href)="([^"]+)"', keyed.get("/docs").text)
    assert len(links) == 3 and all("//" not in link and keyed.get(link).is_success for link in links)


def upload(client, key):
    connection = socket.create_connection((client.base_url.host, client.base_url.port), timeout=30)
    head = f"POST /v1/ask HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer {key}\r\nTransfer-Encoding: chunked"
    connection.sendall(f"{head}\r\n\r\n".encode())
    return connection


@pytest.mark.parametrize("key", ["one", "wrong"])
def test_an_endless_body_is_cut_off(keyed, key, monkeypatch):
    monkeypatch.setattr("app.api.guard._LINGER_SECONDS", 0.1)
    deadline = time.monotonic() + 20
    with upload(keyed, key) as connection, pytest.raises(ConnectionError):
        while time.monotonic() < deadline:
            connection.sendall(b"10000\r\n" + b" " * 2**16 + b"\r\n")


def test_a_stalled_upload_gives_up_its_place(keyed, monkeypatch):
    monkeypatch.setattr("app.api.guard._UPLOAD_PAUSE_SECONDS", 0.1)
    with upload(keyed, "one") as connection:
        assert connection.recv(12) == b"HTTP/1.1 408"
        assert metric(keyed, "requests_in_flight") == 0


def test_json_that_would_swell_in_memory_is_refused_unparsed(tiny_local):
    response = tiny_local.post("/v1/chat/completions", content=b"[" + b"[]," * 600_000)
    assert "1,000,000" in error_of(response, 413)["message"]


def test_decoded_pixels_count_against_the_queue(tiny, monkeypatch):
    monkeypatch.setattr("app.serving.admission.MAX_REQUEST_PIXELS", 0)
    with stand_in(tiny) as engine, gateway_client(vllm_url=engine.url, max_requests=1) as client:
        assert "pixels" in error_of(chat(client, *[image_part(SMALL, "low")] * 9), 503)["message"]
        assert chat(client, image_part(SMALL, "low")).status_code == 200
        assert metric(client, "work_queued") == metric(client, "request_bytes_in_flight") == 0


def test_one_keys_embeddings_do_not_serve_another(keyed, monkeypatch):
    encoded, original = [], Encoder._run
    monkeypatch.setattr(Encoder, "_run", lambda self, some: encoded.extend(some) or original(self, some))
    form, files = {"question": "Open the vault", **QUICK}, {"image": labels({"Salary": (40, 200)})}
    counts = []
    for key in ("one", "one", "two"):
        keyed.post("/v1/ask", data=form, files=files, headers=bearer(key))
        counts.append([tokens.text for tokens in encoded].count("Open the vault"))
    assert counts == [1, 1, 2]
