"""Question sets that people labelled, as conversations to mix in."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from screens.grounding.replies.wording import NOT_ON_SCREEN
from screens.language.values import compare
from screens.language.words import spelling
from training.common.datasets import NO_ANSWER, Row, load
from training.common.jsonfile import read_rows
from training.common.subsets import Exchange
from training.data.writing.facts import Fact
from vga_common.errors import InputError

SUBSET = "questions"


class Question(NamedTuple):
    file_name: str
    group: str
    """Questions of one group are turns of one sample."""
    row: Row
    sentence: str
    """The answer written out, where the set has that."""


def read_questions(paths: Iterable[Path]) -> dict[Path, list[Question]]:
    """Groups the questions by the resolved path of their screen."""
    found = defaultdict(list)
    for path in dict.fromkeys(paths):
        dataset = load(path, hierarchies=False)
        if dataset.shape == "extract":
            raise InputError(f"{path} is an extract set, which no model answers, so it cannot be mixed in.")
        sentences = {raw.place: raw.fields.get("full_answer") for raw in read_rows(path)}
        for row in dataset.rows:
            sentence = sentences[row.place]
            group = row.place if dataset.shape == "llava" else ""
            question = Question(path.name, group, row, sentence if isinstance(sentence, str) else "")
            found[row.image.resolve()].append(question)
    return dict(found)


def exchange(question: Question, facts: Sequence[Fact]) -> Exchange | None:
    """Adds a referent if the answer is surely one element. Gives None if a box holds nothing to name."""
    row = question.row
    if row.true is not None:
        return Exchange(f"Is this true? {row.question}", "Yes." if row.true else "No.")
    if row.boxes:
        inside = [fact for fact in facts if any(box.contains(*fact.element.tap) for box in row.boxes)]
        return Exchange(row.question, f"Tap {inside[0].phrase}, at {inside[0].point}.") if inside else None
    # Where raters disagree on whether the screen has the answer, the majority decides.
    answers = [answer for answer in row.answers if answer != NO_ANSWER]
    if 2 * len(answers) <= len(row.answers):
        return Exchange(row.question, NOT_ON_SCREEN)
    answer = question.sentence.strip() if question.sentence not in ("", NO_ANSWER) else answers[0].strip()
    # A count or a sum may equal some number on the screen by chance.
    read = question.sentence or any(map(str.isalpha, answers[0]))
    shown = [fact for fact in facts if _says(fact.element.text, answers[0])]
    if read and shown and not question.group:
        answer = f"{answer.removesuffix('.')}. See {shown[0].phrase}."
    return Exchange(row.question, answer)


def _says(shown: str, answer: str) -> bool:
    """Spelling alone would miss a sign or a currency."""
    return bool(shown) and spelling(shown) == spelling(answer) and bool(compare(shown, "=", answer))
