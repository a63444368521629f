import json
import os
import shutil
import subprocess
import sys
import time

import pytest
import torch
from safetensors.torch import load_file, save_file

from loadtest.harness.servers import free_port
from model_store.store import Store
from tests.training.fac.support import CONFIGS, sample, vga
from training.fac.model.language_model import default_dtype, load_network
from vga_common.errors import InputError


def in_two_processes(module, *arguments):
    # accelerate's own way to start CPU processes needs MPI. With no GPU, this one joins them through gloo.
    launch = [
        "accelerate.commands.launch",
        "--multi_gpu",
        "--num_processes=2",
        f"--main_process_port={free_port()}",
    ]
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    command = [sys.executable, "-m", *launch, "-m", module, *arguments]
    subprocess.run(command, check=True, timeout=600, env=environment, cwd=CONFIGS.parents[1])


def changed(job, base):
    before = load_file(base / "model.safetensors")
    return {
        name for name, weight in job.weights().items() if not torch.equal(weight, before[name].to(weight))
    }


def test_the_connector_and_the_language_model_learn_and_the_tower_does_not(finished, tiny):
    # No sample has tiles, so the newline between their rows has nothing to learn.
    frozen = {name for name in finished.weights() if "vision_tower" in name or name == "image_newline"}
    assert changed(finished, tiny) == finished.weights().keys() - frozen
    assert finished.losses()[2] < finished.losses()[0] - 0.5


def test_the_store_gets_the_lineage_and_a_second_run_repeats_nothing(finished, tiny):
    losses = finished.losses()
    output = finished.train()
    (manifest,) = Store(str(finished.folder / "store")).versions("tuned")
    assert f"Stored {manifest.reference}" in output
    assert "ETA" not in output and finished.losses() == losses
    assert manifest.lineage.parent == str(tiny)
    assert [stage["name"] for stage in manifest.lineage.config["stages"]] == ["foundation", "advanced"]
    assert len(manifest.lineage.data_digest) == 64


def test_bfloat16_weights_move_at_the_papers_rate(job, tiny):
    job.set(dtype="bfloat16").staged(learning_rate=2e-6).train()
    name = "language_model.model.layers.0.mlp.up_proj.weight"
    before = load_file(tiny / "model.safetensors")[name].bfloat16()
    assert (job.weights()[name] != before)[before.abs() > 0.01].any()


@pytest.mark.parametrize(("base", "top_layers"), [("tiny", None), ("tiny_smol", None), ("tiny_smol", 1)])
def test_peft_loads_the_adapter_and_agrees_with_the_export(job, request, base, top_layers):
    from peft import PeftModel

    base = request.getfixturevalue(base)
    job.set(base=str(base), lora={"rank": 2, "alpha": 8, "top_layers": top_layers}).train()
    names = changed(job, base)
    assert (
        len(names) == 7 if top_layers else any("connector" in name or "projector" in name for name in names)
    )
    merged = PeftModel.from_pretrained(load_network(base, "float32"), job.folder / "run" / "adapter")
    exported = load_network(job.folder / "run" / "export", "float32")
    torch.testing.assert_close(exported.state_dict(), merged.merge_and_unload().state_dict())


@pytest.mark.parametrize(
    ("dtype", "stop"), [("float32", 4), ("float32", 2), pytest.param("bfloat16", 4, marks=pytest.mark.slow)]
)
def test_a_stopped_run_resumes_to_the_same_weights(job, dtype, stop):
    """It resumes inside the second stage, or between the two."""
    job.set(dtype=dtype, checkpoint_steps=3).staged(epochs=2).train("whole")
    job.stop_after(stop)
    assert f"Resuming after step {min(stop, 3)}" in job.train()
    assert job.losses() == job.losses("whole")
    torch.testing.assert_close(job.weights(), job.weights("whole"), rtol=0, atol=0)


def test_a_run_keeps_its_type_where_the_default_is_another(job, monkeypatch):
    """Earlier releases wrote float32 into the folder of a run that named no type, on a GPU too."""
    job.set(checkpoint_steps=1).stop_after(1)
    monkeypatch.setattr("training.fac.run.default_dtype", lambda: "bfloat16")
    with pytest.raises(InputError, match="differs in dtype"):
        job.set(dtype="bfloat16").train()
    assert "Resuming after step 1" in job.set(dtype=None).train()
    assert {weight.dtype for weight in job.weights().values()} == {torch.float32}


@pytest.mark.parametrize(
    ("gpu", "native", "dtype"), [(False, True, "float32"), (True, False, "float32"), (True, True, "bfloat16")]
)
def test_bfloat16_is_the_default_on_a_card_that_has_it(monkeypatch, gpu, native, dtype):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: gpu)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda including_emulation: native)
    assert default_dtype() == dtype


def test_nan_stops_the_run_and_stores_nothing(job, tiny):
    base = shutil.copytree(tiny, job.folder / "base")
    weights = load_file(tiny / "model.safetensors")
    weights["language_model.lm_head.weight"][0, 0] = float("nan")
    save_file(weights, base / "model.safetensors")
    with pytest.raises(InputError, match=r"Stopped at step 1 \(foundation\): the loss is nan"):
        job.set(base=str(base)).train()
    assert Store(str(job.folder / "store")).names() == []


def test_a_folder_that_holds_something_else_is_left_alone(job, finished):
    shutil.copytree(finished.folder / "run", job.folder / "run")
    job.staged(epochs=3).write("advanced.json", [sample("Other", "data")])
    with pytest.raises(InputError, match="differs in data_digest"):
        job.train()
    assert job.losses() == finished.losses()
    with pytest.raises(InputError, match="not a run's"):
        job.train(".")


def _kill_after(command, log, steps):
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        while not log.exists() or log.read_text().count("\n") < steps:
            assert process.poll() is None
            time.sleep(0.005)
        process.kill()


@pytest.mark.slow
def test_a_run_killed_with_sigkill_resumes_to_the_same_losses(job):
    job.set(checkpoint_steps=2).staged(epochs=12).train("whole")
    _kill_after([sys.executable, "-m", "app.cli", *job.arguments()], job.folder / "run" / "losses.jsonl", 16)
    output = job.train()
    assert "Resuming" in output and "ETA" in output
    assert job.losses() == pytest.approx(job.losses("whole"), rel=1e-5)


@pytest.mark.slow
def test_two_processes_with_fsdp_train_as_one_does(job):
    job.set(one_view_share=0.5, seed=1, recompute_above=600).staged(epochs=2, batch_size=3).train("one")
    in_two_processes("app.cli", *job.arguments())
    assert job.losses() == pytest.approx(job.losses("one"), rel=1e-4)
    torch.testing.assert_close(job.weights(), job.weights("one"), rtol=0, atol=2e-4)

    assert json.loads((job.folder / "run" / "run.json").read_text())["processes"] == 2
    (shard,) = job.folder.glob("run/checkpoints/*/1.pt")
    head = torch.load(shard)["weights"]["lm_head.weight"]
    assert (head.shape, head.to_local().shape) == ((320, 64), (160, 64))


@pytest.mark.slow
def test_two_processes_resume_to_the_same_weights(job):
    job.set(dtype="bfloat16", checkpoint_steps=3).staged(epochs=2)
    in_two_processes("tests.training.fac.two_processes", job.folder)
    for name in ("full", "lora"):
        assert len(job.losses(f"{name}-whole")) > 4
        assert job.losses(f"{name}-resumed") == job.losses(f"{name}-whole")
        torch.testing.assert_close(
            job.weights(f"{name}-resumed"), job.weights(f"{name}-whole"), rtol=0, atol=0
        )


@pytest.mark.slow
def test_the_smoke_config_trains_the_real_model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "Stored vga-smoke@" in vga("train", CONFIGS / "smoke.yaml", "--store", "store")
    first, second, *_ = (
        json.loads(line)["loss"] for line in (tmp_path / "runs/vga-smoke/losses.jsonl").open()
    )
    assert second < first < 5
    shutil.rmtree(tmp_path)  # two copies of the model
