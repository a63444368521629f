import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from loadtest.benchmarks.store import synthetic_checkpoint
from model_store.blobs import Damaged
from tests.model_store.support import SHARD, blob_key, contents, flip_byte, raw
from vga_common.errors import InputError


@pytest.mark.parametrize("path", [SHARD, "config.json"])
def test_one_flipped_byte_fails_verify_and_pull_until_it_is_added_again(store, checkpoint, tmp_path, path):
    manifest = store.add(checkpoint, "vga")
    flip_byte(store, blob_key(manifest, path))
    with pytest.raises(Damaged, match=f"{path} does not match"):
        store.verify(manifest.reference)
    with pytest.raises(Damaged, match=f"{path} does not match"):
        store.pull(manifest.reference, tmp_path / "parent" / "out")
    assert not list((tmp_path / "parent").iterdir())
    store.add(checkpoint, "vga")
    assert store.verify(manifest.reference) == manifest


def test_verify_names_every_damaged_file(store, checkpoint):
    manifest = store.add(checkpoint, "vga")
    raw(store).delete(blob_key(manifest, "config.json"))
    raw(store).put(blob_key(manifest, SHARD), b"short")
    with pytest.raises(Damaged, match=f"config.json is missing; {SHARD} has 5 bytes"):
        store.verify(manifest.reference)


def test_files_of_several_parts_and_of_none_arrive_whole(store, tmp_path):
    folder = synthetic_checkpoint(tmp_path / "large", size=35_000_000, shards=1)
    (folder / "empty.txt").touch()
    store.pull(store.add(folder, "vga").reference, tmp_path / "out")
    assert contents(tmp_path / "out") == contents(folder)


def test_pull_takes_an_empty_folder_or_its_own_copy_and_overwrites_nothing(store, checkpoint, tmp_path):
    reference, out = store.add(checkpoint, "vga").reference, tmp_path / "out"
    out.mkdir()
    store.pull(reference, out)
    store.pull(reference, out)
    (out / "mine.txt").write_text("keep")
    for target in (out, out / "mine.txt"):
        with pytest.raises(InputError, match="already exists"):
            store.pull(reference, target)
    assert contents(out) == contents(checkpoint) | {"mine.txt": b"keep"}


def test_pull_does_not_replace_the_working_directory(store, checkpoint, tmp_path, monkeypatch):
    (out := tmp_path / "out").mkdir()
    monkeypatch.chdir(out)
    with pytest.raises(InputError, match="Pull into a folder inside it"):
        store.pull(store.add(checkpoint, "vga").reference, out)


def test_racing_pulls_into_one_folder_all_succeed(store, checkpoint, tmp_path):
    reference = store.add(checkpoint, "vga").reference
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda _: store.pull(reference, tmp_path / "out"), range(6)))
    assert contents(tmp_path / "out") == contents(checkpoint)


def test_other_users_can_read_a_pulled_folder(store, checkpoint, tmp_path):
    umask = os.umask(0o022)
    try:
        store.pull(store.add(checkpoint, "vga").reference, tmp_path / "out")
    finally:
        os.umask(umask)
    assert [(tmp_path / path).stat().st_mode & 0o777 for path in ("out", f"out/{SHARD}")] == [0o755, 0o644]
