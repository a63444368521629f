"""From a screenshot to a promoted checkpoint that real vLLM serves."""

import json
import shutil

import httpx
import pytest

from app.server import running
from app.settings import Settings
from loadtest.harness.servers import vllm
from model_store import resolve
from model_store.store import Store
from tests.support.http import ask
from tests.training.fac.support import CONFIGS, sample, vga

QUESTION, ANSWER = "What is the total?", "$24.50"


@pytest.mark.vllm
def test_build_train_store_evaluate_promote_and_serve(job, tiny, monkeypatch):
    monkeypatch.setenv("VGA_STORE", str(job.folder / "store"))
    # Not XDG_CACHE_HOME, which also holds vLLM's build.
    monkeypatch.setattr(resolve, "user_folder", lambda *_: job.folder / "pulled")
    screens = job.folder / "screens"
    screens.mkdir()
    shutil.copy(CONFIGS / "smoke" / "order.png", screens)
    for name in ("foundation.json", "advanced.json"):  # A build replaces no hand-made file.
        (job.folder / name).unlink()
    vga("data", "build", screens, "--out", job.folder, "--per-screen=2", "--workers=1")
    assert len(json.loads((job.folder / "advanced.json").read_text())) > 1
    # A file's hash decides how it is shown, so these copies teach both one view and tiles.
    for n in range(4):
        (job.folder / f"{n}.png").write_bytes((job.folder / "order.png").read_bytes() + bytes(n))
    job.write(
        "stage_examples.json", [sample(QUESTION, ANSWER, image=f"{n}.png", task="answer") for n in range(4)]
    )
    job.write("asked.json", [{"image": "order.png", "question": QUESTION, "answers": [ANSWER]}])

    store = Store()
    base = store.add(tiny, "tuned")
    stage = {"learning_rate": 0.005, "batch_size": 16}
    stages = [
        {"name": "foundation", "data": ["foundation.json"], **stage},
        {"name": "advanced", "data": ["advanced.json"], **stage},
        # A model this small learns one answer by heart at most.
        {"name": "drill", "data": ["stage_examples.json"], "epochs": 50, **stage},
    ]
    job.set(base=base.reference, stages=stages, one_view_share=0.5).train()
    assert job.losses()[-1] < 0.05
    tuned = store.versions("tuned")[-1]
    assert tuned.lineage.parent == base.reference

    with (
        vllm(tuned.reference, "--dtype", "float32") as engine,
        running(Settings(model=tuned.reference, vllm_url=engine, port=0)) as url,
        httpx.Client(base_url=url, timeout=120) as client,
    ):
        vga("eval", job.folder / "asked.json", "--url", url, "--record", "--out", job.folder / "eval")
        recorded = {(e.resolution, e.screen_text): e for e in store.evaluations("tuned", tuned.version)}
        assert recorded["336", True].score == recorded["anyres", False].own.score == 100
        assert f"is now {tuned.version}" in vga("models", "promote", "tuned", tuned.version)
        image = (job.folder / "order.png").read_bytes()
        reply = ask(client, image, QUESTION, task="answer", resolution="336", screen_text=True).json()
    assert (reply["short_answer"], reply["model"]["version"]) == (ANSWER, store.manifest("tuned").version)
