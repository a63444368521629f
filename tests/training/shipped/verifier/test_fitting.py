from random import Random

from screens.grounding.trust.calibration import chance_of
from training.shipped.verifier.fitting import Attempt, thresholds


def test_a_signal_that_predicts_mistakes_lowers_the_confidence():
    random = Random(0)
    attempts = [
        Attempt(
            {"bias": 1, "nameless": nameless}, float(random.random() < (0.5 if nameless else 0.99)), False
        )
        for nameless in (0, 1) * 500
    ]
    fitted = thresholds(attempts, 0.97)
    plain, nameless = (chance_of(fitted.right, {"bias": 1, "nameless": own}) for own in (0, 1))
    assert 0.4 < nameless < fitted.sure <= plain
