"""`vga serve` as a process: how it stops, and what it writes."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from loadtest.harness.servers import answers, free_port
from tests.support.http import ask, chat, error_of, eventually
from tests.support.images import labels, text_part
from tests.support.stand_in import stand_in


@pytest.mark.slow
def test_sigterm_drains_and_nothing_private_is_written(tiny, tmp_path):
    port = free_port()
    with (
        stand_in(tiny) as engine,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60) as client,
        ThreadPoolExecutor() as pool,
    ):
        settings = {"VGA_PORT": str(port), "VGA_VLLM_URL": engine.url, "VGA_DRAIN_SECONDS": "2"}
        gateway = subprocess.Popen(
            [sys.executable, "-m", "app.cli", "serve"],
            env=os.environ | settings | {"TMPDIR": str(tmp_path)},
            cwd=tmp_path,
            stderr=subprocess.PIPE,
            text=True,
        )
        try:
            eventually(lambda: answers("/readyz", client))
            large = labels({"secret": (9, 60)}, (160, 160)) + bytes(2**21)
            asked = ask(client, large, "my secret", task="answer", hierarchy="<hierarchy secret='a'/>")
            error_of(ask(client, large, "my secret", hierarchy="secret"), 400)
            assert "secret" not in client.get("/metrics").text

            engine.faults = ["slow"]
            running = pool.submit(chat, client, text_part("my secret"))
            eventually(lambda: not engine.faults)
            gateway.terminate()
            eventually(lambda: not answers("/readyz", client))
            assert chat(client, text_part("Hi")).headers["Connection"] == "close"
            eventually(lambda: chat(client, text_part("Hi")).status_code == 503)
            assert error_of(client.get("/readyz"), 503)["code"] == "shutting_down"
            assert answers("/healthz", client)
            engine.released.set()
            assert running.result().json()["choices"][0]["finish_reason"] == "stop"
            _, log = gateway.communicate(timeout=60)
        finally:
            gateway.kill()
    assert gateway.returncode == 0
    lines = {line.get("request_id"): line for line in map(json.loads, log.splitlines())}
    assert lines[asked.headers["X-Request-Id"]].items() >= {"route": "/v1/ask", "status": 200}.items()
    assert "secret" not in log
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and b"secret" in path.read_bytes()]
