import json
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from loadtest.benchmarks.store import synthetic_checkpoint
from model_store.gate import GateRefusal
from model_store.records import FileEntry, version_of
from model_store.store import RaceLost, Store
from tests.model_store.support import SHARD, Command, blob_key, contents, evaluation, raw
from vga_common.errors import InputError


def test_a_pull_gives_back_what_was_added(store, checkpoint, tmp_path):
    manifest = store.add(checkpoint, "vga")
    store.pull(manifest.reference, tmp_path / "new" / "out")
    assert contents(tmp_path / "new" / "out") == contents(checkpoint)
    assert [path.name for path in (tmp_path / "new").iterdir()] == ["out"]
    assert (manifest.family, store.names()) == ("llava-next", ["vga"])


def test_the_version_is_the_documented_hash_of_the_files(store, checkpoint):
    digest = subprocess.check_output(
        "LC_ALL=C; sha256sum * | sha256sum", shell=True, cwd=checkpoint, text=True
    )
    assert store.add(checkpoint, "vga").version == digest[:12]


def test_adding_again_changes_nothing(store, checkpoint):
    first = store.add(checkpoint, "vga")
    assert store.add(checkpoint, "vga", parent="someone/else") == first
    assert store.versions("vga") == [first]


def test_versions_share_their_common_files(store, add_versions):
    versions = add_versions(2)
    assert [manifest.version for manifest in store.versions("vga")] == versions
    assert len(raw(store).list("vga/blobs").collect()) == 5 + 2 + 2  # the configs once, and two shards each


def test_a_parent_is_pinned_to_its_version(store, add_versions, tmp_path):
    [first] = add_versions(1)
    store.promote("vga", first, force=True)
    child = store.add(synthetic_checkpoint(tmp_path / "child", seed=9), "vga", parent="vga@production")
    assert child.lineage.parent == f"vga@{first}"


def test_a_folder_that_changes_during_add_is_refused(store, checkpoint, monkeypatch):
    put_blob = store._backend.put_blob

    def put_then_write(*arguments):
        (checkpoint / "notes.txt").touch()
        return put_blob(*arguments)

    monkeypatch.setattr(store._backend, "put_blob", put_then_write)
    with pytest.raises(InputError, match="changed while"):
        store.add(checkpoint, "vga")
    assert store.names() == []


def test_rollbacks_undo_promotions_one_by_one(store, add_versions):
    a, b, c, d = add_versions(4)
    for version in (a, b, c):
        store.promote("vga", version, force=True)
    assert store.rollback("vga").version == b
    store.promote("vga", d, force=True)
    assert [store.rollback("vga").version for _ in range(2)] == [b, a]
    with pytest.raises(InputError, match="no earlier version"):
        store.rollback("vga")
    assert [entry.version for entry in store.history("vga")] == [a, b, c, b, d, b, a]
    assert store.aliases("vga") == {"production": a}


def test_the_gate_guards_promotion_and_force_is_recorded(store, add_versions):
    good, bad = add_versions(2)
    store.record("vga", good, evaluation(0.8))
    store.record("vga", bad, evaluation(0.7))
    assert not store.promote("vga", good).forced
    assert store.promote("vga", good) is None
    with pytest.raises(GateRefusal):
        store.promote("vga", bad)
    store.promote("vga", bad, alias="staging")
    assert store.aliases("vga") == {"production": good, "staging": bad}
    store.promote("vga", "staging", force=True)
    last = store.history("vga")[-1]
    assert (last.version, last.previous, last.forced) == (bad, good, True)
    assert "worse" in last.overrode


def test_even_force_cannot_point_an_alias_at_missing_files(store, checkpoint):
    manifest = store.add(checkpoint, "vga")
    raw(store).delete(blob_key(manifest, SHARD))
    with pytest.raises(InputError, match=f"{SHARD} is missing"):
        store.promote("vga", manifest.version, force=True)
    with pytest.raises(InputError, match="no version"):
        store.promote("vga", "0" * 12, force=True)
    assert store.aliases("vga") == {}


def test_exactly_one_of_eight_racing_promotions_wins_each_step(store, add_versions, monkeypatch):
    waiting, winners = add_versions(8), []
    create = store._backend.create

    def create_together(key, data):
        together.wait(60)  # by now, every racer has read the same state of the alias
        return create(key, data)

    monkeypatch.setattr(store._backend, "create", create_together)
    while waiting:
        together = threading.Barrier(len(waiting))
        with ThreadPoolExecutor(8) as pool:
            races = [pool.submit(store.promote, "vga", version, force=True) for version in waiting]
        [winner] = [race.result().version for race in races if not isinstance(race.exception(), RaceLost)]
        winners.append(winner)
        waiting.remove(winner)
    assert [entry.version for entry in store.history("vga")] == winners


def test_eight_racing_processes_lose_no_history(store, add_versions):
    waiting = versions = add_versions(8)
    while waiting:
        commands = [Command(store, "promote", "vga", version, "--force") for version in waiting]
        errors = [command.error() for command in [command.start() for command in commands]]
        assert all("moved vga@production first" in error for error in errors if error)
        waiting = [version for version, error in zip(waiting, errors, strict=True) if error]
    history = store.history("vga")
    assert sorted(entry.version for entry in history) == sorted(versions)
    assert [entry.step for entry in history] == list(range(1, 9))
    assert [entry.previous for entry in history] == [None, *(entry.version for entry in history[:-1])]


def test_racing_evaluations_are_all_kept(store, add_versions):
    [version] = add_versions(1)
    rows = [evaluation(score) for score in range(8)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda row: store.record("vga", version, row), rows))
    assert sorted(store.evaluations("vga", version), key=lambda row: row.score) == rows


@pytest.mark.parametrize(
    "name", ["..", "../out", "/out", "a/b", "a\\b", ".hidden", "", "a\n", "a@b", "x" * 101]
)
def test_names_cannot_leave_the_store(store, checkpoint, tmp_path, name):
    version = store.add(checkpoint, "vga").version
    before = sorted(tmp_path.rglob("*")), raw(store).list().collect()
    for action in (
        lambda: store.add(checkpoint, name),
        lambda: store.promote("vga", version, alias=name, force=True),
        lambda: store.promote("vga", name, force=True),
        lambda: store.rollback(name),
        lambda: store.record(name, version, evaluation()),
        lambda: store.pull(f"{name}@{version}", tmp_path / "pulled"),
    ):
        with pytest.raises(InputError, match="not a valid"):
            action()
    assert (sorted(tmp_path.rglob("*")), raw(store).list().collect()) == before


@pytest.mark.parametrize(
    "path", ["../out", "../../out", "{tmp}/out", "a/../../out", "..", "..\\out", "", "C:out"]
)
def test_manifest_paths_cannot_leave_the_target(store, checkpoint, tmp_path, path):
    manifest = store.add(checkpoint, "vga")
    file = FileEntry.model_construct(**dict(manifest.files[0]) | {"path": path.format(tmp=tmp_path)})
    version = version_of([file])
    document = manifest.model_dump(mode="json") | {"format": 1, "version": version, "files": [dict(file)]}
    raw(store).put(f"vga/versions/{version}.json", json.dumps(document).encode())
    before = sorted(tmp_path.rglob("*"))
    with pytest.raises(InputError, match="not a plain file name"):
        store.pull(f"vga@{version}", tmp_path / "pulled")
    assert sorted(tmp_path.rglob("*")) == before


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format": 1', '"format": 2, "novelty": true', "store format 2, and this vga reads format 1"),
        ('"config.json"', '"bonfig.json"', "do not hash to version"),
        ('"name": "vga"', '"name": "other"', "it describes other@"),
        ("{", "[", "not valid JSON"),
    ],
)
def test_a_newer_or_altered_manifest_is_refused(store, checkpoint, old, new, message):
    manifest = store.add(checkpoint, "vga")
    key = f"vga/versions/{manifest.version}.json"
    raw(store).put(key, bytes(raw(store).get(key).bytes()).replace(old.encode(), new.encode()))
    with pytest.raises(InputError, match=f"{key}.*{message}"):
        store.verify(manifest.reference)


def test_unknown_references_say_what_exists(store, add_versions):
    [version] = add_versions(1)
    store.promote("vga", version, alias="staging", force=True)
    with pytest.raises(InputError, match=r"no model 'vgb'.*holds: vga"):
        store.manifest("vgb@production")
    with pytest.raises(InputError, match="Its aliases: staging"):
        store.manifest("vga@production")
    with pytest.raises(InputError, match="reads as a version"):
        store.promote("vga", version, alias="abcdef123456")


def test_where_the_store_is(tmp_path, monkeypatch):
    assert Store().url == str(tmp_path / "data" / "vga" / "store")
    monkeypatch.setenv("VGA_STORE", str(tmp_path / "other"))
    assert (Store().url, Store().names()) == (str(tmp_path / "other"), [])
    with pytest.raises(InputError, match="not gs://"):
        Store("gs://bucket")
