"""Finds a model's answer on the screen, and decides between it and the answer that the layout suggests."""

import json
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from safetensors import safe_open

from screens import runtime
from screens.geometry import Size
from screens.grounding.locate.scorer import Scorer
from screens.grounding.logistic import Features, chance, log_odds, require_features
from screens.grounding.mentions import Hit, find_text, numbers, quotes, words
from screens.grounding.spans import Spans, feature_names
from screens.perception.document import Element

WEIGHTS = runtime.WEIGHTS / "reader.safetensors"

Source = Literal["model", "layout", "none"]

SOURCES: tuple[Source, ...] = ("model", "layout", "none")
SURE = 0.75

_SHORT_WORDS = 12
_LIST = re.compile(r", and |, or |, | and | or ")
_YES_OR_NO = re.compile(r"\s*(yes|no)[,.]\s+\w", re.IGNORECASE)
_REFUSAL = re.compile(
    r"\b(?:no answer|unanswerable|not answerable)\b"
    r"|(?:\bnot|n.t|\bcannot)\b.{0,30}\b(?:shown|visible|displayed|on th\w+ (?:screen|page))\b"
    r"|\bthere (?:is|are) no\b|(?:\bnot|n.t) (?:appear to |seem to )?(?:have|show|contain|see|display)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Opinion:
    """The span scorer's answer to a question, from the screen's text and layout alone."""

    ranked: tuple[tuple[Hit, float], ...] = ()
    """The likeliest spans, with their probabilities."""
    other: float = 0.5
    """The chance of an answer that is no span: a count, a list, a description."""
    none: float = 0.5

    def support(self, text: str) -> float:
        """The overlap to be expected between `text` and the right span."""
        return sum(p * overlap(text, hit.text) for hit, p in self.ranked)


class Reader:
    def __init__(self, weights: Path = WEIGHTS) -> None:
        with safe_open(weights, "numpy") as file:
            metadata = {key: json.loads(value) for key, value in file.metadata().items()}
            self._scorer = Scorer({name: file.get_tensor(name) for name in file.keys()})  # noqa: SIM118
        self._vocabulary = metadata["vocabulary"]
        require_features(str(weights), metadata.get("features", []), feature_names(self._vocabulary))

    def read(self, elements: Sequence[Element], size: Size, question: str) -> Opinion:
        if not elements or not (spans := Spans(elements, size)).spans:
            return Opinion()
        *chances, other = self._scorer.probabilities(spans.features(question, self._vocabulary)).tolist()
        likeliest = sorted(zip(chances, spans.spans, strict=True), reverse=True)[:12]
        ranked = tuple((spans.hit(span), p) for p, span in likeliest)
        return Opinion(ranked, other, max(1 - other - sum(chances), 0))


@dataclass(frozen=True)
class Candidates:
    """The model's answer (`short`), the layout's (`rival`), and the features that decide between them."""

    short: str
    hits: tuple[Hit, ...]
    """Where the model's answer stands on the screen."""
    complete: bool
    """Whether all that it quotes and every number in it was found."""
    refused: bool
    rival: Hit | None
    features: Features


def is_refusal(said: str) -> bool:
    for quote in quotes(said):
        said = said.replace(quote.text, "")
    return bool(_REFUSAL.search(said))


def overlap(first: str, second: str) -> float:
    a, b = set(words(first)), set(words(second))
    return 2 * len(a & b) / (len(a) + len(b)) if a & b else 0.0


def compare(
    elements: Sequence[Element], question: str, said: str, logprobs: Sequence[float], opinion: Opinion
) -> Candidates:
    refused = is_refusal(said) and not find_text(said[:500], elements)
    named = [] if refused else _named(said, question, elements)
    # The same text may stand in several places: take the one that the layout favours.
    favour = {id(hit.element): p for hit, p in reversed(opinion.ranked)}
    hits = tuple(max(found, key=lambda hit: favour.get(id(hit.element), 0)) for found in named if found)
    shown = words(" ".join([question, *(hit.text for hit in hits)]))
    complete = bool(hits) and all(named) and set(numbers(said)) <= set(shown)
    short = _shortened(said, question, hits, complete)
    rival = max((hit for hit, _ in opinion.ranked), key=lambda hit: opinion.support(hit.text), default=None)
    sureness = math.exp(sum(logprobs))
    features = {
        "bias": 1.0,
        "model_sure": sureness,
        "model_least": math.exp(min(logprobs, default=0)),
        "model_refused": float(refused),
        "model_refused_sure": refused * sureness,
        "model_found": float(complete),
        "model_found_sure": complete * sureness,
        "model_echo": len(set(words(said)) & set(words(question))) / (len(set(words(said))) or 1),
        "model_yes_or_no": float(words(said) in (["yes"], ["no"])),
        "model_list": float(len(hits) > 1),
        "model_support": _logit(opinion.support(short)),
        "rival_support": _logit(opinion.support(rival.text) if rival else 0),
        "agree": overlap(short, rival.text) if rival else 0,
        "other": _logit(opinion.other),
        "none": _logit(opinion.none),
    }
    return Candidates(short, hits, complete, refused, rival, features)


def decide(candidates: Candidates, opinion: Opinion) -> tuple[Source, float]:
    """Gives the source whose answer is likeliest to be right, and that chance."""
    odds = {source: log_odds(source, candidates.features, complete=True) for source in SOURCES}
    # The layout has no say in a count, a description or an explanation.
    sources: list[Source] = ["none" if candidates.refused else "model"]
    if opinion.other <= 0.5 and candidates.rival:
        sources += ["layout", "none"]
    source = max(sources, key=odds.__getitem__)
    if source == "layout" and candidates.rival and words(candidates.rival.text) == words(candidates.short):
        return "model", chance(odds["layout"])
    return source, chance(odds[source])


def _shortened(said: str, question: str, hits: Sequence[Hit], complete: bool) -> str:
    """The answer without the sentence around it, as the screen spells it."""
    found = ", ".join(hit.text for hit in hits)
    if verdict := _YES_OR_NO.match(said):
        return verdict[1]
    restates = len(set(words(said)) & set(words(question)) - set(words(found))) > 1
    is_sentence = restates or len(words(said)) > _SHORT_WORDS or quotes(said)
    same = len(hits) == 1 and (not numbers(said) or (complete and overlap(said, found) > 0.8))
    return found if hits and (is_sentence or same) else said.strip().rstrip(".")


def _named(said: str, question: str, elements: Sequence[Element]) -> list[list[Hit]]:
    """For each thing that the answer names, the places where it stands."""
    if whole := find_text(said[:500], elements):
        return [whole]
    asked = set(words(question))

    def is_new(text: str) -> bool:
        return not set(words(text)) <= asked

    if quoted := [quote.text for quote in quotes(said) if is_new(quote.text)]:
        return [find_text(text, elements) for text in quoted[:8]]
    items = [find_text(item, elements) for item in _LIST.split(said[:500])[:8]]
    if len(items) > 1 and all(items):
        return items
    # A sentence: the numbers in it, or else the labels that it repeats.
    if figures := list(filter(is_new, numbers(said))):
        return [find_text(figure, elements) for figure in figures[:8]]
    sentence = f" {' '.join(words(said))} "
    labels = {
        e.text
        for e in elements
        if len(e.text) > 3 and is_new(e.text) and f" {' '.join(words(e.text))} " in sentence
    }
    return [find_text(text, elements) for text in sorted(labels, key=lambda text: (-len(text), text))[:3]]


def _logit(p: float) -> float:
    p = min(max(p, 0.02), 0.98)
    return math.log(p / (1 - p))
