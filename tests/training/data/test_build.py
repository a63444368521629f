import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import psutil
import pytest

from loadtest.benchmarks import dataset
from screens.perception.text import ocr
from tests.support import drawn
from tests.training.data.support import FILES, menu, samples
from tests.training.support import read_samples
from training.common.llava import find_image
from training.common.subsets import SUBSETS, shares, weights
from training.data import drafts
from vga_common.errors import InputError

SAME = ("--per-screen", 12, "--validation", 0.25)


def contents(out):
    return [(out / name).read_bytes() for name in (*FILES, "screens.jsonl", "report.json", "report.html")]


def test_eight_subsets_need_no_teacher_and_come_simplest_first(built, report):
    assert report["need_teacher"] == {"function": "text", "function_4o": "vision"}
    for stage in ("foundation", "advanced"):
        order = list(dict.fromkeys(sample["subset"] for sample in samples(built, f"{stage}.json")))
        free = [name for name, s in SUBSETS.items() if s.stage == stage and "function" not in name]
        assert order == free
        for sample in read_samples(built / f"{stage}.json"):
            assert find_image(sample.image, built).is_file()
            assert sample.conversations[0].value.startswith("<image>\n")
            assert (len(sample.exchanges) > 1) == (stage == "advanced")


def test_proportions_are_the_papers_unless_changed(screens, out, vga):
    assert shares(weights(), SUBSETS)["conv_complex"] == pytest.approx(11 / 63.7)
    off = [part for name in SUBSETS for part in ("--weight", f"{name}=0")]
    on = ("--weight", "bound=1", "--weight", "conv_simple=3")
    vga("build", screens, "--out", out, "--validation", 0, "--per-screen", 1, *off, *on)
    assert Counter(sample["subset"] for sample in samples(out)) == {"bound": 1, "conv_simple": 3}


def test_points_are_on_what_was_drawn(built):
    answers = " ".join(turn["value"] for sample in samples(built) for turn in sample["conversations"][1::2])
    points = re.findall(r'[Tt]he green "Continue" button[^<.]*<([\d.]+), ([\d.]+)>', answers)
    assert points
    assert all(drawn.BUTTON.contains(float(x) * 1080, float(y) * 1920) for x, y in points)


def test_a_complex_answer_opens_with_its_facts(built):
    answers = [s["conversations"][-1]["value"] for s in samples(built) if s["subset"] == "conv_complex"]
    assert answers
    assert all(re.fullmatch(r"(The [^<]+ is at <[\d., ]+>\. ){2,3}So .+\.", answer) for answer in answers)


def test_preprocessing_and_stale_pairs(built, report):
    rows = {Path(row["image"]).stem: row for row in map(json.loads, (built / "screens.jsonl").open())}
    nodes = {node.get("text"): node for node in rows["bank__1"]["nodes"]}
    assert "Hidden offer" not in nodes
    assert nodes["Continue"]["bounds"] == [0.056, 0.521, 0.944, 0.589]
    assert nodes["Continue"]["click_coordinate"] == [0.5, 0.555]
    assert "click_coordinate" not in nodes["Welcome"]
    assert report["stale"] == ["../screens/music__1.png"]
    assert "Albums" in [node.get("text") for node in rows["music__1"]["nodes"]]


def test_validation_is_another_app(built):
    train, held = (
        {Path(sample["image"]).name.partition("__")[0] for sample in samples(built, *names)}
        for names in (FILES[:2], FILES[2:])
    )
    assert len(held) == 1
    assert len(train | held) == 3 == len(train) + 1


def test_same_bytes_from_the_cache_unless_the_seed_changes(screens, built, out, vga, monkeypatch):
    monkeypatch.delattr(ocr, "read_lines")
    vga("build", screens, "--out", out, *SAME)
    assert contents(out) == contents(built)
    vga("build", screens, "--out", out, *SAME, "--seed", 1)
    assert samples(out) != samples(built)


def test_a_broken_file_costs_no_other_screen(screens, built, out, vga, tmp_path, monkeypatch):
    folder = shutil.copytree(screens, tmp_path / "screens")
    (folder / "cut.png").write_bytes((folder / "bank__1.png").read_bytes()[:2000])
    (folder / "gone.png").symlink_to("nowhere.png")
    (folder / "._bank__1.png").write_bytes(b"macOS")
    (folder / "food__1.json").write_text("{")
    shutil.copy(folder / "food__1.jpg", folder / "food__9.jpg")
    menu("Odd", "One", "Two", "Three", top=300).resize((90, 160)).save(folder / "odd.png")
    facts = drafts.facts
    monkeypatch.setattr(drafts, "facts", lambda index: facts(index) if index.screen.size[0] > 90 else 1 / 0)
    next((out / "cache").glob("*/*.json")).write_text('[["torn')

    result = vga("build", folder, "--out", out, *SAME)

    assert result.exit_code == 0
    report = json.loads((out / "report.json").read_text())
    assert [Path(name).name for name in report["broken"]] == ["cut.png", "gone.png", "odd.png"]
    assert "cut.png: The PNG image is truncated" in result.stdout
    assert "food__1.jpg: The hierarchy is not valid JSON at line 1" in result.stdout
    assert len(report["copies"]) == 1
    assert [s["conversations"] for s in samples(out)] == [s["conversations"] for s in samples(built)]


def test_question_sets_are_mixed_in_on_their_screens_side(screens, out, vga, tmp_path):
    menu("Outside", "Weather", "Sunny", "Refresh", top=400).save(tmp_path / "outside.png")
    rows = [
        {"image": str(image), "question": "What is the phone number?", "answers": ["<no answer>"]}
        for image in sorted(screens.glob("*.[pj][np]g"))
    ]
    rows.append({"image": "outside.png", "question": "How is the sky?", "answers": ["sunny"]})
    rows[-1]["full_answer"] = "The sky is sunny."
    (tmp_path / "qa.jsonl").write_text("\n".join(map(json.dumps, rows)))
    tap = {"image": "outside.png", "question": "load it again", "boxes": [[100, 500, 440, 565]]}
    (tmp_path / "taps.jsonl").write_text(json.dumps(tap))

    vga(
        "build", screens, "--out", out, "--validation", 0.4, *(f"--mix={p}" for p in tmp_path.glob("*.jsonl"))
    )

    mixed = {(Path(s["image"]).stem, s["source"]): s for s in samples(out) if s["subset"] == "questions"}
    answers = {key: sample["conversations"][1]["value"] for key, sample in mixed.items()}
    assert len(answers) == 5
    assert answers["food__1", "qa.jsonl"] == "That is not on this screen."
    assert answers["outside", "qa.jsonl"].startswith('The sky is sunny. See the black "Sunny" text')
    assert answers["outside", "taps.jsonl"].startswith('Tap the red "Refresh" button')
    train, held = samples(out, *FILES[:2]), samples(out, FILES[2])
    assert "questions" in {sample["subset"] for sample in held}
    assert not {sample["image"] for sample in train} & {sample["image"] for sample in held}


def test_the_page_draws_samples_on_their_screens(built):
    page = (built / "report.html").read_text()
    assert page.count("<article>") == min(len(samples(built)), 60)
    assert page.count("<rect ") > page.count("<article>")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--weight", "bounds=1"], "expected SUBSET=NUMBER"),
        (["--weight", "bound=nan"], "expected SUBSET=NUMBER"),
        (["--text-teacher-model", "m"], "needs --text-teacher-url"),
        ([f"--weight={name}=0" for name in SUBSETS if name != "function"], "nothing to build"),
    ],
)
def test_bad_options_are_named(screens, tmp_path, vga, arguments, message):
    with pytest.raises(InputError, match=message):
        vga("build", screens, "--out", tmp_path, *arguments)


def test_a_folder_with_nothing_to_read_is_an_error(tmp_path, vga):
    with pytest.raises(InputError, match="holds no PNG"):
        vga("build", tmp_path, "--out", tmp_path / "out")
    (tmp_path / "a.png").touch()
    with pytest.raises(InputError, match=r"No screen could be read\. a\.png: The image is empty"):
        vga("build", tmp_path, "--out", tmp_path / "out")


@pytest.mark.slow
def test_workers_give_the_same_bytes_and_a_killed_run_resumes(tmp_path, vga):
    dataset.draw_screens(tmp_path / "screens", 24)
    command = [Path(sys.executable).with_name("vga"), "data", "build", tmp_path / "screens", "--workers", "2"]
    with psutil.Popen([*command, "--out", tmp_path / "killed"]) as run:
        while run.poll() is None and len(list(tmp_path.glob("killed/cache/*/*.json"))) < 2:
            time.sleep(0.05)
        workers = run.children()
        os.kill(run.pid, signal.SIGKILL)
    assert len(workers) >= 2
    alive = psutil.wait_procs(workers, timeout=5)[1]
    assert all(worker.status() == psutil.STATUS_ZOMBIE for worker in alive)
    kept = {path: path.stat().st_mtime_ns for path in tmp_path.glob("killed/cache/*/*.json")}

    subprocess.run([*command, "--out", tmp_path / "killed"], check=True)
    vga("build", tmp_path / "screens", "--out", tmp_path / "alone")

    assert contents(tmp_path / "killed") == contents(tmp_path / "alone")
    assert kept == {path: path.stat().st_mtime_ns for path in kept}
