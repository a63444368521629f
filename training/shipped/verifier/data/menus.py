"""Plain menus, which teach what labels mean: their translations, and the goals that they serve."""

from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from random import Random
from typing import NamedTuple

from screens.language.words import spelling
from training.common.jsonfile import read_rows
from training.shipped.verifier.data.notation import NotationError, parse_request
from training.shipped.verifier.data.pages import LABELS, Page, sketched

_LANGUAGES = ("zh", "zh", "zh", "ru", "ru", "de", "fr", "es", "hi", "hi", "ja", "ar", "ko", "pt")
_ASKED = ("{}", "{}", "tap {}", "Open {}", "Select {}", "go to {}", "the {} option", "Press {}", "choose {}")
_PRESENT = ("There is an option for {}", "{} is shown", "The list includes {}", "A {} entry is visible")
_ROWS = 22


class Concept(NamedTuple):
    labels: dict[str, list[str]]
    """By language."""
    goals: list[str]


class Menus:
    def __init__(self, strings: Path) -> None:
        self._topics = [_read_concepts(path) for path in sorted((LABELS / "concepts").glob("*.txt"))]
        apps = defaultdict(list)
        for row in read_rows(strings):
            labels = {k: [text] for k, text in row.fields.items() if len(k) == 2 and _is_label(text)}
            if "en" in labels and len(labels["en"][0].split()) <= 5:
                apps[row.fields["app"]].append(Concept(labels, []))
        self._apps = list(apps.values())

    def pairs(self, random: Random, count: int) -> list[tuple[str, str]]:
        """Wordings with their labels. Neighbours come together, so that they must be told apart."""
        sources = self._apps if random.random() < 0.3 else self._topics
        source = random.choices(sources, list(map(len, sources)))[0]
        start, pairs = random.randrange(max(len(source) - count, 1)), []
        for concept in source[start : start + count]:
            foreign = [language for language in _LANGUAGES if language in concept.labels]
            abroad = foreign and (not concept.goals or random.random() < 0.45)
            label = random.choice(concept.labels[random.choice(foreign) if abroad else "en"])
            if concept.goals and random.random() < (0.55 if abroad else 0.9):
                pairs.append((random.choice(concept.goals), label))
            else:
                pairs.append((random.choice(_ASKED).format(random.choice(concept.labels["en"])), label))
        return pairs

    def page(self, random: Random, translated: bool) -> Page:
        """Neighbours in a file are alike, so those that are left off the menu make hard absences."""
        sources = self._apps if translated else self._topics
        source = random.choices(sources, list(map(len, sources)))[0]
        language = random.choice(_LANGUAGES) if translated or random.random() < 0.35 else "en"
        known = [concept for concept in source if language in concept.labels]
        if len(known) < 2 * _ROWS:
            return self.page(random, translated)
        start = random.randrange(len(known) - _ROWS)
        near = known[start : start + _ROWS] + random.sample(known, _ROWS // 3)
        chosen, taken = [], set[str]()
        for concept in random.sample(near, len(near)):
            spelt = {spelling(label) for key in ("en", language) for label in concept.labels[key]}
            if taken.isdisjoint(spelt):
                chosen.append(concept)
                taken |= spelt
        lines, requests = [], []
        for place, concept in enumerate(chosen):
            shown, number = place < 0.8 * len(chosen), 3 * place + 1
            if shown:
                lines.append(_row(random, number, random.choice(concept.labels[language])))
            target = str(number) if shown else "none"
            name = random.choice(concept.labels["en"])
            if concept.goals and random.random() < 0.8:
                line = f"tap| {random.choice(concept.goals)} | tap {target}"
            elif random.random() < 0.25:
                line = f"{'T' if shown else 'F'}| {random.choice(_PRESENT).format(name)} | exists {target}"
            else:
                line = f"tap| {random.choice(_ASKED).format(name)} | tap {target}"
            with suppress(NotationError):
                requests.append(parse_request(line))
        return sketched(lines, requests, random)


def _row(random: Random, number: int, label: str) -> str:
    return random.choice(
        (
            f'row L1: {number} "{label}"',
            f'row L1: {number} "{label}"; {number + 1} icon (chevron right)',
            f'-: {number} button "{label}"',
            f'-: {number} button "{label}" center',
            f"-: {number} icon ({label.replace('(', '').replace(')', '')})",
        )
    )


def _is_label(text: str) -> bool:
    return 1 < len(text) < 50 and bool(spelling(text)) and not set(text) & set('%{}[]"|\n<>\\')


def _read_concepts(path: Path) -> list[Concept]:
    """A line is `Label | Label = goal | goal`, and may go on with `= de: Label | zh: Label`."""
    concepts = []
    for line in path.read_text("utf-8").splitlines():
        fields = [[entry.strip() for entry in field.split("|")] for field in line.split(" = ")]
        labels, goals, translations = (fields[i] if i < len(fields) else [] for i in range(3))
        known = {"en": list(filter(_is_label, labels))}
        for language, _, label in (entry.partition(": ") for entry in translations):
            if _is_label(label):
                known.setdefault(language, []).append(label)
        if known["en"] and goals:
            concepts.append(Concept(known, goals))
    return concepts
