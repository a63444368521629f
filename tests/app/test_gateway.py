"""A gateway that starts with a part missing: its vLLM is not up yet, or its encoder is not cached."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from huggingface_hub.errors import LocalEntryNotFoundError

from loadtest.harness.servers import answers, free_port
from tests.support.http import ask, chat, error_of, eventually, gateway_client
from tests.support.images import text_part
from tests.support.stand_in import stand_in

EXAMPLES = Path(__file__).parents[2] / "examples"
VGA = [sys.executable, "-m", "app.cli"]


def test_it_comes_to_serve_the_model_of_a_vllm_that_starts_later(tiny):
    port = free_port()
    with gateway_client(vllm_url=f"http://127.0.0.1:{port}", api_key="key") as client:
        error_of(client.get("/v1/models"), 401)
        client.headers["Authorization"] = "Bearer key"
        assert client.get("/healthz").json() == {"status": "ok"}
        large = client.post("/v1/ask", json={"question": "Why?", "image": "A" * 2**23})
        for response in (client.get("/readyz"), client.get("/v1/models"), large):
            assert "cannot be reached" in error_of(response, 503)["message"]
            assert int(response.headers["Retry-After"]) > 0
        with stand_in(tiny, port):
            eventually(lambda: answers("/readyz", client))
            assert client.get("/v1/models").json()["data"][0]["id"] == "tiny"
            assert chat(client, text_part("Hi")).json()["choices"][0]["message"]["content"] == "Hi"


def test_a_model_that_cannot_be_loaded_is_named_and_tried_again(tiny, tmp_path, monkeypatch):
    for pause in ("_ASK_SECONDS", "_RETRY_SECONDS"):
        monkeypatch.setattr(f"app.serving.service.{pause}", 0.1)
    port, folder = free_port(), tmp_path / "mounted-later"
    with gateway_client(vllm_url=f"http://127.0.0.1:{port}") as client, stand_in(folder, port) as engine:
        eventually(lambda: "no model folder" in client.get("/readyz").text)
        engine.model = str(tiny)
        eventually(lambda: answers("/readyz", client))


def test_only_a_gateway_that_is_offline_on_purpose_starts_without_its_encoder(
    tiny, example, tmp_path, monkeypatch
):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with gateway_client(model=str(tiny)) as client:
        assert chat(client, text_part("Hi")).json()["usage"]["completion_tokens"] > 0
        assert "without HF_HUB_OFFLINE" in error_of(ask(client, example, "What?"), 501)["message"]
    monkeypatch.setattr("app.serving.service.is_offline_mode", lambda: False)
    with pytest.raises(LocalEntryNotFoundError), gateway_client(model=str(tiny)):
        pass


@pytest.mark.parametrize(
    "arguments", [("ask", EXAMPLES / "order.png", "What?"), ("eval", EXAMPLES / "grounding.jsonl")]
)
def test_a_command_that_runs_once_fails_with_the_reason(arguments, tmp_path):
    env = os.environ | {"VGA_VLLM_URL": f"http://127.0.0.1:{free_port()}"}
    done = subprocess.run(
        [*VGA, *arguments], env=env, cwd=tmp_path, capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 1
    assert "which model it serves, but it cannot be reached" in done.stderr.splitlines()[-1]


@pytest.mark.slow
@pytest.mark.parametrize("engine_comes", [False, True])
def test_sigterm_ends_it_cleanly_before_and_after_the_wait(tiny, engine_comes):
    port, engine_port = free_port(), free_port()
    command = [*VGA, "serve", f"--port={port}", f"--vllm-url=http://127.0.0.1:{engine_port}"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as gateway:
        try:
            eventually(lambda: answers(f"http://127.0.0.1:{port}/healthz"))
            if engine_comes:
                with stand_in(tiny, engine_port):
                    eventually(lambda: answers(f"http://127.0.0.1:{port}/readyz"))
            gateway.terminate()
            _, log = gateway.communicate(timeout=60)
        finally:
            gateway.kill()
    assert gateway.returncode == 0 and "Stopped" in log and "Traceback" not in log
