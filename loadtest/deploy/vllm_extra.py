"""Tests on what `pip install '.[vllm]'` gives: python -m loadtest.deploy.vllm_extra [PYTEST_ARGUMENTS]

vLLM holds FastAPI, NumPy and torch to other versions than this environment's. They are installed in one of
their own under ~/.cache/vga, without vLLM and its CUDA libraries, and with conda-forge's CPU build of torch.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

from loadtest.deploy.chart import PROJECT
from loadtest.harness.programs import from_conda

_TORCH = "2.14.1"
# The HTTP layer, the screen's reader and verifier, the local engine and a training run.
_TESTS = [
    *(f"tests/app/api/test_{name}.py" for name in ("guard", "proposal", "responses", "screen")),
    "tests/app/engines/test_qwen.py",
    "tests/training/fac/test_cuda.py",
    *("-m", "not vllm and not browser"),
]


def _uv(*arguments: str | Path) -> str:
    command = [sys.executable, "-m", "uv", "pip", *arguments, "--quiet"]
    return subprocess.run(command, cwd=PROJECT, check=True, text=True, stdout=subprocess.PIPE).stdout


def _pins(text: str) -> dict[str, str]:
    return dict(re.findall(r"^([\w.-]+)==([^\s+]+)", text, re.MULTILINE))


def _write(file: Path, pins: dict[str, str]) -> Path:
    file.write_text("".join(f"{name}=={version}\n" for name, version in pins.items()))
    return file


def install(file: Path) -> Path:
    """Gives the environment's Python. Resolving the extra downloads only metadata."""
    here = _pins(_uv("freeze", "--python", sys.executable))
    # uv keeps the versions that it finds in its output file, so only what vLLM forces will differ.
    target = ["--python", sys.executable, "--python-platform=x86_64-manylinux_2_35"]
    _uv("compile", "pyproject.toml", "--extra=vllm", *target, "--output-file", _write(file, here))
    pins = _pins(file.read_text())
    if pins["torch"].split(".")[:2] != _TORCH.split(".")[:2]:
        sys.exit(f"vLLM now takes torch {pins['torch']}, so name a build of that in {__file__}.")
    pins["torch"] = _TORCH
    changed = [f"{name} {pins[name]}" for name in here if pins.get(name, here[name]) != here[name]]
    print("In place of this environment's:", ", ".join(changed), flush=True)
    python = from_conda("python", "pytorch-cpu", _TORCH)
    wanted = ["--editable=.", "--editable=client", "hypothesis", "psutil", "pytest"]
    _uv("install", "--python", python, "--constraint", _write(file, here | pins), *wanted)
    return python


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        python = install(Path(folder) / "pins.txt")
    command = [str(python), "-m", "pytest", "-q", *(sys.argv[1:] or _TESTS)]
    sys.exit(subprocess.run(command, cwd=PROJECT, check=False).returncode)


if __name__ == "__main__":
    main()
