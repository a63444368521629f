import json
import shutil

import pytest

from model_store.gate import GateRefusal, check_promotion
from model_store.report import Details
from model_store.store import Store
from tests.model_store.support import evaluation, own, taps
from tests.support.released import RELEASED

CURRENT = [evaluation(0.8)]


@pytest.mark.parametrize(
    "rows",
    [
        [evaluation(0.8)],
        [evaluation(0.9, "anyres", False)],
        [evaluation(0.1), evaluation(0.9)],
        [evaluation(0.9), evaluation(0.1, digest="d2")],
        [evaluation(0.9, "anyres", False), evaluation(0.1, "336", False)],
        [evaluation(0.7, "anyres", False, seconds=4), evaluation(0.85, "336", True)],
    ],
)
def test_a_version_that_is_no_worse_on_its_default_path_passes(rows):
    assert check_promotion("m", "new", rows, "old", CURRENT) is None


@pytest.mark.parametrize(
    ("rows", "reason"),
    [
        ([], "no evaluation. Record"),
        ([evaluation(0.9, "336", True)], "serve by default"),
        ([evaluation(0.9, digest="d2")], "same data"),
        ([evaluation(0.9, metric="exact")], "same data"),
        ([evaluation(0.9, task="check")], "same data"),
        ([evaluation(0.79)], "0.79 against 0.8"),
        ([evaluation(0.9), evaluation(0.79)], "worse"),
        ([evaluation(0.9, own=own(0.4))], "own text's answer f1 on dev is 0.4 against 0.5"),
        ([evaluation(0.9, own=None)], "new was recorded without .* --model m@new --record"),
        # Its best path is too slow to be the default.
        ([evaluation(0.7, "anyres", False), evaluation(0.9, "anyres", True, seconds=4)], "worse"),
        # Its `auto` row was measured on the fast path, which has since lost its place.
        (
            [
                evaluation(0.7, "anyres", False, seconds=4),
                evaluation(0.9, "336", True),
                evaluation(0.9),
                evaluation(0.6, "336", True),
            ],
            "0.7 against 0.8",
        ),
    ],
)
def test_the_rest_are_refused_with_the_rows(rows, reason):
    with pytest.raises(GateRefusal, match=reason) as refusal:
        check_promotion("m", "new", rows, "old", CURRENT)
    assert {version for version, _ in refusal.value.rows} == ({"old", "new"} if rows else {"old"})


@pytest.mark.parametrize(
    "other",
    [evaluation(task="locate"), evaluation(digest="d2"), evaluation(0.8, "336", True, digest="d2")],
)
def test_every_evaluation_of_the_current_version_is_needed(other):
    with pytest.raises(GateRefusal, match=f"lacks .* --model m@new .*{other.digest}.* task {other.task}"):
        check_promotion("m", "new", [evaluation(0.9)], "old", [*CURRENT, other])
    check_promotion("m", "new", [evaluation(0.9), other], "old", [*CURRENT, other])
    worse = other.model_copy(update={"own": own(0.4)})
    with pytest.raises(GateRefusal, match="worse"):
        check_promotion("m", "new", [evaluation(0.9), worse], "old", [*CURRENT, other])


@pytest.mark.parametrize("current", [None, "old"])
@pytest.mark.parametrize("said", [own(0, blind=0), own(0.5, blind=0.5), own(0.53, blind=0.5)])
def test_a_served_score_is_no_evidence_and_neither_is_luck(current, said):
    rows = [evaluation(1, own=said)]
    old = rows if current else []
    with pytest.raises(GateRefusal, match="nothing shows that new works"):
        check_promotion("m", "new", rows, current, old)
    check_promotion("m", "new", [*rows, evaluation(digest="d2")], current, old)


def test_a_version_that_picks_is_judged_by_its_picks():
    current = [taps(0.8, "anyres", False), taps(0.9, picks=True)]
    assert check_promotion("m", "new", [taps(0.1, "anyres", False), current[1]], "old", current) is None
    with pytest.raises(GateRefusal, match=r"0\.85 against 0\.9"):
        check_promotion("m", "new", [taps(0.85, "anyres", False), taps(0.2, picks=True)], "old", current)


def test_the_first_release_can_read_what_is_recorded_of_picks_and_points(tmp_path):
    store = Store(str(shutil.copytree(RELEASED / "store", tmp_path / "store")))
    version = store.aliases("vga")["production"]
    for row in (taps(0.8, "anyres", False), taps(0.9, picks=True, right=98)):
        store.record("vga", version, row)
    shown = Details.of(store, "vga").text()
    assert "locate: pick" in shown and "98.0% were right" in shown
    files = (tmp_path / f"store/vga/evals/{version}").glob("??????.json")
    assert len({tuple(json.loads(file.read_bytes())) for file in files}) == 1


def test_a_store_of_the_first_release_opens_and_says_what_to_record_again(tmp_path):
    store = Store(str(shutil.copytree(RELEASED / "store", tmp_path / "store")))
    old, new = (store.verify(manifest.reference).version for manifest in store.versions("vga"))
    assert store.aliases("vga") == {"production": old}
    assert "0.8 [0.75, 0.85]" in Details.of(store, "vga").text()
    with pytest.raises(GateRefusal, match=f"{new} was recorded without"):
        store.promote("vga", new, alias="staging")
    with pytest.raises(GateRefusal, match=f"--model vga@{new} --record.*'dev'.*--model vga@{old} --record"):
        store.promote("vga", new)
    store.record("vga", new, evaluation(0.9))
    with pytest.raises(GateRefusal, match=f"promoted: {old} was recorded without"):
        store.promote("vga", new)
    store.record("vga", old, evaluation(0.8))
    assert store.promote("vga", new).previous == old
    assert store.rollback("vga").version == old

    # A gateway of that release, as after a `helm rollback`, refuses an evaluation with a new field.
    first, second = (tmp_path / f"store/vga/evals/{new}/00000{step}.json" for step in (1, 2))
    assert json.loads(first.read_bytes()).keys() == json.loads(second.read_bytes()).keys()
