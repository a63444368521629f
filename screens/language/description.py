"""What a request says about its target's kind, looks and place.

Everything parsed here is only a hint to the scorer, which learns how far to trust it.
"""

import re
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import TypeVar

from screens.language.words import FILLER, split

T = TypeVar("T")


def _table(spec: Mapping[T, str]) -> dict[str, T]:
    return {word: meaning for meaning, words in spec.items() for word in words.split()}


_NOUNS = _table(
    {
        "button": "button btn pill cta chip",
        "icon": "icon symbol glyph arrow dots control",
        "field": "field input textbox textfield edittext blank",
        "box": "box bar dropdown",
        "switch": "switch toggle",
        "checkbox": "checkbox tickbox",
        "radio": "radio",
        "slider": "slider seekbar scrubber",
        "image": "image picture photo pic thumbnail avatar poster cover logo illustration",
        "tile": "tile card banner panel square circle",
        "row": "row item entry option choice result line setting suggestion",
        "tab": "tab",
        "text": "text link label word number",
        "title": "title heading headline",
    }
)
NOUNS = tuple(dict.fromkeys(_NOUNS.values()))
_COLORS = _table(
    {
        "black": "black",
        "white": "white",
        "gray": "gray grey silver greyed grayed",
        "red": "red maroon crimson burgundy",
        "orange": "orange amber coral",
        "yellow": "yellow gold golden",
        "green": "green lime olive mint",
        "teal": "teal turquoise cyan aqua",
        "blue": "blue navy",
        "purple": "purple violet lilac indigo",
        "pink": "pink magenta salmon",
        "brown": "brown beige tan",
    }
)
_LOOKS = _table(
    {
        "round": "round circle circular floating",
        "pill": "pill rounded oval",
        "square": "square rectangle rectangular",
        "big": "big bigger biggest large larger largest huge main",
        "wide": "wide wider widest long longest",
        "small": "small smaller smallest little tiny short shortest",
        "dark": "dark darker darkest",
        "light": "light lighter lightest pale bright",
        "outlined": "outlined outline bordered hollow",
        "filled": "filled solid",
        "on": "selected highlighted active checked ticked enabled",
        "off": "unselected unchecked unticked inactive empty disabled",
    }
)
LOOKS = tuple(dict.fromkeys(_LOOKS.values()))
_SIDES = _table(
    {
        "top": "top upper topmost uppermost highest toolbar header",
        "bottom": "bottom lower lowest bottommost footer foot base",
        "left": "left leftmost",
        "right": "right rightmost",
        "middle": "middle center centre central",
    }
)
_COUNTING = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_ORDINALS = {word: n for n, word in enumerate(_COUNTING.split(), 1)} | {"last": -1, "final": -1}
_ORDINALS["penultimate"] = -2
# Words about places that no element is labelled with.
_SCENERY = frozenset(
    split(
        """list grid column corner edge end side hand far very most screen page dialog popup form drawer
        visible shown one ones thing two three four five pair directly immediately shaped colored coloured"""
    )
)

_RELATIONS = {
    "left": r"(?<!top.)(?<!bottom.)(?<!upper.)(?<!lower.)left (?:of|to)",
    "right": r"(?<!top.)(?<!bottom.)(?<!upper.)(?<!lower.)right (?:of|to)",
    "above": r"above|over|on top of",
    "below": r"below|under|underneath|beneath",
    "before": r"before|preceding",
    "after": r"after|following",
    "beside": r"next to(?! last)|beside|alongside|adjacent to|near(?! the (?:top|bottom))|opposite",
    "between": r"between",
    "with": r"with|containing|showing|that has|belonging to",
}
RELATIONS = tuple(name for name in _RELATIONS if name != "between")
_RELATION = re.compile(
    r"(?:\b(?:right|just) )?\b(?:"
    + "|".join(f"(?P<{name}>{pattern})" for name, pattern in _RELATIONS.items())
    + r") (?!the (?:screen|page)$)"
)
_QUOTED = re.compile(r"\"[^\"]+\"|“[^”]+”|(?<!\w)'[^']+'(?!\w)")
_NUMBERED = re.compile(r"\b(row|item|option|result|entry|tab|column|line) (?:number |#)?([1-9])\b")
_FROM_END = re.compile(r"\b(\w+)[ -](?:to|from)[ -](?:the )?(?:last|end)\b")
_COUNTED_FROM = re.compile(r"\bfrom (?:the )?(top|bottom|left|right)\b")
_MAX_CHARACTERS = 400


@dataclass(frozen=True)
class Description:
    text: str
    """The whole request, in lower case."""
    target: str
    """The part that is not about a neighbour."""
    rest: str
    """The words of `target` that none of the fields below explains: a label or a purpose."""
    quoted: str
    noun: str
    colors: frozenset[str]
    looks: frozenset[str]
    sides: frozenset[str]
    down: int
    """Its place in a column, from 1, or from -1 at the end; 0 when not said."""
    across: int
    """Its place in a row. An ordinal without a direction fills both."""
    anchors: tuple[tuple[str, str], ...]
    """Relations to other elements: one of `RELATIONS`, and the words for that element."""


def parse(request: str, printed: Container[tuple[str, str]] = (), *, related: bool = True) -> Description:
    """`printed` holds the pairs of words on the screen, so that "first name" is read as a label there.

    With `related` off, the text is taken to name one element only.
    """
    text = " ".join(_shortened(request).lower().split())
    masked = _masked(text, printed)
    literal = "".join(letter if mask == "\0" else " " for letter, mask in zip(text, masked, strict=True))
    end, anchors = _anchors(text, masked) if related else (len(text), ())
    cues = _NUMBERED.sub(r"\2th \1", masked[:end].replace("check box", "checkbox"))
    cues = _FROM_END.sub(lambda match: f"{match[1]} from the end" if _ordinal(match[1]) else match[0], cues)
    origin = _COUNTED_FROM.search(cues)
    words = split(_COUNTED_FROM.sub("", cues))
    quoted = " ".join(match[0][1:-1] for match in _QUOTED.finditer(text[:end]))
    # "The button with red text" colours the target, though "red text" is an anchor too.
    trimmings = [word for relation, anchor in anchors if relation == "with" for word in split(anchor)]
    down, across = _places(words, origin[1] if origin else "end" if "from the end" in cues else "")
    return Description(
        text=text,
        target=text[:end].strip(),
        rest=" ".join([*(word for word in words if not _is_cue(word)), *split(literal[:end])]),
        quoted=quoted,
        noun=_noun(words),
        colors=_meanings(_COLORS, words) or _meanings(_COLORS, trimmings),
        looks=_meanings(_LOOKS, words),
        sides=_meanings(_SIDES, words),
        down=down,
        across=across,
        anchors=anchors,
    )


def _shortened(request: str) -> str:
    """Keeps the two ends of a long request, since that is where it says what is wanted."""
    half = _MAX_CHARACTERS // 2
    return request if len(request) <= _MAX_CHARACTERS else f"{request[:half]} {request[-half:]}"


def _masked(text: str, printed: Container[tuple[str, str]]) -> str:
    """The text with NULs over whatever is quoted or copied from the screen, so that it is not parsed."""
    masked = _QUOTED.sub(lambda match: "\0" * len(match[0]), text)
    for first, second in pairwise(re.finditer(r"\w+", masked)):
        if (first[0], second[0]) in printed and not {first[0], second[0]} & FILLER:
            masked = masked[: first.start()] + "\0" * (second.end() - first.start()) + masked[second.end() :]
    return masked


def _anchors(text: str, masked: str) -> tuple[int, tuple[tuple[str, str], ...]]:
    """Where the words for the target end, and the relations to other elements that follow them."""
    for match in _RELATION.finditer(masked):
        relation, anchor = str(match.lastgroup), text[match.end() :]
        if relation == "between":
            first, _, second = anchor.partition(" and ")
            if second:
                return match.start(), (("after", first), ("before", second))
        # "Sign in with Google" has no noun before its "with".
        elif relation != "with" or {*split(masked[: match.start()])} & {*_NOUNS, "one"}:
            return match.start(), ((relation, anchor),)
    return len(text), ()


def _ordinal(word: str) -> int:
    digits = re.fullmatch(r"([0-9]{1,2})(?:st|nd|rd|th)", word)
    return int(digits[1]) if digits else _ORDINALS.get(word, 0)


def _places(words: list[str], origin: str) -> tuple[int, int]:
    found = [(n, words[i + 1 : i + 2]) for i, word in enumerate(words) if (n := _ordinal(word))]
    if not found:
        return 0, 0
    place, follower = found[0]
    if len(found) > 1:
        other, second_follower = found[1]
        if follower == ["row"] or second_follower == ["column"]:
            return place, other
        if follower == ["column"] or second_follower == ["row"]:
            return other, place
    if origin in ("bottom", "right", "end"):
        place = -abs(place)
    if origin in ("top", "bottom") or follower == ["row"]:
        return place, 0
    return (0, place) if origin in ("left", "right") or follower == ["column"] else (place, place)


def _noun(words: list[str]) -> str:
    """The kind of element named by the first noun that does not qualify another, as in "photo button"."""
    for word, following in zip(words, [*words[1:], ""], strict=False):
        if word in _NOUNS and (following not in _NOUNS or word in ("radio", "toggle", "input")):
            return _NOUNS[word]
    return ""


def _meanings(table: Mapping[str, str], words: Iterable[str]) -> frozenset[str]:
    return frozenset(table[word] for word in words if word in table)


def _is_cue(word: str) -> bool:
    tables = (FILLER, _SCENERY, _COLORS, _LOOKS, _SIDES)
    is_noun = word not in ("arrow", "dots") and (word in _NOUNS or word.removesuffix("s") in _NOUNS)
    return is_noun or bool(_ordinal(word)) or any(word in table for table in tables)
