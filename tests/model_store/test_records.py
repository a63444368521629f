import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from model_store.names import check_path
from model_store.records import Evaluation, decode, encode, fastest_accurate_path
from tests.model_store.support import evaluation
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
