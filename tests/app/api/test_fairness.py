"""Heavy callers on the real gateway. Work is counted in network runs and layers, not in seconds."""

import json
import socket
import time
from contextlib import contextmanager

import onnxruntime
import pybase64
import pytest
import torch

from tests.support.http import ask, chat, error_of, eventually, gateway_client, metric
from tests.support.images import image_part, labels, text_part

TABLE = labels(
    {f"Row {i}": (20 + i % 6 * 175, 20 + i // 6 * 50) for i in range(1500)}, size=(1080, 250 * 50 + 40)
)
LOCATE_IN_TABLE = {"image": pybase64.b64encode_as_string(TABLE), "question": "Row 7", "task": "locate"}
MANY_IMAGES = {
    "messages": [
        {"role": "user", "content": [image_part(labels({f"Page {i}": (40, 200)}), "low") for i in range(64)]}
    ]
}


@pytest.fixture
def steps(monkeypatch):
    """Grows by one for each run of an ONNX network and each torch module."""
    count = []
    original = onnxruntime.InferenceSession.run
    monkeypatch.setattr(
        onnxruntime.InferenceSession, "run", lambda *args: count.append(None) or original(*args)
    )
    with torch.nn.modules.module.register_module_forward_pre_hook(lambda *_: count.append(None)):
        yield count


@contextmanager
def caller(client, path, body):
    """Sends a request, and hangs up at the end of the block."""
    data = json.dumps(body).encode()
    with socket.create_connection((client.base_url.host, client.base_url.port)) as connection:
        head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(data)}\r\n\r\n"
        connection.sendall(head.encode() + data)
        yield


def assert_idle(client, steps):
    eventually(lambda: metric(client, "requests_in_flight") == 0)
    done = len(steps)
    time.sleep(0.5)
    assert len(steps) == done, "work went on while the metrics showed none"


def test_one_table_sent_twice_holds_up_no_follow_up_and_stops_at_a_hang_up(embedded, example, steps):
    ask(embedded, example, "Place order", task="locate")
    steps.clear()
    with caller(embedded, "/v1/ask", LOCATE_IN_TABLE), caller(embedded, "/v1/ask", LOCATE_IN_TABLE):
        eventually(lambda: len(steps) > 20)
        assert ask(embedded, example, "Place order", task="locate").json()["status"] == "grounded"
        assert metric(embedded, "requests_in_flight") == 2
    assert_idle(embedded, steps)
    assert len(steps) < 1000  # Reading the table takes 1,500.


def test_a_long_chat_holds_up_no_short_one_and_stops_at_a_hang_up(embedded, steps):
    hello = chat(embedded, text_part("Hello"), temperature=1, seed=3).json()["choices"]
    steps.clear()
    with caller(embedded, "/v1/chat/completions", MANY_IMAGES):
        eventually(lambda: len(steps) > 300)
        assert chat(embedded, text_part("Hello"), temperature=1, seed=3).json()["choices"] == hello
        assert metric(embedded, "requests_in_flight") == 1
    assert_idle(embedded, steps)
    assert len(steps) < 6000  # The 64 images take over 9,000.


def test_a_timeout_stops_the_work(tiny, steps):
    with gateway_client(model=str(tiny), timeout=0.5) as client:
        error_of(client.post("/v1/ask", json=LOCATE_IN_TABLE), 504)
        assert_idle(client, steps)
    assert len(steps) < 1000
