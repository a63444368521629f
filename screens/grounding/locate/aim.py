"""Where in a long text to tap: often only a few of its words are a link."""

from dataclasses import replace
from itertools import groupby

from screens.geometry import Box
from screens.language.words import FILLER, likeness, split
from screens.perception.document import Element

_LINK_WORDS = 4
_MAX_WORDS = 200


def aimed(element: Element, request: str) -> Element:
    """The element, with `content` narrowed to the words that are meant if they are only a part of it."""
    lines = [line.words for line in element.lines]
    count = sum(map(len, lines))
    if element.kind != "text" or not 3 <= count <= _MAX_WORDS:
        return element
    # As in "New here? Sign up", whichever half the request repeats.
    last = lines[-1]
    questions = [i for i, (word, _) in enumerate(last[:-1]) if word.endswith("?")]
    if questions and len(last) - questions[-1] - 1 <= _LINK_WORDS:
        link = [box for _, box in last[questions[-1] + 1 :]]
    else:
        link = _longest_match(lines, split(request[:1000]) or [""])
    content = Box.around(link).intersect(element.box) if 0 < len(link) < count else None
    return replace(element, content=content) if content and content.area else element


def _longest_match(lines: list[tuple[tuple[str, Box], ...]], asked: list[str]) -> list[Box]:
    best: tuple[int, list[Box]] = 0, []
    for line in filter(None, lines):
        words = ["".join(split(word)) for word, _ in line]
        matched = likeness(words, asked).max(1) > 0.5
        for is_match, run in groupby(range(len(line)), matched.__getitem__):
            places = list(run)
            letters = sum(len(words[i]) for i in places if words[i] not in FILLER)
            if is_match and letters > best[0]:
                best = letters, [line[i][1] for i in places]
    return best[1]
