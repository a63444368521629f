import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

from loadtest.harness.servers import free_port

EXAMPLE = Path(__file__).parents[2] / "examples" / "order.png"


def vga(*arguments, **env):
    command = [sys.executable, "-m", "app.cli", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | env, timeout=300)


def imported(result):
    return {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}


def test_help_imports_nothing_heavy():
    result = vga("--help", PYTHONPROFILEIMPORTTIME="1")
    assert "serve" in result.stdout and "typer" in imported(result)
    assert not imported(result) & {"torch", "numpy", "fastapi", "pydantic"}


def test_locate_needs_no_torch_and_draws_its_target(tmp_path):
    result = vga(
        "ask", EXAMPLE, "Tap place order", "--draw", tmp_path / "out.png", PYTHONPROFILEIMPORTTIME="1"
    )
    assert '"Place order" button' in result.stdout and "grounded: tap" in result.stdout
    assert "onnxruntime" in imported(result) and "torch" not in imported(result)
    assert (
        Image.open(tmp_path / "out.png").convert("RGB").tobytes()
        != Image.open(EXAMPLE).convert("RGB").tobytes()
    )


def test_a_statement_needs_no_torch_and_gives_its_reason():
    result = vga("ask", EXAMPLE, "The total is $31.00", "--task", "check", PYTHONPROFILEIMPORTTIME="1")
    assert "$24.50, not $31.00" in result.stdout and "torch" not in imported(result)


def test_a_schema_is_filled_through_a_gateway(gateway, tmp_path):
    (tmp_path / "schema.json").write_text('{"properties": {"total": {"type": "number"}}}')
    result = vga("ask", EXAMPLE, "--schema", tmp_path / "schema.json", "--json", "--url", gateway)
    assert json.loads(result.stdout)["data"] == {"total": 24.5}


def test_ask_through_a_gateway(gateway):
    assert (
        json.loads(vga("ask", EXAMPLE, "What is the total?", "--json", "--url", gateway).stdout)[
            "short_answer"
        ]
        == "$24.50"
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["ask", "missing.png", "What?"], "missing.png"),
        (["ask", __file__, "What?"], "not a PNG"),
        (["ask", EXAMPLE, " "], "question"),
        (["ask", EXAMPLE, "What?", "--task", "guess"], "guess"),
        (["ask", EXAMPLE, "--schema", __file__], "not valid JSON"),
        (["ask", EXAMPLE, "What?", "--draw", EXAMPLE], "overwrite"),
        (["ask", EXAMPLE, "What?", "--url", f"http://127.0.0.1:{free_port()}"], "Cannot reach"),
        (["serve", "--host", "0.0.0.0"], "VGA_API_KEY"),
        (["serve", "--vllm-url", "nonsense"], "--vllm-url"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_one_line(arguments, cause):
    result = vga(*arguments)
    assert result.returncode != 0
    (line,) = result.stderr.splitlines()
    assert cause in line


def test_engine_dry_run_prints_one_shell_command(tiny):
    words = shlex.split(vga("engine", "--model", tiny, "--gpu", "--dry-run", "--", "--port", "9").stdout)
    assert words[:3] == ["vllm", "serve", str(tiny)]
    assert words[-2:] == ["--port", "9"]
    assert json.loads(words[words.index("--limit-mm-per-prompt") + 1])["video"] == 0


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="Triton is built only for Linux")
def test_an_error_is_the_last_line_beside_a_library_that_reports_leaks(tmp_path):
    """torch for CUDA loads Triton, which since 3.9 lists what was not freed at exit."""
    install = ["pip", "install", "--quiet", "--no-deps", "--python", sys.executable, "--target", tmp_path]
    subprocess.run([sys.executable, "-m", "uv", *install, "triton==3.9.0"], check=True)
    (tmp_path / "sitecustomize.py").write_text("import triton")
    result = vga("ask", "missing.png", "What?", PYTHONPATH=str(tmp_path))
    assert (result.returncode, result.stderr) == (1, "vga: missing.png: No such file or directory\n")
