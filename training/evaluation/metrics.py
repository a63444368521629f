"""The arithmetic: ScreenQA's F1, equality of data, confidence intervals and calibration."""

import math
import re
import string
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from statistics import NormalDist, fmean

from pydantic import JsonValue

from training.common.datasets import NO_ANSWER

_PUNCTUATION = str.maketrans("", "", string.punctuation)
_Z = NormalDist().inv_cdf(0.975)


def tokens(text: str) -> list[str]:
    """SQuAD's normalisation: lower case, without ASCII punctuation and articles."""
    return re.sub(r"\b(?:an?|the)\b", " ", text.lower().translate(_PUNCTUATION)).split()


def answer_f1(prediction: str | None, answers: Sequence[str]) -> float:
    """The best token F1 over `answers`. A prediction of None matches only `<no answer>`."""
    if prediction is None:
        return float(NO_ANSWER in answers)
    said = Counter(tokens(prediction))
    best = 0.0
    for wanted in (Counter(tokens(answer)) for answer in answers if answer != NO_ANSWER):
        if shared := (said & wanted).total():
            best = max(best, 2 * shared / (said.total() + wanted.total()))
    return best


def same_data(got: JsonValue, wanted: JsonValue) -> bool:
    """Exact, but for the case and spacing of text. 2 equals 2.0, and 1 is not true."""
    return _comparable(got) == _comparable(wanted)


def _comparable(data: JsonValue) -> object:
    match data:
        case dict():
            return {key: _comparable(value) for key, value in data.items()}
        case list():
            return [_comparable(value) for value in data]
        case str():
            return "".join(unicodedata.normalize("NFC", data).casefold().split())
    return isinstance(data, bool), data


@dataclass(frozen=True)
class Estimate:
    """A mean and its 95% interval, from 0 to 100."""

    value: float
    low: float
    high: float
    rows: int


def estimate(scores: Iterable[tuple[Hashable, float]]) -> Estimate | None:
    """Takes each row's screen and its score from 0 to 1. Gives None if there is no row.

    Rows of one screen tend to fail together, so Wilson's interval is given the number of independent
    yes-or-no rows that would vary as much. Unlike a bootstrap, it keeps a width at 0 and at 100.
    """
    screens: dict[Hashable, list[float]] = defaultdict(list)
    for screen, score in scores:
        screens[screen].append(score)
    if not screens:
        return None
    values = [score for screen in screens.values() for score in screen]
    mean = fmean(values)
    effective_rows = float(len(screens))
    if len(screens) > 1 and min(values) < max(values):
        by_screen = sum((sum(screen) - mean * len(screen)) ** 2 for screen in screens.values())
        by_row = sum((value - mean) ** 2 for value in values)
        variance = max(by_screen, by_row) / len(values) ** 2 * len(screens) / (len(screens) - 1)
        effective_rows = mean * (1 - mean) / variance
    pull = _Z**2 / effective_rows
    center = (mean + pull / 2) / (1 + pull)
    half = math.sqrt(pull * mean * (1 - mean) + pull**2 / 4) / (1 + pull)
    low, high = max(center - half, 0.0), center + half
    return Estimate(round(100 * mean, 2), round(100 * low, 2), round(100 * high, 2), len(values))


@dataclass(frozen=True)
class Band:
    """The taps whose confidence fell in one fifth of the scale. All but `rows` are from 0 to 100."""

    start: int
    end: int
    rows: int
    confidence: float
    accuracy: float


@dataclass(frozen=True)
class Calibration:
    error: float
    """The mean distance between confidence and accuracy, in points."""
    bands: tuple[Band, ...]


def calibration(taps: Sequence[tuple[float, float]]) -> Calibration | None:
    """Takes each tap's confidence and score."""
    fifths: dict[int, list[tuple[float, float]]] = defaultdict(list)
    for confidence, score in taps:
        fifths[min(int(confidence * 5), 4)].append((confidence, score))
    bands = []
    for fifth, members in sorted(fifths.items()):
        confidence, accuracy = (round(100 * fmean(column), 2) for column in zip(*members, strict=True))
        bands.append(Band(20 * fifth, 20 * fifth + 20, len(members), confidence, accuracy))
    if not bands:
        return None
    error = sum(band.rows * abs(band.confidence - band.accuracy) for band in bands) / len(taps)
    return Calibration(round(error, 2), tuple(bands))
