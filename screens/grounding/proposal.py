"""A model's reply, as something to be verified: its words, its points, and its yes or no."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from screens.geometry import Box, Size
from screens.grounding.mentions import places, without_places
from vga_common.types import Json

_MAX_POINTS = 8
_REFUSAL = re.compile(
    r"\b(?:no answer|unanswerable|not answerable)\b"
    r"|(?:\bnot|n['\u2019]t|\bcannot)\b.{0,30}\b(?:shown|visible|displayed|on th\w+ (?:screen|page))\b"
    r"|\bthere (?:is|are) no\b"
    r"|(?:\bnot|n['\u2019]t) (?:appear to |seem to )?(?:have|show|contain|see|display)\b"
    r"|\b(?:see|shows?|has|have) no\b"
    r"|(?:\bnot|n['\u2019]t|\bcannot) (?:be )?"
    r"(?:find|found|include|offer|present|available|exist|appear|tell|know)\b",
    re.IGNORECASE,
)


class Proposal(NamedTuple):
    said: str
    points: Sequence[Box] = ()
    sent: bool = False
    """The caller already has these words, so the reply must keep them."""

    @property
    def words(self) -> str:
        return without_places(self.said).strip() if self.points else self.said


def read_proposal(said: str, scale: int | None, size: Size, sent: bool = False) -> Proposal:
    """`scale` is what the model calls the far edge, or None if it cannot point."""
    return Proposal(
        said, [place.box for place in places(said, scale, size)[:_MAX_POINTS]] if scale else (), sent
    )


def is_refusal(said: str) -> bool:
    return bool(_REFUSAL.search(said[:400]))


def yes_odds(logprobs: Sequence[Json]) -> float:
    """The log-odds of "yes" against "no" as a reply's first token, from entries in OpenAI's shape."""
    chances = {"yes": 1e-4, "no": 1e-4}
    for entry in logprobs[0]["top_logprobs"] if logprobs else ():
        if (word := entry["token"].strip().lower()) in chances:
            chances[word] += math.exp(entry["logprob"])
    return math.log(chances["yes"] / chances["no"])
