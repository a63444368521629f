"""A screen's words: the renderer's own vocabulary, and real apps' strings with their translations."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from pathlib import Path
from random import Random
from typing import NamedTuple

import yaml
from pydantic import RootModel

from training.common.jsonfile import read_rows
from training.render.content.numbers import LANGUAGES
from vga_common.errors import InputError

_HERE = Path(__file__).parent
_Row = RootModel[dict[str, str | None]]
_UNFIT = re.compile(r"[%{}<>\\\n\t_]|\^\d")
_ERROR_KEY = re.compile("error|fail|invalid", re.IGNORECASE)
_BAD_NEWS = re.compile(
    r"error|fail|invalid|unable|cannot|could not|n['\u2019]t|wrong|incorrect", re.IGNORECASE
)
_ACTION_KEY = re.compile("button|action|menu|btn", re.IGNORECASE)
# For each pool of the vocabulary, the sort of real string that may be shown instead.
_STAND_INS = {
    "toggles": "title", "pages": "title", "sections": "short", "options": "short", "tabs": "short",
    "chips": "short", "actions": "action", "summaries": "sentence", "paragraphs": "long",
    "errors": "error", "field_errors": "error", "notices": "sentence", "toasts": "sentence",
    "questions": "question", "messages": "sentence", "subjects": "title", "tasks": "title",
    "songs": "title", "levels": "short", "events": "title", "empty": "title", "headlines": "sentence",
    "warnings": "short", "stats": "short",
}  # fmt: skip


class Phrase(NamedTuple):
    text: str
    english: str = ""
    icon: str = ""


@cache
def vocabulary() -> dict[str, list[Phrase]]:
    pools = yaml.safe_load((_HERE / "vocabulary.yaml").read_text(encoding="utf-8"))
    return {name: [_entry(entry) for entry in pool.split("|")] for name, pool in pools.items()}


def _entry(entry: str) -> Phrase:
    text, _, icon = entry.strip().partition(" @")
    return Phrase(text, text, icon)


class Strings:
    """Real strings by language and sort, and every translation that is known."""

    def __init__(self, rows: Iterable[Mapping[str, str | None]], drawable: Callable[[str], bool]) -> None:
        self.sorts: dict[tuple[str, str], list[Phrase]] = defaultdict(list)
        self.translations: dict[tuple[str, str], str] = {}
        for row in rows:
            english = (row.get("en") or "").strip()
            sort = _sort(row.get("key") or "", english)
            for language in LANGUAGES:
                text = (row.get(language) or "").strip()
                if sort and text and not _UNFIT.search(text) and drawable(text):
                    self.sorts[language, sort].append(Phrase(text, english))
                    self.translations.setdefault((language, english.casefold()), text)
        self.languages = sorted({"en"} | {language for language, _ in self.sorts})
        header, *terms = (_HERE / "glossary.txt").read_text(encoding="utf-8").splitlines()
        for term in terms:
            for language, text in zip(header.split("|"), term.split("|"), strict=True):
                self.translations[language, term.partition("|")[0].casefold()] = text


def read_strings(path: Path, drawable: Callable[[str], bool]) -> Strings:
    rows = [row.parse(_Row).root for row in read_rows(path)]
    if not any(row.get("en") for row in rows):
        raise InputError(f'{path} has no row with an "en" string.')
    return Strings(rows, drawable)


def _sort(key: str, english: str) -> str | None:
    if not 2 <= len(english) <= 220 or not english[0].isupper():
        return None
    # A string counts as an error if both its key and its words say so. If only one does, it is not used.
    if _ERROR_KEY.search(key) or _BAD_NEWS.search(english):
        sure = _ERROR_KEY.search(key) and _BAD_NEWS.search(english)
        return "error" if sure and len(english) < 80 else None
    if english.endswith("?"):
        return "question" if len(english) < 50 else None
    if len(english) > 75:
        return "long"
    if len(english) > 32 or english[-1] in ".!…:":
        return "sentence"
    if _ACTION_KEY.search(key) and len(english) < 20:
        return "action"
    return "short" if len(english) < 12 else "title"


class Words:
    """Draws phrases for one screen, and repeats none while others are left."""

    def __init__(self, rng: Random, strings: Strings, language: str) -> None:
        self._rng, self._strings, self.language = rng, strings, language
        self._used: set[str] = set()

    def say(self, english: str) -> Phrase:
        """Translates a term. It stays in English if no translation is known."""
        if self.language == "en":
            return Phrase(english, english)
        return Phrase(self._strings.translations.get((self.language, english.casefold()), english), english)

    def pick(self, pool: str) -> Phrase:
        own = [self.say(entry.text)._replace(icon=entry.icon) for entry in vocabulary()[pool]]
        translated = own if self.language == "en" else [p for p in own if p.text != p.english]
        real = self._strings.sorts.get((self.language, _STAND_INS.get(pool, "")), [])
        real = self._rng.sample(real, min(len(real), 8))
        own_first = self._rng.random() < (0.65 if self.language == "en" else min(0.4, len(translated) / 30))
        for choices in (translated, real, own) if own_first else (real, translated, own):
            if fresh := [phrase for phrase in choices if phrase.text not in self._used]:
                phrase = self._rng.choice(fresh)
                self._used.add(phrase.text)
                return phrase
        return self._rng.choice(own)
