import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from training.evaluation.metrics import answer_f1, calibration, estimate, same_data


@pytest.mark.parametrize(
    ("prediction", "answers", "f1"),
    [
        ("The  TOTAL: $24.50.", ["total 2450"], 1),
        ("red red car", ["blue", "red bus"], 0.4),
        ("9am-9pm", ["9am 9pm"], 0),
        ("“on”", ["on"], 0),
        ("", ["the"], 0),
        (None, ["Learn", "<no answer>"], 1),
        (None, ["no answer"], 0),
        ("no answer", ["<no answer>"], 0),
        ("<no answer>", ["<no answer>"], 0),
    ],
)
def test_f1(prediction, answers, f1):
    assert answer_f1(prediction, answers) == pytest.approx(f1)


def test_independent_rows_get_wilsons_interval():
    half = estimate((i, i % 2) for i in range(100))
    assert (half.value, half.low, half.high) == pytest.approx((50, 40.4, 59.6), abs=0.1)
    assert estimate((i, 1) for i in range(10)).low == pytest.approx(72.2, abs=0.1)


def test_repeating_a_screens_rows_adds_no_certainty():
    once = [(i, i % 2) for i in range(20)]
    assert estimate(once * 10).low == estimate(once).low


def test_the_interval_covers_the_truth_when_screens_differ():
    rng = random.Random(0)
    covered = 0
    for _ in range(400):
        chances = [rng.betavariate(1.4, 0.6) for _ in range(50)]
        found = estimate((s, rng.random() < p) for s, p in enumerate(chances) for _ in range(5))
        covered += found.low <= 70 <= found.high
    assert 0.92 <= covered / 400 <= 0.98


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 30).map(lambda n: n / 30)), min_size=1))
def test_the_interval_is_ordered_and_in_range(scores):
    found = estimate(scores)
    assert 0 <= found.low <= found.value <= found.high <= 100


def test_calibration():
    found = calibration([(1.0, 1), (0.8, 0), (0.1, 0), (0.1, 0)])
    assert [(b.start, b.rows, b.confidence, b.accuracy) for b in found.bands] == [
        (0, 2, 10, 0),
        (80, 2, 90, 50),
    ]
    assert found.error == 25
    assert calibration([]) is estimate([]) is None


@pytest.mark.parametrize(
    ("got", "wanted", "same"),
    [
        (
            [{"name": "PAD  thai", "price": 2, "on": None}],
            [{"on": None, "price": 2.0, "name": "Pad Thai"}],
            True,
        ),
        (["a", "b"], ["b", "a"], False),
        ({"on": 1}, {"on": True}, False),
        ("2", 2, False),
        ("-5", "5", False),
        ({}, {"on": None}, False),
        (None, [], False),
    ],
)
def test_data_is_equal_but_for_case_and_spacing(got, wanted, same):
    assert same_data(got, wanted) is same
