"""Runs the resolver: for a clause, the chance of each form, of each element, and of each part of its text."""

import re
import threading
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from screens import runtime
from screens.grounding.layout import Layout
from screens.grounding.resolver.inputs import Window, names, windows
from screens.language.encoder import WIDTH, Encoder
from screens.language.parser import trimmed, whole_numbers
from screens.language.query import FORMS, Clause, Form, Task
from screens.language.tokens import LABEL_TOKENS, REQUEST_TOKENS, likely_spans
from screens.language.words import words
from screens.runtime import Floats, softmax
from screens.screen import Screen
from vga_common.work import interruptible

WEIGHTS = runtime.WEIGHTS / "resolver.onnx"
_ADDRESS = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w.-]+")


@dataclass(frozen=True)
class Resolution:
    layout: Layout
    clause: str
    subject: Floats
    """For each element, the chance that it is the one meant. The last is the chance that none is."""
    other: Floats
    """The same, for what the subject is held against."""
    members: Floats
    """For each element, the chance that it is among those meant."""
    holds: float
    """The network's own opinion on whether the clause is true."""
    _forms: Floats
    _seen: list[tuple[Window, Floats]]

    def forms(self, task: Task, clause: Clause) -> list[tuple[Form, float]]:
        """Those that fit the task. One that needs a value keeps its chance without it, and proves nothing."""
        fits = [
            form.task == task
            and (
                not clause.claimed
                or (form.against == "value" and (form.test != "color" or clause.color != ""))
            )
            for form in FORMS
        ]
        chances = softmax(np.where(fits, self._forms, -1e9))
        return [(FORMS[i], float(chances[i])) for i in np.argsort(-chances)[:8] if fits[i]]

    def parts(self, index: int) -> list[tuple[str, float]]:
        """The parts of an element's text that may be the value meant, the likeliest first."""
        text = self.layout.elements[index].text
        found = words(text)
        if len(found) < 2:
            return [(text, 1)]
        window, scores = next(pair for pair in self._seen if index < pair[0].span.stop)
        string = window.string_of[index - window.span.start]
        spans = window.strings[string].spans
        real = np.array([end > start for start, end in spans])
        own = scores[window.starts[string] : window.starts[string + 1]]
        parts: dict[str, float] = {}
        for run, chance in likely_spans(own, np.outer(real, real), may_lack=False):
            assert run
            start, end = spans[run[0]][0], len(text) if run[1] == len(spans) - 2 else spans[run[1]][1]
            touched = [word for word in found if word.start < end and word.end > start] or found
            start, end = min(start, touched[0].start), max(end, touched[-1].end)
            # Half of an address is no value.
            for address in _ADDRESS.finditer(text):
                if address.start() < end and address.end() > start:
                    start, end = min(start, address.start()), max(end, address.end())
            part = (
                text
                if len(touched) == len(found)
                else text[slice(*whole_numbers(text, *trimmed(text, start, end)))]
            )
            parts[part] = parts.get(part, 0) + chance
        return sorted(parts.items(), key=lambda item: -item[1])


class Resolver:
    """Thread-safe."""

    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        self._network = runtime.session(WEIGHTS, names())
        self._screens: WeakKeyDictionary[Screen, tuple[Layout, list[Window]]] = WeakKeyDictionary()
        self._lock = threading.Lock()

    def resolve(self, screen: Screen, clause: str) -> Resolution:
        """The screen must have an element."""
        layout, parts = self.prepared(screen)
        (asked,) = self._encoder.encode([clause], REQUEST_TOKENS)
        pointers, seen, opinions = np.empty((len(layout.elements), 3), np.float32), [], []
        for number, window in enumerate(interruptible(parts)):
            strings = self._encoder.encode([tokens.text for tokens in window.strings], LABEL_TOKENS)
            pointed, summary, scores = runtime.run_all(
                self._network,
                clauses=asked.outputs[None, :, :WIDTH],
                present=np.ones((1, len(asked.outputs)), np.float32),
                tokens=np.concatenate([string.outputs[:, :WIDTH] for string in strings]),
                **window.arrays,
                **{name: array[None] for name, array in window.matches(asked.tokens).items()},
            )
            # Where two windows overlap, each answers for the half in which it has more around it.
            skip = (parts[number - 1].span.stop - window.span.start) // 2 if number else 0
            pointers[window.span][skip:] = pointed[0, skip:]
            seen.append((window, scores[0]))
            opinions.append((pointed[0].max(), summary[0]))
        summary = max(opinions, key=lambda opinion: opinion[0])[1]
        subject, other = (softmax(np.append(pointers[:, i], np.float32(0))) for i in (0, 1))
        return Resolution(
            layout,
            clause,
            subject,
            other,
            _chance(pointers[:, 2]),
            float(_chance(summary[-1])),
            summary[:-1],
            seen,
        )

    def prepared(self, screen: Screen) -> tuple[Layout, list[Window]]:
        with self._lock:
            known = self._screens.get(screen)
        if known is None:
            layout = Layout(screen.document)
            known = layout, windows(layout, screen.size)
            with self._lock:
                self._screens[screen] = known
        return known


def _chance(logits: Floats) -> Floats:
    chances: Floats = np.exp(-np.logaddexp(0, -logits))
    return chances
