"""Plain menus, which teach what labels mean: their translations, and the goals that they serve."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import NamedTuple

from screens.language.words import quotes, spelling
from training.common.jsonfile import read_rows
from training.shipped.verifier.data.notation import Clause, NotationError, Reference, Request, parse_request
from training.shipped.verifier.data.pages import LABELS, Page, renumbered, sketched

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
        self._places = {
            spelling(label): (source, at)
            for source in self._topics
            for at, concept in enumerate(source)
            for some in concept.labels.values()
            for label in some
        }
        self._by_label: dict[str, list[Concept]] = defaultdict(list)
        # Concepts without translations list related labels too. An English word is taken as English.
        translated = [one for source in (*self._topics, *self._apps) for one in source if len(one.labels) > 1]
        english = {spelling(label) for concept in translated for label in concept.labels["en"]}
        for concept in translated:
            for language, names in concept.labels.items():
                for label in map(spelling, names):
                    if language == "en" or label not in english:
                        self._by_label[label].append(concept)

    def renamed(self, page: Page, random: Random) -> list[Request]:
        """Requests for a page's known labels, by their other names or in English."""
        shown = [spelling(element.text) for element in page.document.elements]
        known = [
            (element, random.choice(self._by_label[label][:2]))
            for element, label in zip(page.document.elements, shown, strict=True)
            if label in self._by_label and shown.count(label) == 1 and element.role != "title"
        ]
        requests = []
        for element, concept in random.sample(known, min(len(known), 3)):
            names = [name for name in concept.labels["en"] if spelling(name) not in shown]
            if names and (element.kind != "text" or element.group):
                text = random.choice(_ASKED).format(random.choice(names))
                requests.append(
                    Request("locate", text, (Clause("one", "tap", False, (Reference(element.id),)),))
                )
        return requests

    def strangers(self, page: Page, random: Random) -> list[str]:
        """English labels whose concepts the page lacks. Neighbours of its own are the hard ones."""
        shown = {
            spelling(text) for element in page.document.elements for text in (element.text, element.name)
        }
        places = [self._places[label] for label in sorted(shown) if label in self._places]
        places = random.sample(places, min(len(places), 1))
        places += [(source, random.randrange(len(source))) for source in random.choices(self._topics, k=2)]
        near = [source[(at + random.choice((-2, -1, 1, 2))) % len(source)] for source, at in places]
        return [
            random.choice(concept.labels["en"])
            for concept in near
            if shown.isdisjoint(spelling(label) for some in concept.labels.values() for label in some)
        ]

    def translated(self, page: Page, random: Random) -> Page:
        """With its known labels in another language. Requests that quote them, or claim them, are dropped."""
        language, elements, changed = random.choice(_LANGUAGES), [], set()
        for element in page.document.elements:
            known = [c for c in self._by_label.get(spelling(element.text), ()) if language in c.labels]
            if known and not element.value:
                changed.add(element.id)
                element = replace(element, text=random.choice(known[0].labels[language]))
            elements.append(element)
        kept = [
            request
            for request in page.requests
            if not quotes(request.text)
            and not any(
                one.element in changed and (one.words or request.literals)
                for clause in request.clauses
                for one in clause.subject
            )
        ]
        return renumbered(replace(page.document, elements=tuple(elements)), page.size, kept) if kept else page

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
            if concept.goals and random.random() < 0.6:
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
