from pathlib import Path

from training.common.datasets import Row
from training.evaluation.clients.prediction import Prediction
from training.evaluation.record import new_screen_seconds
from training.evaluation.scoring import Outcome


def test_cached_follow_ups_do_not_count_in_a_paths_time():
    times = [("a", 4), ("a", 0.2), ("b", 6), ("a", 0.2), ("b", 0.2)]
    replies = [
        (Row("", Path(name), "?"), Prediction(answer="", status="unverified", seconds=s)) for name, s in times
    ]
    assert new_screen_seconds([Outcome(row, reply, None, None, 0) for row, reply in replies]) == 5
