from pathlib import Path
from random import Random

from hypothesis import given
from hypothesis import strategies as st

from training.common.datasets import Row
from training.evaluation.clients.prediction import Prediction
from training.evaluation.own_text import passes_above
from training.evaluation.record import new_screen_seconds
from training.evaluation.scoring import Outcome


def test_cached_follow_ups_do_not_count_in_a_paths_time():
    times = [("a", 4), ("a", 0.2), ("b", 6), ("a", 0.2), ("b", 0.2)]
    replies = [
        (Row("", Path(name), "?"), Prediction(answer="", status="unverified", seconds=s)) for name, s in times
    ]
    assert new_screen_seconds([Outcome(row, reply, None, None, 0) for row, reply in replies]) == 5


def test_a_path_is_timed_where_the_model_ran():
    replies = [
        Prediction(answer="", status="unverified", usage={"prompt_tokens": tokens}, seconds=seconds)
        for tokens, seconds in ((0, 0.5), (190, 2), (190, 0.2))
    ]
    outcomes = [Outcome(Row("", Path("a"), "?"), reply, None, None, 0) for reply in replies]
    assert (new_screen_seconds(outcomes), new_screen_seconds(outcomes[:1])) == (2, 0.5)


@given(st.integers().map(Random), st.integers(100, 400), st.integers(-9, 9))
def test_the_threshold_passes_at_most_two_in_a_hundred_and_never_a_no(rng, count, middle):
    odds = [round(rng.gauss(middle, 2), 1) for _ in range(count)]
    threshold = passes_above(odds)
    assert 50 * sum(one > threshold for one in odds) <= count
    assert threshold == 0 or (threshold > 0 and 50 * sum(one >= threshold for one in odds) > count)
    assert passes_above(odds[:99]) is None
