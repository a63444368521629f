"""The ways in which a clause's references may be meant, each with its chance."""

from collections.abc import Hashable, Iterator
from typing import Any, NamedTuple, get_args

import numpy as np

from screens.grounding.layout import Layout
from screens.grounding.resolver.resolver import Resolution
from screens.language.query import Comparison, Form
from screens.language.words import words
from screens.runtime import Floats

_UNLIKELY = 0.004
_CANDIDATES = 6
_SOME = 0.6  # With one member this likely, a set is not empty.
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
        subjects = ((chance, _once_each(resolution, seen)) for chance, seen in subjects)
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


def _once_each(resolution: Resolution, seen: tuple[Seen, ...]) -> tuple[Seen, ...]:
    """A row's title and its subtitle are one thing, and so are a switch and its label."""
    layout = resolution.layout
    kinds = {one.element: layout.elements[one.element].kind for one in seen}
    counted = layout.elements[int(resolution.members.argmax())].kind
    items = {layout.items[index] for index, kind in kinds.items() if kind == counted}
    firsts: dict[Hashable, Seen] = {}
    for one in seen:
        if kinds[one.element] == counted or layout.items[one.element] not in items:
            firsts.setdefault((kinds[one.element] == "text" and layout.rows[one.element]) or one, one)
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
    """Like elements are in or out together, so what is unknown is only where to cut their ranking."""
    order = np.argsort(-resolution.members)
    ranked = resolution.members[order].astype(np.float64)
    some = _eased(min(ranked[0] / _SOME, 1))
    yield 1 - float(some), ()
    chances = some * -np.diff(_eased(ranked / max(ranked[0], _UNLIKELY)), append=0)
    cuts = np.flatnonzero(chances > _UNLIKELY).tolist()
    seen = [whole(resolution.layout, i) for i in order[: max(cuts, default=-1) + 1].tolist()]
    if valued:
        seen = [one._replace(text=resolution.parts(one.element)[0][0] or one.text) for one in seen]
    yield from ((float(chances[cut]), tuple(sorted(seen[: cut + 1]))) for cut in cuts)


def _eased(share: Any) -> Any:
    """From 0 to 1, and steepest in the middle, where a cut is likeliest."""
    return share * share * (3 - 2 * share)
