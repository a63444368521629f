import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from model_store.formats.adapter import merge
from model_store.resolve import add_model, resolve
from model_store.store import Store
from tests.model_store.support import contents, edit_json
from vga_common.errors import InputError

MODULE = "base_model.model.model.language_model.layers.1.mlp.up_proj"
TENSOR = "language_model.model.layers.1.mlp.up_proj.weight"
WEIGHTS = "adapter_model.safetensors"


@pytest.fixture
def adapter(tiny, tmp_path):
    folder = tmp_path / "adapter"
    folder.mkdir()
    config = {"peft_type": "LORA", "base_model_name_or_path": str(tiny), "r": 4, "lora_alpha": 8}
    factors = {"A": np.full((4, 64), 0.5, np.float16), "B": np.full((64, 4), 0.25, np.float16)}
    save_file({f"{MODULE}.lora_{side}.weight": value for side, value in factors.items()}, folder / WEIGHTS)
    (folder / "adapter_config.json").write_text(json.dumps(config))
    return folder


@pytest.mark.parametrize(("options", "added"), [({}, 1), ({"use_rslora": True}, 2)])
def test_a_merge_changes_only_the_adapted_tensor(tiny, adapter, tmp_path, options, added):
    edit_json(adapter / "adapter_config.json", **options)
    merge(tiny, adapter, tmp_path / "out")
    before, after = (load_file(folder / "model.safetensors") for folder in (tiny, tmp_path / "out"))
    assert np.allclose(after.pop(TENSOR), before.pop(TENSOR) + added)
    assert after.keys() == before.keys()
    assert all(np.array_equal(after[name], before[name]) for name in before)


def test_an_adapter_is_merged_once_and_without_torch(tiny, adapter):
    light = resolve(str(adapter), weights=False)
    assert light.folder == tiny
    code = "import sys, model_store.resolve as r; r.resolve(sys.argv[1]); print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code, adapter]).strip() == b"False"
    whole = resolve(str(adapter))
    written = (whole.folder / "model.safetensors").stat().st_mtime_ns
    assert (whole.version, whole.source) == (light.version, light.source)
    assert (resolve(str(adapter)).folder / "model.safetensors").stat().st_mtime_ns == written

    edit_json(adapter / "adapter_config.json", lora_alpha=16)
    assert contents(resolve(str(adapter)).folder) != contents(whole.folder)


@pytest.mark.parametrize("name", ["model.safetensors", "config.json", "tokenizer.json"])
@pytest.mark.parametrize("damage", [Path.unlink, lambda path: os.truncate(path, 100)], ids=["lost", "cut"])
def test_a_damaged_merge_is_rebuilt(adapter, name, damage):
    merged = resolve(str(adapter)).folder
    whole = contents(merged)
    damage(merged / name)
    assert contents(resolve(str(adapter)).folder) == whole
    assert list(merged.parent.iterdir()) == [merged]


def test_the_store_keeps_an_adapter_merged_and_names_its_base(tiny, adapter, tmp_path):
    store = Store(str(tmp_path / "store"))
    parent = store.add(tiny, "base")
    edit_json(adapter / "adapter_config.json", base_model_name_or_path=parent.reference)
    manifest = add_model(store, adapter, "tuned")
    assert manifest.lineage.parent == parent.reference
    assert {file.path for file in set(manifest.files) - set(parent.files)} == {"model.safetensors"}


def _change(folder, **tensors):
    save_file(
        load_file(folder / WEIGHTS) | {f"{MODULE}.{k}.weight": v for k, v in tensors.items()},
        folder / WEIGHTS,
    )


def _set(**changes):
    return lambda folder: edit_json(folder / "adapter_config.json", **changes)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (_set(peft_type="IA3"), "not plain LoRA"),
        (_set(alpha_pattern={"up_proj": 2}), "alpha_pattern"),
        (_set(init_lora_weights="pissa"), "init_lora_weights"),
        (_set(r=8), "does not fit"),
        (_set(r=0), "not valid: r"),
        (_set(base_model_name_or_path=None), "no base_model_name_or_path"),
        (lambda folder: _set(base_model_name_or_path=str(folder))(folder), "its own base"),
        (lambda folder: _change(folder, lora_magnitude_vector=np.ones(64)), "lora_magnitude_vector"),
        (lambda folder: _change(folder, lora_A=np.ones((4, 32), np.float32)), "does not fit"),
        (lambda folder: _change(folder, lora_A=np.full((4, 64), np.inf, np.float32)), "not finite"),
        (lambda folder: save_file({}, folder / WEIGHTS), "no tensors"),
        (lambda folder: (folder / WEIGHTS).write_bytes(b"version https://git-lfs"), "Git LFS"),
    ],
)
def test_an_adapter_that_cannot_be_merged_exactly_is_refused(adapter, tmp_path, damage, message):
    damage(adapter)
    with pytest.raises(InputError, match=message):
        resolve(str(adapter))
    assert not list(tmp_path.glob("cache/vga/merged/*"))
