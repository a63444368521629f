"""From `vga eval --record` to `vga models promote`."""

import json
import shutil

import pytest
from safetensors.numpy import load_file, save_file

from app.embedded import EMBEDDED_MODEL
from app.server import running
from app.settings import Settings
from loadtest.benchmarks.store import synthetic_checkpoint
from model_store import resolve
from model_store.gate import GateRefusal
from model_store.store import Store
from tests.training.evaluation.scripted import SCREEN, scripted, write_dataset
from tests.training.fac.support import vga

TAPS = [json.loads(line) for line in SCREEN.with_name("grounding.jsonl").read_text().splitlines()][::2]
ANSWERS = [
    {"question": "What is the total?", "answers": ["$24.50"]},
    {"question": "What does the large button at the bottom say?", "answers": ["Place order"]},
]
STATEMENTS = [{"statement": f"The total is ${n}4.50.", "true": n == 2} for n in (2, 3)]
ONE_PATH = "--resolution=anyres", "--no-screen-text"


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("VGA_STORE", str(tmp_path / "store"))
    monkeypatch.setattr(resolve, "user_folder", lambda *_: tmp_path / "pulled")
    return Store()


def test_a_model_with_all_weights_zeroed_is_never_promoted(store, tiny, tmp_path):
    weights = shutil.copytree(tiny, tmp_path / "zeroed") / "model.safetensors"
    save_file({name: 0 * tensor for name, tensor in load_file(weights).items()}, weights, {"format": "pt"})
    zeroed = store.add(weights.parent, "m")
    with running(Settings(model=zeroed.reference, port=0)) as url:
        for rows in (TAPS, ANSWERS, STATEMENTS):
            vga("eval", write_dataset(tmp_path, rows), "--url", url, "--record", *ONE_PATH)
            with pytest.raises(GateRefusal, match="nothing shows"):
                vga("models", "promote", "m", zeroed.version)
    taps, *_ = recorded = store.evaluations("m", zeroed.version)
    assert (taps.score, [row.own.score for row in recorded]) == (100, [0, 0, 0])

    # It ties with a current version on all that the screen's reading answers, and is refused still.
    current = store.add(tiny, "m").version
    store.promote("m", current, force=True)
    for row in recorded:
        store.record("m", current, row)
    with pytest.raises(GateRefusal, match="nothing shows"):
        vga("models", "promote", "m", zeroed.version)


COLORS = [
    {"question": f"Colour {n}?", "answers": [c]} for n, c in enumerate(["red"] * 6 + ["blue", "tan"] * 2)
]
CLAIMS = [{"statement": f"Claim {n}.", "true": n < 4} for n in range(10)]
BOXES = [{"question": f"Tap {n}.", "boxes": [[108 * n, 0, 108 * n + 108, 200]]} for n in range(10)]


@pytest.mark.parametrize(
    ("rows", "say", "passes"),
    [
        (COLORS, lambda n: COLORS[n]["answers"][0], True),
        (COLORS, lambda n: "red", False),
        (COLORS, lambda n: "red blue tan", False),
        ([COLORS[0] | {"answers": ["<no answer>"]}], lambda n: "No answer.", False),
        (CLAIMS, lambda n: "Yes" if n < 4 else "No.", True),
        (CLAIMS, lambda n: "No", False),
        (CLAIMS, lambda n: "Yes" if n in (0, 1, 2, 7, 8) else "No", False),
        (BOXES, lambda n: f"Tap <0.{n}5, 0.05>.", True),
        (BOXES, lambda n: "Tap <0.05, 0.05>.", False),
    ],
)
def test_a_first_promotion_rests_on_the_models_own_text(store, tmp_path, rows, say, passes):
    def script(fields):
        if "messages" in fields:
            image, text = fields["messages"][0]["content"]
            assert image["image_url"]["detail"] == "high"
            return say(int(text["text"].partition("\n")[0][-2]))
        n = int(fields["question"][-2])
        return {
            "short_answer": COLORS[n]["answers"][0],
            "verdict": n < 4,
            "target": {"tap": [108 * n + 5, 5]},
        }

    with scripted(script) as server:
        server.version = store.add(synthetic_checkpoint(tmp_path / "checkpoint"), "m").version
        vga("eval", write_dataset(tmp_path, rows), "--url", server.url, "--record", *ONE_PATH)
    if passes:
        assert "is now" in vga("models", "promote", "m", server.version)
    else:
        with pytest.raises(GateRefusal, match="nothing shows"):
            vga("models", "promote", "m", server.version)


def test_a_judge_that_gives_marks_for_nothing_is_no_evidence(store, tmp_path):
    dataset = write_dataset(tmp_path, [{"question": "How do I pay?", "reference": "Tap Place order."}])
    with scripted(lambda f: "" if "messages" in f else {}) as server, scripted(lambda _: "Score: 3") as judge:
        server.version = store.add(synthetic_checkpoint(tmp_path / "checkpoint"), "m").version
        vga("eval", dataset, "--url", server.url, "--record", "--judge-url", judge.url, *ONE_PATH)
    with pytest.raises(GateRefusal, match="nothing shows"):
        store.promote("m", server.version)


@pytest.mark.slow
def test_a_real_model_is_promoted_on_its_answers_and_not_on_taps_that_it_never_gave(store, tmp_path):
    version = store.add(resolve.resolve(EMBEDDED_MODEL).folder, "m").version
    with running(Settings(model=f"m@{version}", port=0)) as url:
        assert "took no part" in vga("eval", write_dataset(tmp_path, TAPS), "--url", url, "--record")
        with pytest.raises(GateRefusal, match="nothing shows"):
            store.promote("m", version)
        vga("eval", write_dataset(tmp_path, ANSWERS), "--url", url, "--record")
    reports = (json.loads(path.read_text()) for path in tmp_path.glob("vga-eval/set/[3a]*/results.json"))
    assert sorted(report["rows"][0]["reply"]["resolution"] for report in reports) == ["336", "336", "anyres"]
    assert store.promote("m", version).version == version
    shutil.rmtree(tmp_path)  # It holds three copies of the model.
