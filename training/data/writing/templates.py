"""The subsets that need no teacher, written from a screen's facts.

Foundation subsets have one wording each. Advanced ones vary theirs, and go from simple to complex.
"""

from collections.abc import Sequence
from itertools import combinations
from random import Random

from screens.language.words import spelling, words
from screens.referents import gap
from training.common.subsets import SUBSETS, Exchange
from training.data.verification.screen_index import ScreenIndex
from training.data.writing.facts import Fact
from training.data.writing.goals import ENGLISH, GOALS, Goal

_WISHES = ("How do I {}?", "Where do I tap to {}?", "I want to {}.", "What should I press to {}?")
_WHERE = ("Where is the {}?", "Find the {}.", "Where can I see the {}?", "Show me the {}.")

_Reasoning = tuple[list[Fact], str, str]
"""The facts that a complex answer rests on, the question and the conclusion."""


class Writer:
    """Each method gives one conversation, or none when the screen has too few facts for it."""

    def __init__(self, index: ScreenIndex, facts: Sequence[Fact], rng: Random) -> None:
        self._index, self._facts, self._rng = index, facts, rng
        self._size = index.screen.size

    def description(self) -> list[Exchange]:
        if len(self._facts) < 3:
            return []
        # One from each stretch of the reading order, so that the whole screen is covered.
        count, cuts = len(self._facts), min(len(self._facts), 4)
        chosen = [
            self._rng.choice(self._facts[i * count // cuts : (i + 1) * count // cuts]) for i in range(cuts)
        ]
        lines = "\n".join(f"- {_sentence(fact.brief)}" for fact in chosen)
        summary = "From top to bottom, the screen includes these elements."
        return [Exchange(SUBSETS["description"].question, f"{summary}\n{lines}")]

    def bound(self) -> list[Exchange]:
        question, answer = "What are the bounds of the {0.name}?", "The bounds of {0.brief} are {0.bounds}."
        return [Exchange(question.format(fact), answer.format(fact)) for fact in self._pick(1)]

    def testing(self) -> list[Exchange]:
        controls = [fact for fact in self._facts if fact.tappable]
        if not controls or len(self._facts) < 2:
            return []
        # A tap may leave the screen, so it is the last step.
        last = self._rng.choice(controls)
        others = [fact for fact in self._facts if fact is not last]
        steps = [f"Check that {fact.brief} is visible at {fact.point}." for fact in self._pick(1, others)]
        steps.append(f"Tap {last.brief} at {last.point}.")
        lines = "\n".join(f"- {step}" for step in steps)
        return [Exchange(SUBSETS["testing"].question, f"Run these steps in order.\n{lines}")]

    def conv_simple(self) -> list[Exchange]:
        turns = [self._rng.choice((self._where, self._what_is_at, self._tap))(fact) for fact in self._pick(2)]
        return turns and turns + [self._wish(*pair, pointing=True) for pair in self._reachable_goals()[:1]]

    def conv_4o_short(self) -> list[Exchange]:
        turns = [self._looks(fact) for fact in self._pick(2)]
        return turns and turns + [self._wish(*pair) for pair in self._reachable_goals()[:1]]

    def conv_4o_long(self) -> list[Exchange]:
        colored = [fact for fact in self._facts if fact.element.ink and fact.element.background]
        return [self._appearance(fact) for fact in self._pick(2, colored)]

    def conv_4o_miss(self) -> list[Exchange]:
        """Pairs a refusal with a similar question that has an answer, so wording does not tell them apart."""
        icons = (name for e in self._index.screen.elements for name, chance in e.names if chance > 0.1)
        shown = {*self._index.words, *(word.text for name in icons for word in words(name))}
        absent = [goal for goal in GOALS if not any(word.startswith(goal.hints) for word in shown)]
        # The hints are English, so they rule nothing out on a screen in another language.
        english = self._index.screen.legible and len(ENGLISH.intersection(self._index.words)) > 1
        if not (absent and english and len(self._facts) > 1):
            return []
        goal, fact, served = self._rng.choice(absent), self._pick(1)[0], self._reachable_goals()
        if self._rng.random() < (0.8 if served else 0.4):
            question = self._rng.choice(_WISHES).format(goal.wish)
            missing = Exchange(question, f"There is no control to {goal.wish} on this screen.")
        else:
            name = f'"{self._rng.choice(goal.labels)}" {self._rng.choice(("button", "text"))}'
            name = f"{goal.icon} icon" if goal.icon and self._rng.random() < 0.5 else name
            missing = Exchange(self._rng.choice(_WHERE).format(name), f"There is no {name} on this screen.")
        turns = [self._wish(*served[0]) if served else self._where(fact, pointing=False), missing]
        self._rng.shuffle(turns)
        return turns

    def conv_complex(self) -> list[Exchange]:
        """The last answer first restates the simple facts that it rests on."""
        reasoning = [self._higher, self._side, self._nearer, self._ordered]
        self._rng.shuffle(reasoning)
        for reason in reasoning:
            if found := reason():
                used, question, conclusion = found
                premises = " ".join(_sentence(f"{fact.brief} is at {fact.point}") for fact in used)
                return [self._where(used[0]), Exchange(question, f"{premises} So {conclusion}.")]
        return []

    def _pick(self, count: int, among: Sequence[Fact] | None = None) -> list[Fact]:
        """Controls are rarer than text and matter more, so they are three times as likely."""
        pool = self._facts if among is None else among
        ranked = sorted(pool, key=lambda fact: self._rng.expovariate(3 if fact.tappable else 1))
        return ranked[:count] if len(pool) >= count else []

    def _reachable_goals(self) -> list[tuple[Goal, Fact]]:
        """The goals that exactly one thing serves, shuffled."""
        pairs = []
        for goal in GOALS:
            labels = [spelling(text) for text in goal.labels]
            serving = [
                fact
                for fact in self._facts
                if spelling(fact.element.text) in labels or (goal.icon and fact.icon_class == goal.icon)
            ]
            # Plain text with the same words may be only a title.
            if len(serving) == 1 and serving[0].tappable:
                pairs.append((goal, serving[0]))
        return self._rng.sample(pairs, len(pairs))

    def _wish(self, goal: Goal, fact: Fact, pointing: bool = False) -> Exchange:
        answer = f"Tap {fact.phrase}, at {fact.point}." if pointing else f"Tap {fact.phrase}."
        return Exchange(self._rng.choice(_WISHES).format(goal.wish), answer)

    def _where(self, fact: Fact, pointing: bool = True) -> Exchange:
        answer = f"It is {fact.phrase}, at {fact.point}." if pointing else f"It is {fact.phrase}."
        return Exchange(self._rng.choice(_WHERE).format(fact.name), answer)

    def _what_is_at(self, fact: Fact) -> Exchange:
        question = self._rng.choice(("What is at {}?", "Which element is at {}?", "What do you see at {}?"))
        return Exchange(question.format(fact.point), _sentence(fact.phrase))

    def _tap(self, fact: Fact) -> Exchange:
        if not fact.tappable:
            return self._where(fact)
        question = self._rng.choice(("Tap the {}.", "Press the {}.", "Where do I click for the {}?"))
        return Exchange(question.format(fact.name), f"Tap {fact.phrase}, at {fact.point}.")

    def _looks(self, fact: Fact) -> Exchange:
        if fact.element.color and self._rng.random() < 0.5:
            question = self._rng.choice(("What color is the {}?", "Which color does the {} have?"))
            answer = f"The {fact.name} {fact.region} is {fact.element.color}."
            return Exchange(question.format(fact.name), answer)
        return self._where(fact, pointing=False)

    def _appearance(self, fact: Fact) -> Exchange:
        element = fact.element
        asking = ("What does {} look like?", "Describe {} in detail.", "How would I recognize {}?")
        colors = f"has {element.ink} lettering" if element.text else f"is drawn in {element.ink}"
        shape = {"rounded": " It has rounded corners.", "": ""}.get(element.shape, f" It is {element.shape}.")
        answer = f"Look for {fact.phrase}. It {colors} on {_a(element.background)} background.{shape}"
        return Exchange(self._rng.choice(asking).format(f"the {fact.name}"), answer)

    def _stacked(self, count: int) -> list[Fact]:
        """Picks `count` facts of which no two share a row, or none if there are too few."""
        chosen: list[Fact] = []
        margin = self._size[1] // 100
        for fact in self._pick(len(self._facts)):
            if all(max(fact.box.y1 - other.box.y2, other.box.y1 - fact.box.y2) > margin for other in chosen):
                chosen.append(fact)
        return chosen[:count] if len(chosen) >= count else []

    def _higher(self) -> _Reasoning | None:
        if not (pair := self._stacked(2)):
            return None
        word, pick = self._rng.choice((("higher", min), ("lower", max)))
        question = f"Which is {word} on the screen, the {pair[0].name} or the {pair[1].name}?"
        return pair, question, f"the {pick(pair, key=lambda fact: fact.box.y1).name} is {word}"

    def _side(self) -> _Reasoning | None:
        rows = [pair for pair in combinations(self._facts, 2) if gap(pair[0].box, pair[1].box, "right")]
        if not rows:
            return None
        left, right = self._rng.choice(rows)
        first, second, side = self._rng.choice(((left, right, "left"), (right, left, "right")))
        question = f"Is the {first.name} to the left or to the right of the {second.name}?"
        return [first, second], question, f"the {first.name} is to the {side} of the {second.name}"

    def _nearer(self) -> _Reasoning | None:
        if not (trio := self._pick(3)):
            return None
        origin, *others = trio
        near, far = sorted(others, key=lambda fact: _distance(origin, fact)[1])
        # The answer must hold whether distance is measured between edges or between centres.
        if 1.5 * _distance(origin, near)[1] > _distance(origin, far)[0]:
            return None
        question = f"Which is closer to the {origin.name}, the {others[0].name} or the {others[1].name}?"
        return trio, question, f"the {near.name} is closer"

    def _ordered(self) -> _Reasoning | None:
        if not (trio := self._stacked(3)):
            return None
        a, b, c = (fact.name for fact in trio)
        top, middle, bottom = (fact.name for fact in sorted(trio, key=lambda fact: fact.box.y1))
        question = f"Put the {a}, the {b} and the {c} in order from top to bottom."
        return trio, question, f"the {top} comes first, then the {middle}, then the {bottom}"


# A subset has a template if `Writer` has a method of its name.
TEMPLATES = {name: getattr(Writer, name) for name in SUBSETS if hasattr(Writer, name)}


def _distance(first: Fact, second: Fact) -> tuple[float, float]:
    """Gives the distance between the nearest edges, and that between the centres."""
    a, b = first.box, second.box
    edges = complex(max(a.x1 - b.x2, b.x1 - a.x2, 0), max(a.y1 - b.y2, b.y1 - a.y2, 0))
    return abs(edges), abs(complex(*a.center) - complex(*b.center))


def _sentence(phrase: str) -> str:
    return f"{phrase[0].upper()}{phrase[1:]}."


def _a(word: str) -> str:
    return f"an {word}" if word[0] in "aeiou" else f"a {word}"
