import json
import shutil

import pytest

from loadtest.benchmarks.store import synthetic_checkpoint
from model_store.formats.checkpoint import read_checkpoint
from model_store.formats.weights import INDEX_FILE
from model_store.resolve import add_model
from model_store.store import Store
from tests.model_store.support import SHARD, edit_json
from vga_common.errors import InputError


def only_pickles(folder):
    for path in folder.glob("model*"):
        path.unlink()
    (folder / "pytorch_model.bin").write_bytes(b"\x80\x04N.")


def index_of(**weight_map):
    return lambda folder: edit_json(folder / INDEX_FILE, weight_map=weight_map)


def config_with(**changes):
    return lambda folder: edit_json(folder / "config.json", **changes)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (shutil.rmtree, "no model folder"),
        (lambda f: (f / "config.json").unlink(), "no config.json"),
        (lambda f: (f / "config.json").write_text("{"), "config.json is not valid JSON"),
        (lambda f: (f / "tokenizer.json").write_text("[]"), "tokenizer.json must hold a JSON object"),
        (lambda f: (f / "tokenizer.json").unlink(), "no tokenizer.json"),
        (lambda f: (f / "tokenizer_config.json").unlink(), "no chat template"),
        (lambda f: (f / "preprocessor_config.json").unlink(), "no image processor"),
        (lambda f: (f / "adapter_config.json").touch(), "has no adapter_model.safetensors"),
        (lambda f: (f / "lineage.json").write_text('{"father": "x"}'), "lineage.json is not valid: father"),
        (config_with(architectures=["GPT2LMHeadModel"]), "GPT2LMHeadModel is not supported"),
        (config_with(vision_config={}), "lacks 'image_size'"),
        (config_with(text_config={"vocab_size": 99}), "vocab_size 99, but its weights have 8"),
        (config_with(text_config={"num_hidden_layers": 2}), "num_hidden_layers 2, but its weights have 0"),
        (only_pickles, "Pickles such as pytorch_model.bin"),
        (lambda f: (f / SHARD).write_bytes(b"\x80\x04N."), f"{SHARD} is not a whole safetensors"),
        (lambda f: (f / SHARD).write_bytes((f / SHARD).read_bytes()[:-1]), "not a whole safetensors"),
        (lambda f: (f / SHARD).unlink(), f"names '{SHARD}'"),
        (lambda f: (f / INDEX_FILE).unlink(), "shards of weights, but no"),
        (lambda f: (f / "model.safetensors").touch(), "both model.safetensors and shards"),
        (index_of(x=f"../checkpoint/{SHARD}"), "not a safetensors file in that folder"),
        (index_of(absent=SHARD), "lacks absent"),
        (index_of(**{"vision_tower.vision_model.1": SHARD}), "not a whole model"),
    ],
)
def test_what_cannot_load_is_refused_before_anything_is_written(checkpoint, tmp_path, spoil, message):
    spoil(checkpoint)
    with pytest.raises(InputError, match=message):
        add_model(Store(str(tmp_path / "store")), checkpoint, "vga")
    assert not (tmp_path / "store").exists()


def test_the_empty_tensors_of_an_ungathered_save_are_refused(tmp_path):
    with pytest.raises(InputError, match="empty tensor"):
        read_checkpoint(synthetic_checkpoint(tmp_path / "empty", size=0))


def test_clutter_links_and_a_byte_order_mark_give_the_same_version(checkpoint, tmp_path):
    store = Store(str(tmp_path / "store"))
    clean = store.add(checkpoint, "vga")
    for name in ("training_args.bin", "optimizer.pt", "modeling.py", ".DS_Store", "._config.json"):
        (checkpoint / name).write_bytes(b"x")
    (checkpoint / "checkpoint-500").mkdir()
    (checkpoint / "config.json").write_text((checkpoint / "config.json").read_text(), encoding="utf-8-sig")
    (checkpoint / SHARD).symlink_to((checkpoint / SHARD).rename(tmp_path / "elsewhere"))
    assert store.add(checkpoint, "vga") == clean


def test_lineage_comes_from_the_folder(checkpoint):
    lineage = {"parent": "llava-hf/base", "config": {"learning_rate": 2e-6}, "data_digest": "abc"}
    (checkpoint / "lineage.json").write_text(json.dumps(lineage))
    assert dict(read_checkpoint(checkpoint).lineage) == lineage


def test_an_adapter_beside_whole_weights_is_not_stored_as_those_weights(checkpoint, tmp_path):
    (checkpoint / "adapter_config.json").touch()
    with pytest.raises(InputError, match="is an adapter"):
        Store(str(tmp_path / "store")).add(checkpoint, "vga")
