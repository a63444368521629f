import os
import re
import subprocess
import sys
from pathlib import Path

import yaml

from app.embedded import resolve_served
from loadtest.harness.servers import free_port
from vga_common.pins import ENCODER, PINS, SMOLVLM, pinned_file

ROOT = Path(__file__).parents[2]


def test_every_model_that_a_config_names_is_pinned_to_a_commit():
    configs = [yaml.safe_load(path.read_text()) for path in (ROOT / "training" / "configs").rglob("*.yaml")]
    chart = yaml.safe_load((ROOT / "helm" / "values.yaml").read_text())
    assert {chart["model"]["name"], *(config["base"] for config in configs)} <= PINS.keys()
    assert all(re.fullmatch("[0-9a-f]{40}", commit) for commit in PINS.values())


def test_the_embedded_model_keeps_its_released_version():
    assert resolve_served(None, weights=False).version == "408db7883f00"


def test_a_cached_pin_is_used_with_no_network_after_main_has_moved_on(tmp_path):
    snapshots = {
        SMOLVLM: resolve_served(SMOLVLM, weights=False).folder,
        ENCODER: Path(pinned_file(ENCODER, "model.safetensors")).parent,
    }
    pinned_file(ENCODER, "sentencepiece.bpe.model")
    for snapshot in snapshots.values():
        repo = tmp_path / snapshot.parents[1].name
        (repo / "snapshots").mkdir(parents=True)
        (repo / "snapshots" / snapshot.name).symlink_to(snapshot)
        (repo / "refs").mkdir()
        (repo / "refs" / "main").write_text("f" * 40)
    program = (
        "from app.embedded import resolve_served; print(resolve_served(None, weights=False).version)\n"
        "from screens.language.encoder import Encoder; Encoder().encode(['menu'], 8)"
    )
    env = os.environ | {"HF_HUB_CACHE": str(tmp_path), "HF_ENDPOINT": f"http://127.0.0.1:{free_port()}"}
    done = subprocess.run([sys.executable, "-c", program], cwd=ROOT, env=env, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("408db7883f00\n", "")
