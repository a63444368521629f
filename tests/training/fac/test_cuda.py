"""A whole run as a GPU makes it by default. `scripts/gpu-checks` runs it there; a CPU emulates bfloat16."""

import pytest
import torch

from model_store.store import Store
from tests.support.http import chat, gateway_client
from tests.support.images import text_part

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("lora", [None, {"rank": 2, "alpha": 8}])
def test_a_run_in_bfloat16_learns_resumes_and_is_served(job, monkeypatch, lora):
    device = "cuda" if torch.cuda.is_available() else "cpu"
    if device == "cpu":
        monkeypatch.setattr("training.fac.run.default_dtype", lambda: "bfloat16")
    job.set(dtype=None, lora=lora, checkpoint_steps=4, recompute_above=600).staged(epochs=3)
    assert f"Training in bfloat16 on {device}" in job.train("whole")
    job.stop_after(5)
    assert "Resuming after step 4" in job.train()
    assert job.losses()[2] < job.losses()[0] - 0.1
    # A GPU's kernels are not deterministic.
    assert job.losses() == pytest.approx(job.losses("whole"), rel=0.02)

    store = Store(str(job.folder / "store"))
    assert store.versions("tuned")[-1].lineage.config["dtype"] == "bfloat16"
    with gateway_client(model=str(job.folder / "run" / "export")) as client:
        assert chat(client, text_part("Say hello.")).json()["usage"]["completion_tokens"] > 0
