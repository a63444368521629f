"""The work on one screen, as a worker process does it: read it, write samples, check them."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from random import Random
from typing import Any, NamedTuple, TypeVar

from screens.geometry import Box, Size
from screens.grounding.grounder import Grounder
from screens.grounding.verifier import Verifier
from training.common.cache import Cache, digest
from training.common.sources import open_screen
from training.common.subsets import MISS, SUBSETS, Exchange
from training.data import questions
from training.data.split import Identity, fingerprint
from training.data.verification.screen_index import ScreenIndex
from training.data.verification.verify import verify
from training.data.writing import teacher_prompts
from training.data.writing.facts import Fact, facts
from training.data.writing.outline import outline
from training.data.writing.templates import TEMPLATES, Writer
from vga_common.errors import InputError

ELEMENTS = "elements"
"""The source of a sample that no teacher wrote."""

# A teacher that declines the job. An answer that finds nothing on the screen is `is_refusal`'s matter.
_DECLINES = re.compile(r"\W*(?:I(?:'m| am) (?:sorry|unable|not able)|Sorry|I can(?:'t|not)|I won't)\b")

Result = TypeVar("Result")


class Draft(NamedTuple):
    subset: str
    source: str
    exchanges: Sequence[Exchange]
    boxes: Sequence[Box]


@dataclass
class Drafts:
    kept: list[Draft] = field(default_factory=list)
    tally: Counter[tuple[str, str, str]] = field(default_factory=Counter)
    """Counts what was repaired or dropped, by source, outcome and cause."""

    def add(self, index: ScreenIndex, subset: str, source: str, exchanges: Sequence[Exchange]) -> None:
        """Checks a sample. Drops each turn that cannot be repaired, and the sample if too few are left."""
        passed, refuses = [], False
        boxes: list[Box] = []
        for exchange in exchanges:
            verdict = verify(index, exchange, miss=subset == MISS)
            # A dropped answer is counted under a fault that could not be repaired, if it has one.
            blamed = [fault for fault in verdict.faults if verdict.answer or not fault.repair]
            outcome = "answer repaired" if verdict.answer else "answer dropped"
            for fault in (blamed or verdict.faults)[:1]:
                self.tally[source, outcome, fault.cause] += 1
            if verdict.answer:
                passed.append(Exchange(exchange.question, verdict.answer))
                boxes += verdict.boxes
                refuses |= verdict.refuses
        conversation = subset in SUBSETS and SUBSETS[subset].stage == "advanced"
        if len(passed) < (2 if conversation else 1):
            self.tally[source, "sample dropped", "too_few_turns"] += 1
        elif subset == MISS and not refuses:
            self.tally[source, "sample dropped", "nothing_missing"] += 1
        else:
            self.kept.append(Draft(subset, source, passed, list(dict.fromkeys(boxes))))


class ScreenResult(NamedTuple):
    identity: Identity
    size: Size
    hierarchy: str
    """One of none, used, stale and unreadable."""
    warning: str
    outline: list[dict[str, Any]]
    drafts: Drafts


@cache
def _grounder() -> Grounder:
    return Grounder(Verifier())


def with_screen(image: Path, cache: Cache | None, work: Callable[[ScreenIndex], Result]) -> Result | str:
    """Opens the screen and gives the result of `work`, or else a message on why that failed."""
    grounder = _grounder()
    try:
        screen, app, warning = open_screen(image, cache)
        return work(ScreenIndex(screen, grounder, app, warning))
    except InputError as error:
        return str(error)
    except OSError:
        raise  # A full disk is not one screen's fault.
    except Exception as error:  # One odd screen must not cost hours of work on the others.
        return f"Reading it failed with {type(error).__name__}: {error}"


def read(
    cache: Cache, seed: int, image: Path, tries: Mapping[str, int], asked: Sequence[questions.Question]
) -> ScreenResult | str:
    """Reads one screen and writes its samples. `tries` says how many of each subset to attempt."""

    def work(index: ScreenIndex) -> ScreenResult:
        screen, sure, drafts = index.screen, facts(index), Drafts()
        for subset, count in tries.items():
            writer = Writer(index, sure, Random(digest(seed, subset, screen.shot.id)))
            for exchanges in dict.fromkeys(tuple(TEMPLATES[subset](writer)) for _ in range(count)):
                if exchanges:
                    drafts.add(index, subset, ELEMENTS, exchanges)
        for source, exchanges in _mixed(asked, sure, drafts):
            drafts.add(index, questions.SUBSET, source, exchanges)
        state = "stale" if screen.stale else "used" if screen.hierarchy else "none"
        identity = Identity(screen.shot.id, index.app, fingerprint(screen))
        state = "unreadable" if index.warning else state
        return ScreenResult(identity, screen.size, state, index.warning, outline(screen), drafts)

    return with_screen(image, cache, work)


def _mixed(
    asked: Sequence[questions.Question], sure: Sequence[Fact], drafts: Drafts
) -> Iterator[tuple[str, tuple[Exchange, ...]]]:
    groups = defaultdict(list)
    for question in asked:
        if exchange := questions.exchange(question, sure):
            groups[question.file_name, question.group].append(exchange)
        else:
            drafts.tally[question.file_name, "answer dropped", "nothing_to_name"] += 1
    return ((source, tuple(exchanges)) for (source, _), exchanges in groups.items())


def check_replies(image: Path, cache: Cache, replies: Sequence[tuple[str, str]]) -> Drafts | str:
    """Checks the teachers' replies about one screen, which are given as (subset, cache key)."""

    def work(index: ScreenIndex) -> Drafts:
        drafts = Drafts()
        for subset, key in replies:
            source, reply = f"{SUBSETS[subset].teacher}_teacher", cache.get(key)
            exchanges = teacher_prompts.parse(subset, reply["text"]) if reply else []
            if cause := _unusable(reply) or ("" if exchanges else "wrong_form"):
                drafts.tally[source, "reply skipped", cause] += 1
            else:
                drafts.add(index, subset, source, exchanges)
        return drafts

    return with_screen(image, cache, work)


def _unusable(reply: dict[str, str] | None) -> str:
    if reply is None or reply["end"] == "failed":
        return "request_failed"
    if reply["end"] == "refused" or _DECLINES.match(reply["text"].replace("\u2019", "'")):
        return "refused"
    return "truncated" if reply["end"] == "length" else "" if reply["text"] else "empty"
