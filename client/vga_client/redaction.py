"""Finds typed secrets again, in text and on screens, although OCR may have misread or split them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from .replies import Document

Bounds = tuple[int, int, int, int]
HIDDEN = "[hidden]"

_SECRET_NAME = re.compile(
    r"pass(word|code|phrase)|secret|token|\b(pin|otp|2fa|cvv|cvc|ssn)\b|card number"
    r"|(api|private|access|recovery) key|(security|verification|one.time|recovery|access) code",
    re.IGNORECASE,
)
_LOOKALIKES = str.maketrans("01i58", "ollsb")
_ANCHOR = 3  # A match starts from this many equal characters.
_RUN = 6  # So many in a row are a match, since a field may show only the end of its text.
_SHARE = 0.75  # More than this much of a secret is a match too.


class Secret(NamedTuple):
    text: str
    field: Bounds | None = None
    """Where it was typed."""


def names_a_secret(words: str) -> bool:
    return bool(_SECRET_NAME.search(words))


def redact(text: str, secrets: Iterable[Secret]) -> str:
    """Hides every word that holds some of a match."""
    pieces = re.split(r"(\s+)", text)
    found = _holders(pieces, secrets)
    return "".join(HIDDEN if i in found and piece.strip() else piece for i, piece in enumerate(pieces))


def places(document: Document, secrets: Sequence[Secret]) -> list[Bounds]:
    """What to paint over: text that matches, a field where one was typed, and the keyboard's suggestions."""
    elements, fields = document.elements, [secret.field for secret in secrets if secret.field]
    found = _holders([element.text or element.value or "" for element in elements], secrets)
    return [
        element.bounds
        for i, element in enumerate(elements)
        if i in found or (element.kind == "field" and any(_overlap(element.bounds, box) for box in fields))
    ] + [group.bounds for group in document.groups if secrets and group.kind == "keyboard"]


def _holders(pieces: Sequence[str], secrets: Iterable[Secret]) -> set[int]:
    """The pieces are searched as one text, since a secret may wrap, or have a box for each digit."""
    found: set[int] = set()
    for secret in {secret.text for secret in secrets if secret.text.strip()}:
        # A secret of nothing but punctuation would fold away.
        fold = _fold if _fold(secret) else _unspaced
        folded = list(map(fold, pieces))
        owners = [i for i, piece in enumerate(folded) for _ in piece]
        for start, end in _matches("".join(folded), fold(secret)):
            found.update(range(owners[start], owners[end - 1] + 1))
    return found


def _matches(text: str, secret: str) -> Iterator[tuple[int, int]]:
    size = min(_ANCHOR, len(secret))
    starts = {
        hit.start() - offset
        for offset in range(len(secret) - size + 1)
        for hit in re.finditer(f"(?={re.escape(secret[offset : offset + size])})", text)
    }
    for start in starts:
        window = text[max(start, 0) : start + len(secret)]
        blocks = SequenceMatcher(None, window, secret, autojunk=False).get_matching_blocks()[:-1]
        if sum(block.size for block in blocks) <= _SHARE * len(secret):
            blocks = [block for block in blocks if block.size >= _RUN]
        if blocks:
            yield max(start, 0) + blocks[0].a, max(start, 0) + blocks[-1].a + blocks[-1].size


def _fold(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold())).translate(_LOOKALIKES)


def _unspaced(text: str) -> str:
    return "".join(text.split())


def _overlap(one: Bounds, other: Bounds) -> bool:
    return one[0] < other[2] and other[0] < one[2] and one[1] < other[3] and other[1] < one[3]
