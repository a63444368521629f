import os
import subprocess
import sys
from pathlib import Path

import pytest

from loadtest.harness.servers import free_port

ROOT = Path(__file__).parents[2]
SWITCHES = ("ORT_DISABLE_TELEMETRY", "HF_HUB_DISABLE_TELEMETRY", "VLLM_NO_USAGE_STATS")
SESSION = f"""
import onnxruntime
onnxruntime.InferenceSession({str(ROOT / "screens" / "weights" / "icons.onnx")!r})
"""


def python(home, *arguments, **env):
    """As a new user, with none of the switches set, nor `CI`, which ONNX Runtime heeds too."""
    nowhere = f"http://127.0.0.1:{free_port()}"  # Should a switch fail, nothing leaves this machine.
    env = {"HOME": str(home), "PATH": os.defpath, "https_proxy": nowhere} | env
    return subprocess.check_output([sys.executable, *arguments], cwd=ROOT, env=env, text=True)


@pytest.mark.parametrize("package", ["app", "loadtest", "model_store", "screens", "training"])
def test_importing_any_package_turns_telemetry_off(package, tmp_path):
    hub = "from huggingface_hub.constants import HF_HUB_DISABLE_TELEMETRY as off; print(off)"
    output = python(tmp_path, "-c", f"import {package}{SESSION}{hub}")
    assert not list(tmp_path.iterdir())  # ONNX Runtime would have stored a device id.
    assert output.split() == ["True"]


def test_a_worker_of_the_dataset_builder_has_it_off(tmp_path):
    pool = "concurrent.futures.ProcessPoolExecutor(1, multiprocessing.get_context('spawn'))"
    program = (
        f"import training, concurrent.futures, multiprocessing; {pool}.submit(exec, {SESSION!r}).result()"
    )
    python(tmp_path, "-c", program)
    assert not list(tmp_path.iterdir())


def test_vga_engine_starts_vllm_with_it_off(tmp_path):
    (vllm := tmp_path / "vllm").write_text("#!/bin/sh\nenv\n")
    vllm.chmod(0o755)
    program = (
        f"import app.cli.main as m, app.cli.serve as s; s._vllm_program = lambda: {str(vllm)!r}; m.main()"
    )
    output = python(tmp_path, "-c", program, "engine", "--gpu", "--model=a/b")
    assert {f"{name}=1" for name in SWITCHES} <= set(output.splitlines())
