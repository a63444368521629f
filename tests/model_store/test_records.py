import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from model_store.names import check_path
from model_store.records import (
    FULL_PATH,
    PICK,
    Evaluation,
    decode,
    default_path,
    encode,
    fastest_accurate_path,
    trust_in_points,
)
from tests.model_store.support import evaluation, taps
from vga_common.errors import InputError

BASELINE = evaluation(0.8, "anyres", False, seconds=4)
FAST = evaluation(0.8, "336", True, seconds=1)


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([], None),
        ([FAST], None),
        ([evaluation(0.9), evaluation(0.9, "anyres", None)], None),
        ([BASELINE], ("anyres", False)),
        ([BASELINE, FAST], ("336", True)),
        ([BASELINE, FAST, evaluation(0.79, "336", False, seconds=0.5)], ("336", True)),
        ([BASELINE, FAST, evaluation(0.81, "336", False, seconds=0.5)], ("336", False)),
        ([BASELINE, evaluation(0.9, "336", True, seconds=4)], ("anyres", False)),
        ([BASELINE, evaluation(0.9, "336", True, digest="d2")], ("anyres", False)),
        ([BASELINE, evaluation(0.9, "336", True, metric="exact")], ("anyres", False)),
        ([BASELINE, evaluation(0.9, "336", True, task="locate")], ("anyres", False)),
        ([BASELINE, FAST, evaluation(0.7, "336", True)], ("anyres", False)),
        (
            [
                BASELINE,
                FAST,
                evaluation(0.6, "anyres", False, digest="d2"),
                evaluation(0.5, "336", True, digest="d2"),
            ],
            ("anyres", False),
        ),
    ],
)
def test_fastest_accurate_path(rows, expected):
    assert fastest_accurate_path(rows, "answer") == expected


POINTING = taps(0.8, *FULL_PATH, seconds=4)


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([POINTING, taps(0.81, picks=True)], PICK),
        ([POINTING, taps(0.8, picks=True)], FULL_PATH),
        ([taps(0.9, picks=True)], FULL_PATH),
        ([POINTING, taps(0.9)], FULL_PATH),
        ([POINTING, taps(0.9, picks=True), taps(0.7, picks=True)], FULL_PATH),
        ([POINTING, taps(0.9, "336", False), taps(0.85, picks=True)], ("336", False)),
        (
            [
                POINTING,
                taps(0.9, picks=True),
                taps(0.6, *FULL_PATH, digest="d2"),
                taps(0.5, picks=True, digest="d2"),
            ],
            FULL_PATH,
        ),
    ],
)
def test_picking_is_served_only_where_it_measured_better(rows, expected):
    assert default_path(rows, "locate") == expected
    assert default_path(rows, "answer") == FULL_PATH


@pytest.mark.parametrize(
    ("tallies", "expected"),
    [
        ([{"right": 97}], 0.97),
        ([{"right": 96}], None),
        ([{"right": 99, "points": 99}], None),
        ([{"right": 100, "screens": 19}], None),
        ([{"right": 100, "absent": 19}], None),
        ([{"right": 100}, {"right": 90}], None),
        ([{"right": 60, "points": 60}, {"right": 60, "points": 60, "digest": "d2"}], None),
        ([{"right": 100}, {"right": 10, "points": 20, "digest": "d2"}], None),
        ([{"right": 100}, {"right": 96, "absent": 0, "digest": "d2"}], 0.98),
    ],
)
def test_unconfirmed_points_are_trusted_on_enough_evidence_and_only_on_their_path(tallies, expected):
    rows = [taps(0.8, *FULL_PATH, **tally) for tally in tallies]
    assert trust_in_points(rows, FULL_PATH) == expected
    assert trust_in_points(rows, ("336", False)) is trust_in_points(rows, PICK) is None


def test_a_score_that_cannot_be_compared_is_refused():
    with pytest.raises(ValidationError):
        evaluation(float("nan"))


def test_a_record_survives_an_editor():
    assert decode(
        Evaluation, b"\xef\xbb\xbf" + encode(FAST).replace(b"\n", b"\r\n"), "it"
    ) == FAST.model_copy(update={"own": None})


@settings(derandomize=True, deadline=None)
@given(st.integers(0, len(encode(FAST))), st.binary(max_size=4))
def test_a_garbled_record_reads_or_is_refused_by_name(at, noise):
    data = encode(FAST)
    try:
        assert isinstance(decode(Evaluation, data[:at] + noise + data[at + 1 :], "the key"), Evaluation)
    except InputError as error:
        assert str(error).startswith("the key")


@settings(derandomize=True, deadline=None)
@given(st.text("./\\a \0~", max_size=6))
def test_an_accepted_path_is_a_child_of_its_folder(tmp_path_factory, path):
    folder = tmp_path_factory.getbasetemp()
    try:
        check_path(path)
    except InputError:
        return
    assert (folder / path).resolve().parent == folder
