"""kill -9, a full disk and a power cut."""

import errno
import os
import random
import signal
from pathlib import Path

import pytest

from loadtest.benchmarks.store import synthetic_checkpoint
from model_store.disk import scratch
from model_store.store import Store
from tests.model_store.support import Command, contents, raw

KILLS = 50


@pytest.fixture
def large(tmp_path):
    """Large enough for S3 to take it in parts."""
    return synthetic_checkpoint(tmp_path / "large", size=9_000_000, shards=1)


def killed_runs(store, arguments):
    """Runs `arguments(n)` until 50 runs have died at a random moment, yielding n after each run."""
    rng, ends, span = random.Random(0), [], 0.2
    # Some must finish too, which shows that the kills reach the very end on this machine.
    while ends.count(-signal.SIGKILL) < KILLS or ends.count(0) < 3:
        command = Command(store, *arguments(len(ends))).start()
        command.process.join(rng.uniform(0, span))
        command.process.kill()
        command.process.join()
        assert command.process.exitcode in (0, -signal.SIGKILL)
        span *= 1.07 if command.process.exitcode else 0.7
        assert span < 120
        yield len(ends)
        ends.append(command.process.exitcode)


@pytest.mark.slow
def test_a_killed_add_leaves_a_whole_version_or_none(store, large):
    outcomes = {}
    for n in killed_runs(store, lambda n: ["add", large, "--name", f"m{n}"]):
        outcomes[f"m{n}"] = whole = f"m{n}" in store.names()
        if whole:
            store.verify(store.versions(f"m{n}")[0].reference)
    assert set(outcomes.values()) == {True, False}
    for name in [name for name, whole in outcomes.items() if not whole][-5:]:
        store.verify(store.add(large, name).reference)
    assert not [item for item in raw(store).list().collect() if "partial" in item["path"]]


@pytest.mark.slow
def test_a_killed_promote_moves_the_alias_or_leaves_it(store, add_versions):
    versions = add_versions(2)
    history = [store.promote("vga", versions[0], force=True)]
    for _ in killed_runs(store, lambda _: ["promote", "vga", versions[len(history) % 2], "--force"]):
        now = store.history("vga")
        # S3 may finish a write after its sender has died, so an entry can also arrive a little late.
        assert now[: len(history)] == history
        assert [entry.version for entry in now] == [versions[n % 2] for n in range(len(now))]
        assert store.verify("vga@production").version in versions
        history[:] = now
    assert len(history) > 1


@pytest.mark.slow
def test_a_killed_pull_leaves_nothing_that_looks_whole(store, large, tmp_path):
    reference, expected = store.add(large, "vga").reference, contents(large)
    parent, interrupted = tmp_path / "pulls", 0
    for n in killed_runs(store, lambda n: ["pull", reference, "--to", parent / str(n)]):
        target = parent / str(n)
        assert not target.exists() or contents(target) == expected
        for partial in parent.glob(".*/files"):
            interrupted += 1
            found = contents(partial)
            if "config.json" in found:  # written last, and possibly cut short
                assert found | {"config.json": expected["config.json"]} == expected
    assert interrupted
    store.pull(reference, parent / "last")
    assert not list(parent.glob(".*"))


def test_a_write_that_the_kernel_refuses_gives_a_clear_error(store, large, tmp_path):
    reference = store.add(large, "vga").reference
    command = Command(store, "pull", reference, "--to", tmp_path / "parent" / "out", file_size_limit=2**20)
    assert (
        command.start().error().startswith(f"vga: The disk is full or over a limit at {tmp_path / 'parent'}")
    )
    assert not list((tmp_path / "parent").iterdir())


def test_a_full_disk_leaves_the_store_as_it_was(checkpoint, large, tmp_path, monkeypatch):
    store = Store(str(tmp_path / "store"))
    version = store.add(checkpoint, "vga").version
    before = sorted(tmp_path.rglob("*"))

    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", full)
    for action in (lambda: store.add(large, "vga"), lambda: store.promote("vga", version, force=True)):
        with pytest.raises(OSError, match=r"disk is full.*store \(No space left"):
            action()
    assert sorted(tmp_path.rglob("*")) == before


def test_everything_is_synced_before_it_is_named_and_its_folder_after(checkpoint, tmp_path, monkeypatch):
    synced, unsynced_folders, named = set(), set(), []
    fsync = os.fsync

    def watched_fsync(descriptor):
        fsync(descriptor)
        synced.add(inode := os.fstat(descriptor).st_ino)
        unsynced_folders.discard(inode)

    def watched(give_name):
        def call(source, target):
            assert {path.stat().st_ino for path in [Path(source), *Path(source).glob("*")]} <= synced
            if Path(target).suffix == ".json":
                assert not unsynced_folders, "a record was written before what it points to was durable"
            unsynced_folders.add(Path(target).parent.stat().st_ino)
            give_name(source, target)
            named.append(target)

        return call

    monkeypatch.setattr(os, "fsync", watched_fsync)
    monkeypatch.setattr("model_store.streams.WORKERS", 1)
    for name in ("link", "rename", "replace"):
        monkeypatch.setattr(os, name, watched(getattr(os, name)))
    store = Store(str(tmp_path / "store"))
    manifest = store.add(checkpoint, "vga")
    store.promote("vga", manifest.version, force=True)
    store.pull("vga@production", tmp_path / "out")
    assert len(named) == len(manifest.files) + 3
    assert not unsynced_folders


def test_a_sweep_spares_a_folder_in_use(tmp_path):
    with scratch(tmp_path) as first:
        (abandoned := first.with_name(f"{first.name}-abandoned")).mkdir()
        with scratch(tmp_path):
            assert (first.exists(), abandoned.exists()) == (True, False)
    assert not list(tmp_path.iterdir())
