"""No command overwrites its input, or a file that it did not write."""

import json
import shutil
import sys
from pathlib import Path

import pytest
import typer
from PIL import Image

from loadtest.benchmarks.compare import __main__ as compare
from tests.support.released import RELEASED
from tests.training.evaluation.scripted import scripted, write_dataset
from tests.training.fac.support import Job, vga
from training.data import drafts
from training.evaluation import statements
from training.fac import run
from training.shipped import recipe
from vga_common.errors import InputError

QUESTION = {"question": "What is the total?", "answers": ["$24.50"]}
BUILD = "data", "build", "screens", "--workers=1", "--out"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    """A working directory with a dataset and an evaluation as the first release wrote them."""
    for name in ("screens", "data", "eval"):
        shutil.copytree(RELEASED / name, tmp_path / name)
    write_dataset(tmp_path, [QUESTION])
    monkeypatch.chdir(tmp_path)


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def refused(message, function, *arguments, error=InputError):
    before = files()
    with pytest.raises(error, match=message):
        function(*arguments)
    assert files() == before


def edit(path, old, new):
    assert old in Path(path).read_text()
    Path(path).write_text(Path(path).read_text().replace(old, new, 1))


def test_a_build_runs_again_into_a_released_folder_and_into_its_own():
    Image.open("screens/order.png").save("screens/order.png", compress_level=1)  # It was captured again.
    before = Path("data/advanced.json").read_text()
    vga(*BUILD, "data", "--seed=1")
    vga(*BUILD, "data", "--seed=2")
    assert Path("data/advanced.json").read_text() != before
    edit("data/report.html", "Dataset", "Ours")
    refused("report.html would be replaced", vga, *BUILD, "data")


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("validation.json", "[\n", '[\n{"image": "mine.png"}\n'),
        ("advanced.json", '"gpt", "value": "', '"gpt", "value": "Well. '),
        ("foundation.json", '"image"', '"checked": true, "image"'),
        ("screens.jsonl", '"train"', '"validation"'),
    ],
)
def test_a_build_keeps_an_edited_file_of_a_released_folder(monkeypatch, name, old, new):
    monkeypatch.delattr(drafts, "read")
    edit(f"data/{name}", old, new)
    refused(f"{name} would be replaced", vga, *BUILD, "data")


def test_a_build_keeps_a_hand_made_file_and_what_it_mixes():
    Path("new").mkdir()
    Path("new/validation.json").write_text(json.dumps([QUESTION]))
    refused("validation.json would be replaced", vga, *BUILD, "new")
    Path("data/hard.json").hardlink_to("data/advanced.json")
    Path("link").symlink_to("data")
    for mix in ("data/advanced.json", "data/hard.json"):
        refused("would overwrite the input", vga, *BUILD, "link", "--mix", mix)


def test_an_evaluation_replaces_only_its_own_results():
    with scripted(lambda _: {}) as server:
        for _ in range(2):
            vga("eval", "set.jsonl", "--url", server.url, "--out", "eval")
        assert json.loads(Path("eval/results.json").read_text())["metrics"]["f1"]["value"] == 0
        refused(
            "report.html would be replaced", vga, "eval", "set.jsonl", "--url", server.url, "--out", "data"
        )
        for folder, flags in (("e", ()), ("e/336-with-text", ("--record",))):
            Path(folder).mkdir()
            dataset = write_dataset(Path(folder), [QUESTION], "results.json")
            refused("would overwrite the input", vga, "eval", dataset, "--url", server.url, "--out=e", *flags)
    assert len(server.requests) == 2


@pytest.mark.parametrize("out", ["taps.jsonl", "screens/../set.jsonl", "order.png"])
def test_statements_keep_their_inputs(monkeypatch, out):
    write_dataset(Path(), [{"question": "Tap Pay", "boxes": [[0, 0, 9, 9]]}], "taps.jsonl")
    write_dataset(Path(), [QUESTION, {"question": "What is the fee?", "answers": ["$2.50"]}])
    monkeypatch.setattr(sys, "argv", ["statements", "taps.jsonl", "set.jsonl", "--out", out])
    refused("would overwrite the input", statements.main, error=SystemExit)


def test_the_other_tools_keep_their_inputs_and_hand_made_files():
    attention = "analyze", "attention", "order.png", "Why?", "--base=./none", "--tuned=./none"
    refused("would overwrite the input", vga, *attention, "--out=order.png")
    shutil.copy("order.png", "attention.png")
    refused("attention.png would be replaced", vga, *attention)

    Path("new").mkdir()
    questions = write_dataset(Path("new"), [QUESTION], "questions.json")
    refused("would overwrite the input", recipe.write, Path("screens"), [questions], Path("new"), 1, 1, 1)

    Path("eval/table.md").write_text("Mine")
    refused(
        "table.md would be replaced",
        lambda: compare.main(Path("screens"), model="./none", out=Path("eval")),
        error=typer.BadParameter,
    )


@pytest.mark.parametrize("lora", [None, {"rank": 2, "alpha": 2}])
def test_a_run_replaces_only_what_it_wrote(tmp_path, tiny, monkeypatch, lora):
    Path("cache").mkdir()
    job = Job.create(tmp_path / "job", tiny, tmp_path / "cache").set(lora=lora, one_view_share=0)
    job.train()
    folder = job.folder / "run"
    for stamped in (True, False):
        if not stamped:  # As the first release left it.
            shutil.rmtree(folder / ".vga-outputs")
        with monkeypatch.context() as patch:
            patch.delattr(run, "make_plans")
            for name in ("export/notes.md", "export/config.json", "losses.jsonl", "run.json"):
                path = folder / name
                kept = path.read_bytes() if path.exists() else b""
                path.write_text('{"mine": 1}\n')
                refused("Move it away|not as a run left it", job.train)
                path.write_bytes(kept) if kept else path.unlink()
            refused("would overwrite the input", vga, *job.arguments(), "--base", folder / "export")
        assert "Stored" in job.train()

    shutil.rmtree(folder / "checkpoints")
    (notes := folder / "checkpoints/000001/notes.md").parent.mkdir(parents=True)
    notes.write_text("Mine")
    job.train()
    assert notes.exists() and len(list(folder.glob("checkpoints/*/0.pt"))) == 1

    for _ in range(2):
        vga("analyze", "losses", folder)
    shutil.rmtree(".vga-outputs")
    vga("analyze", "losses", folder)
    shutil.copy("order.png", "losses.png")
    refused("losses.png would be replaced", vga, "analyze", "losses", folder)
