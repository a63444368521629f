"""The ways in which a clause's references may be meant, each with its chance."""

from collections.abc import Hashable, Iterator
from itertools import product
from math import prod
from typing import NamedTuple, get_args

import numpy as np

from screens.grounding.layout import Layout
from screens.grounding.resolver.resolver import Resolution
from screens.language.query import Comparison, Form
from screens.language.words import words
from screens.runtime import Floats

_UNLIKELY = 0.004
_CANDIDATES, _DOUBTFUL_MEMBERS = 6, 5
_VALUED = ("read", "difference", "ascending", "descending", *get_args(Comparison))


class Seen(NamedTuple):
    element: int
    """Its index in the document."""
    text: str
    """The part of its text that is meant. For an icon, its name."""


class Choice(NamedTuple):
    chance: float
    subject: tuple[Seen, ...]
    """Empty if nothing on the screen is meant."""
    other: Seen | None = None


def choices(resolution: Resolution, form: Form) -> Iterator[Choice]:
    """Their chances sum to less than 1. What is missing is doubt."""
    if form[:2] == ("one", "exists"):
        # Any key shows that there is a keyboard, so it does not matter which of them is meant.
        none, best = float(resolution.subject[-1]), np.argsort(-resolution.subject[:-1])[:_CANDIDATES]
        shares = (1 - none) * resolution.subject[best] / max(resolution.subject[best].sum(), 1e-9)
        yield Choice(none, ())
        for index, share in zip(best.tolist(), shares.tolist(), strict=True):
            yield Choice(share, (whole(resolution.layout, index),))
        return
    valued = (form.test in _VALUED and form.scope != "count") or form.scope.startswith(("lowest", "highest"))
    subjects = (
        _single(resolution, resolution.subject, valued) if form.scope == "one" else _sets(resolution, valued)
    )
    if form.scope == "count":
        subjects = ((chance, _once_each(resolution.layout, seen)) for chance, seen in subjects)
    others = (
        list(_single(resolution, resolution.other, form.test in _VALUED)) if form.against == "element" else []
    )
    for chance, subject in subjects:
        if form.against != "element":
            yield Choice(chance, subject)
        for other_chance, other in others:
            if chance * other_chance > _UNLIKELY and not (other and other == subject):
                yield Choice(chance * other_chance, subject, other[0] if other else None)


def whole(layout: Layout, index: int) -> Seen:
    element = layout.elements[index]
    return Seen(index, element.text or element.name)


def _once_each(layout: Layout, seen: tuple[Seen, ...]) -> tuple[Seen, ...]:
    """A row's title and its subtitle are one thing."""
    firsts: dict[Hashable, Seen] = {}
    for one in seen:
        row = layout.elements[one.element].kind == "text" and layout.rows[one.element]
        firsts.setdefault(row or one, one)
    return tuple(firsts.values())


def _single(
    resolution: Resolution, chances: Floats, valued: bool
) -> Iterator[tuple[float, tuple[Seen, ...]]]:
    for index in np.argsort(-chances)[:_CANDIDATES].tolist():
        chance = float(chances[index])
        if index == len(chances) - 1:
            yield chance, ()
        elif chance > _UNLIKELY and valued and resolution.layout.elements[index].text:
            valued_at = _value_of(resolution, index)
            yield from (
                (chance * sure, (Seen(valued_at, part),)) for part, sure in resolution.parts(valued_at)
            )
        elif chance > _UNLIKELY:
            yield chance, (whole(resolution.layout, index),)


def _value_of(resolution: Resolution, index: int) -> int:
    """A label that the clause itself spells out is not the value that it asks about. What it labels is."""
    layout = resolution.layout
    own, asked = (
        {word.text for word in words(text)} for text in (layout.elements[index].text, resolution.clause)
    )
    labelled = [i for i, label in enumerate(layout.labels) if label == index and layout.elements[i].text]
    return labelled[0] if len(labelled) == 1 and len(own & asked) > len(own) * 0.7 else index


def _sets(resolution: Resolution, valued: bool) -> Iterator[tuple[float, tuple[Seen, ...]]]:
    """The likeliest members, with each of the most doubtful ones both in and out."""
    chances = resolution.members.astype(np.float64)
    sure = np.maximum(chances, 1 - chances)
    order = np.argsort(sure)
    doubtful, rest = order[:_DOUBTFUL_MEMBERS].tolist(), float(sure[order[_DOUBTFUL_MEMBERS:]].prod())
    settled = set(np.flatnonzero(chances > 0.5).tolist()).difference(doubtful)
    seen = {i: whole(resolution.layout, i) for i in (*settled, *doubtful)}
    if valued:
        seen = {i: Seen(i, resolution.parts(i)[0][0] or own.text) for i, own in seen.items()}
    for taken in product((True, False), repeat=len(doubtful)):
        pairs = list(zip(doubtful, taken, strict=True))
        chance = prod(chances[i] if inside else 1 - chances[i] for i, inside in pairs)
        if chance > _UNLIKELY:
            yield (
                rest * float(chance),
                tuple(seen[i] for i in sorted(settled.union(i for i, inside in pairs if inside))),
            )
