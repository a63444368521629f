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
from screens.grounding.locate.locator import Locator
from training.data import questions
from training.data.files import Cache, digest
from training.data.sources import Opened, open_screen
from training.data.split import Identity, fingerprint
from training.data.subsets import MISS, SUBSETS, Exchange
from training.data.verification.screen_index import Evidence
from training.data.verification.verify import verify
from training.data.writing import teacher_prompts as lessons
from training.data.writing.facts import Fact, facts
from training.data.writing.outline import outline
from training.data.writing.templates import TEMPLATES, Writer
from vga_common.errors import InputError

ELEMENTS = "elements"
"""The source of a sample that no teacher wrote."""

_REFUSAL = re.compile(r"\W*(?:I(?:'m| am) (?:sorry|unable|not able)|Sorry|I can(?:'t|not)|I won't)\b")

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
    """By source, outcome and cause."""

    def add(self, evidence: Evidence, subset: str, source: str, exchanges: Sequence[Exchange]) -> None:
        """A turn that cannot be repaired goes, and the sample too if too little is left."""
        passed, refuses = [], False
        boxes: list[Box] = []
        for exchange in exchanges:
            verdict = verify(evidence, exchange, miss=subset == MISS)
            faults = [
                fault for fault in verdict.faults if verdict.answer or not fault.repair
            ] or verdict.faults
            for fault in faults[:1]:
                self.tally[
                    source, "answer repaired" if verdict.answer else "answer dropped", fault.cause
                ] += 1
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


class ReadJob(NamedTuple):
    image: Path
    cache: Cache
    seed: int
    tries: Mapping[str, int]
    """How many samples of each subset to write."""
    questions: Sequence[questions.Question]


class Reading(NamedTuple):
    identity: Identity
    size: Size
    hierarchy: str
    """none, used, stale or unreadable."""
    warning: str
    outline: list[dict[str, Any]]
    drafts: Drafts


class MarkJob(NamedTuple):
    image: Path
    cache: Cache
    replies: Sequence[tuple[str, str]]
    """Each subset, with the cache's key for its teacher's reply."""


@cache
def _locator() -> Locator:
    return Locator()


def with_screen(image: Path, cache: Cache | None, work: Callable[[Opened, Evidence], Result]) -> Result | str:
    """What `work` gives, or what is wrong with this screen."""
    locator = _locator()
    try:
        opened = open_screen(image, cache)
        return work(opened, Evidence(opened.screen, locator))
    except InputError as error:
        return str(error)
    except OSError:
        raise  # A full disk is not one screen's fault.
    except Exception as error:  # One odd screen must not cost hours of work on the others.
        return f"Reading it failed with {type(error).__name__}: {error}"


def read(job: ReadJob) -> Reading | str:
    def work(opened: Opened, evidence: Evidence) -> Reading:
        screen, sure, drafts = opened.screen, facts(evidence), Drafts()
        for subset, tries in job.tries.items():
            writer = Writer(evidence, sure, Random(digest(job.seed, subset, screen.shot.id)))
            for exchanges in dict.fromkeys(tuple(TEMPLATES[subset](writer)) for _ in range(tries)):
                if exchanges:
                    drafts.add(evidence, subset, ELEMENTS, exchanges)
        for source, exchanges in _mixed(job.questions, sure, drafts):
            drafts.add(evidence, questions.SUBSET, source, exchanges)
        state = "stale" if screen.stale else "used" if screen.hierarchy else "none"
        identity = Identity(screen.shot.id, opened.app, fingerprint(screen))
        state = "unreadable" if opened.warning else state
        return Reading(identity, screen.size, state, opened.warning, outline(screen), drafts)

    return with_screen(job.image, job.cache, work)


def _mixed(
    asked: Sequence[questions.Question], sure: Sequence[Fact], drafts: Drafts
) -> Iterator[tuple[str, tuple[Exchange, ...]]]:
    groups = defaultdict(list)
    for question in asked:
        if exchange := questions.exchange(question, sure):
            groups[question.source, question.group].append(exchange)
        else:
            drafts.tally[question.source, "answer dropped", "nothing_to_name"] += 1
    return ((source, tuple(exchanges)) for (source, _), exchanges in groups.items())


def mark(job: MarkJob) -> Drafts | str:
    """Checks the teachers' replies about one screen."""

    def work(_: Opened, evidence: Evidence) -> Drafts:
        drafts = Drafts()
        for subset, key in job.replies:
            source, reply = f"{SUBSETS[subset].teacher}_teacher", job.cache.get(key)
            exchanges = lessons.parse(subset, reply["text"]) if reply else []
            if cause := _unusable(reply) or ("" if exchanges else "wrong_form"):
                drafts.tally[source, "reply skipped", cause] += 1
            else:
                drafts.add(evidence, subset, source, exchanges)
        return drafts

    return with_screen(job.image, job.cache, work)


def _unusable(reply: dict[str, str] | None) -> str:
    if reply is None or reply["end"] == "failed":
        return "request_failed"
    if reply["end"] == "refused" or _REFUSAL.match(reply["text"].replace("\u2019", "'")):
        return "refused"
    return "truncated" if reply["end"] == "length" else "" if reply["text"] else "empty"
