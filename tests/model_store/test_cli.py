import json
import os
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from app.cli.main import cli
from loadtest.benchmarks.store import synthetic_checkpoint
from model_store.gate import GateRefusal
from tests.model_store.support import contents, evaluation


@pytest.fixture
def models(store):
    def run(*arguments, error=None):
        result = CliRunner().invoke(cli, ["models", *map(str, arguments)], env={"VGA_STORE": store.url})
        assert isinstance(result.exception, error or type(None)), result.output
        return result.stdout

    return run


def test_from_add_to_rollback(models, store, checkpoint, tmp_path):
    assert "is empty" in models("list")
    (checkpoint / "training_args.bin").touch()
    first = json.loads(models("add", checkpoint, "--name", "vga", "--parent", "acme/base", "--json"))[
        "version"
    ]
    assert "No evaluations" in models("show", "vga")
    other = synthetic_checkpoint(tmp_path / "other", seed=1)
    second = json.loads(models("add", other, "--name", "vga", "--parent", f"vga@{first}", "--json"))[
        "version"
    ]
    store.record("vga", first, evaluation(0.81))
    store.record("vga", second, evaluation(0.72, "anyres", False, dataset="dev\x1b[2J"))

    assert f"vga@production is now {first}" in models("promote", "vga", first)
    _, old, new = models("promote", "vga", second, error=GateRefusal).splitlines()
    assert (first in old, "0.81" in old, second in new, "0.72" in new) == (True,) * 4
    assert "Forced past the gate" in models("promote", "vga", second, "--force")
    shown = models("show", "vga")
    assert f"vga@{second} <- vga@{first} <- acme/base" in shown
    assert all(text in shown for text in ("forced: ", "answer: anyres without text", "dev?[2J"))

    assert "is sound" in models("verify", "vga@production")
    models("pull", "vga@production", "--to", tmp_path / "out")
    assert contents(tmp_path / "out") == contents(other)
    assert f"is now {first}" in models("rollback", "vga")
    assert [row["aliases"] for row in json.loads(models("list", "--json"))] == [["production"], []]
    assert models("list", "vga").splitlines()[1].split()[:2] == ["vga", first]
    history = json.loads(models("show", "vga", "--json"))["history"]["production"]
    assert [entry["action"] for entry in history] == ["promote", "promote", "rollback"]


def test_add_imports_nothing_heavy(checkpoint):
    command = [sys.executable, "-Ximporttime", "-c", "from app.cli.main import main; main()"]
    arguments = ["models", "add", checkpoint, "--name", "vga"]
    result = subprocess.run([*command, *arguments], capture_output=True, text=True, check=True)
    imported = {line.split()[-1] for line in result.stderr.splitlines()}
    assert "model_store.store" in imported
    assert not imported & {"torch", "transformers", "fastapi", "huggingface_hub"}


@pytest.mark.slow
def test_memory_stays_under_300_mb_for_a_checkpoint_larger_than_that(store, tmp_path):
    where = ["--store", store.url] if store.url.startswith("s3://") else []
    benchmark = [
        sys.executable,
        "-m",
        "loadtest.benchmarks.store",
        "--gigabytes=0.4",
        "--shards=4",
        "--rounds=1",
        *where,
    ]
    # Its exit status also judges time, which means nothing on a busy machine.
    output = subprocess.run(
        benchmark, capture_output=True, text=True, env=os.environ | {"TMPDIR": str(tmp_path)}
    )
    peaks = [float(line.split("|")[4]) for line in output.stdout.splitlines()[-2:]]
    assert len(peaks) == 2, output.stderr
    assert max(peaks) < 300
