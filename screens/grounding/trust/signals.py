"""What is known of a result besides its chance. The calibration has a weight for each signal."""

import math
from collections.abc import Iterable
from functools import cache
from itertools import islice

from screens.grounding.choices import Seen
from screens.grounding.layout import Layout
from screens.grounding.logic import unmatched
from screens.grounding.verifier import Candidates, Weighed
from screens.language.numbers import numbers
from screens.language.query import Clause, Form
from screens.language.words import likeness, quotes, words

Signals = dict[str, float]

_USUAL_ELEMENTS, _SHORT_WORD = 40, 3
_READ_CHARACTERS, _READ_ELEMENTS = 200, 200


def of_clause(weighed: Weighed) -> Signals:
    chances, (clause, form, subject) = weighed.chances, weighed.likeliest
    judged, holds = chances["open"], 0.5 if clause.claimed else weighed.holds
    supported, contradicted = chances["true"] + chances["absent"], chances["false"] + chances["missing"]
    general = {
        "bias": 1,
        "supported": odds(supported + judged * holds) / 3,
        "contradicted": odds(contradicted + judged * (1 - holds)) / 3,
        "opinion": odds(holds) / 3,
        "judged": judged,
        "absent": chances["absent"],
        "missing": chances["missing"],
    }
    general |= {f"value {name}": value for name, value in weighed.value.items()}
    sign = -1 if form.negated else 1
    general |= {name: sign * value for name, value in _spelt_out(weighed).items()}
    cues = _cues(weighed.layout, clause.text, subject)
    leanings = {"for": supported, "against": contradicted, "open": judged}
    general |= {f"{cue} {side}": cues[cue] * mass for cue in cues for side, mass in leanings.items()}
    # A count is less often right than a state, so each sort of clause has weights of its own as well.
    return general | {f"{_sort(clause, form)}: {name}": value for name, value in general.items()}


def of_candidates(candidates: Candidates, layout: Layout, request: str) -> Signals:
    """Of the likeliest tap or answer."""
    best = candidates.best
    cues = _cues(layout, request, best.seen if best else ())
    chance = odds(best.chance if best else 0) / 3
    general = {"bias": 1, "chance": chance, "none": odds(candidates.none) / 3}
    general |= {"lacking": odds(candidates.lacking) / 3, "counted": bool(best and best.counted)}
    if best and best.seen and best.seen[0].element >= 0:
        element = layout.elements[best.seen[0].element]
        general |= {"whole": best.text == element.text, "labelled": element.label_id is not None}
        general |= {"numeric": bool(numbers(best.text or "")), "field": element.kind == "field"}
        general["counted field"] = general["counted"] * general["field"]
    general["counted chance"] = general["counted"] * chance
    return general | cues | {f"{cue} chance": value * chance for cue, value in cues.items()}


def odds(chance: float) -> float:
    return math.log((max(chance, 0) + 0.002) / (max(1 - chance, 0) + 0.002))


def _spelt_out(weighed: Weighed) -> Signals:
    """How much of the clause's own wording is on the screen."""
    layout, (clause, _, subject) = weighed.layout, weighed.likeliest
    text = clause.text[:_READ_CHARACTERS]
    asked = [word.text for word in words(text) if len(word.text) > _SHORT_WORD or not word.text.isascii()]
    names = [word.text for word in words(text)[1:] if text[word.start].isupper()]

    def share(wanted: list[str], indices: Iterable[int]) -> float:
        shown = (layout.elements[i] for i in islice(indices, _READ_ELEMENTS))
        own = list({word.text for e in shown for word in words(f"{e.text[:_READ_CHARACTERS]} {e.name}")})
        return float((likeness(wanted, own).max(1) ** 2).mean()) if wanted and own else 0

    everything, lacking = range(len(layout.elements)), unmatched(layout, Clause(text)) is not None
    around = layout.surroundings(subject[0].element) if subject and subject[0].element >= 0 else ()
    return {
        "words shown": share(asked, everything),
        "words beside": share(asked, around),
        "names": bool(names),
        "names shown": share(names, everything),
        "names beside": share(names, around),
        "quoted": bool(quotes(text)),
        "literal lacking": lacking,
        "literal shown": not lacking and bool(quotes(text) or numbers(text)),
        "likeness": weighed.likeness,
    }


def _sort(clause: Clause, form: Form) -> str:
    if form.scope == "count":
        return "count"
    if form.test in ("exists", "color", "judge", "dark"):
        return form.test + " not" * (form.test == "exists" and form.negated)
    if form.test in ("on", "enabled", "filled"):
        return "state"
    if form.scope == "one" and clause.claimed:
        return "number" if numbers(clause.value) else "words"
    return "relation"


def _cues(layout: Layout, request: str, subject: tuple[Seen, ...]) -> Signals:
    elements = layout.elements
    indices = [one.element for one in subject if one.element >= 0]
    asked = [word.text for word in words(request[:_READ_CHARACTERS])] or [""]

    @cache
    def spelt(index: int) -> float:
        """The share of the element's words that the request has."""
        own = [word.text for word in words(elements[index].text[:_READ_CHARACTERS] or elements[index].name)]
        return float(likeness(own, asked).max(1).mean()) if own else 0

    around = [*indices[:1], *(layout.surroundings(indices[0])[:_READ_ELEMENTS] if indices else ())]
    named = max(map(spelt, around), default=0)
    anywhere = max(spelt(i) for i in range(min(len(elements), _READ_ELEMENTS)))
    first = elements[indices[0]] if indices else None
    letters = "".join(element.text[:20] for element in elements[:_READ_ELEMENTS])
    return {
        "named": named**2,
        "another named": anywhere**2 - min(named, anywhere) ** 2,
        "nameless": bool(first and first.kind in ("icon", "image") and not (first.text or first.name)),
        "icon": bool(first and first.kind == "icon"),
        "covered": bool(first and first.covered),
        "translated": request.isascii() != (sum(map(str.isascii, letters)) > 0.7 * len(letters)),
        "foreign": not request.isascii(),
        "crowded": math.tanh(math.log(len(elements) / _USUAL_ELEMENTS)),
    }
