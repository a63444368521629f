"""Derives true and false statements, for the `check` task, from grounding and ScreenQA labels.

Only the labels are read, never the pixels, so the set does not favour what our own reader can see.
"""

import argparse
import json
import os
import random
import re
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from training.common.datasets import NO_ANSWER, Row, load
from training.evaluation.metrics import tokens
from vga_common.errors import InputError
from vga_common.outputs import check_output, replacing

_TARGET = re.compile(
    r"(?:tap|press|click|hit|select|choose|pick|open|go to|where is|where are|where's)(?: on)? ([^,]+?)[?.]?",
    re.IGNORECASE,
)
_PRESENT = ("The screen shows {}.", "I can see {} on this screen.", "This page has {}.")
_ABSENT = ("The screen does not show {}.", "I cannot see {} on this screen.")
_STATE = re.compile(r"what(?: is|'s) the (?:current )?(?:status|setting) of (.+)", re.IGNORECASE)
# A question, the statement that answers it, and its kind. `subject` decides which answers are alike.
_FORMS = (
    (
        r"which (?P<subject>\w+) (?:is|was) (?:currently )?selected",
        "The selected {subject} is {}.",
        "selection",
    ),
    (r"what(?: is|'s) the selected (?P<subject>\w+)", "The selected {subject} is {}.", "selection"),
    (r"how many (?P<subject>.+?) are there", "The number of {subject} is {}.", "number"),
    (
        r"how many (?P<subject>.+?) are (?P<where>(?:in|on) .+)",
        "The number of {subject} {where} is {}.",
        "number",
    ),
    (r"(?:what|who|how much)(?: is|'s) the (?P<subject>.+)", "The {subject} is {}.", "text"),
)


class Statement(NamedTuple):
    source: Row
    kind: str
    text: str
    true: bool


class _Fact(NamedTuple):
    row: Row
    kind: str
    topic: str
    before: str
    value: str
    after: str

    def saying(self, value: str) -> Statement:
        shown = value if self.kind == "number" else f'"{value}"'
        return Statement(self.row, self.kind, self.before + shown + self.after, value == self.value)


def derive(grounding: Sequence[Row], screenqa: Sequence[Row], seed: int) -> list[Statement]:
    """Every kind has as many true statements as false ones."""
    rng = random.Random(seed)
    answerable = [row for row in screenqa if NO_ANSWER not in row.answers]
    statements = [*_presence(grounding, rng), *_states(answerable), *_values(answerable, rng)]
    rng.shuffle(statements)
    return statements


def _presence(rows: Sequence[Row], rng: random.Random) -> Iterator[Statement]:
    present: list[tuple[Row, str]] = []
    absent: list[tuple[Row, str]] = []
    for row in rows:
        if row.kind not in ("intent", "referent") and (match := _TARGET.fullmatch(row.question.strip())):
            name = match[1] if match[1].lower().startswith("the ") else f'"{match[1]}"'
            (present if row.boxes else absent).append((row, name))
    count = min(len(present), len(absent))
    for pair in zip(rng.sample(present, count), rng.sample(absent, count), strict=True):
        # Both get one wording, so that the wording says nothing about the truth.
        wording = rng.choice(_PRESENT + _ABSENT)
        for row, name in pair:
            yield Statement(row, "presence", wording.format(name), bool(row.boxes) == (wording in _PRESENT))


def _states(rows: Sequence[Row]) -> Iterator[Statement]:
    for row in rows:
        said = {answer.lower() for answer in row.answers}
        on, off = bool(said & {"on", "enabled"}), bool(said & {"off", "disabled"})
        if on != off and (match := _STATE.fullmatch(_question(row))):
            subject = match[1][0].upper() + match[1][1:]
            yield Statement(row, "state", f"{subject} is turned on.", on)
            yield Statement(row, "state", f"{subject} is turned off.", off)


def _values(rows: Sequence[Row], rng: random.Random) -> Iterator[Statement]:
    facts = [fact for row in rows if (fact := _fact(row))]
    alike: dict[object, list[str]] = defaultdict(list)
    for fact in facts:
        for key in _likenesses(fact):
            alike[key].append(fact.value)
    for fact in facts:
        right = {token for answer in fact.row.answers for token in tokens(answer)}
        # False values from the same screen are preferred, because they are the hardest to reject.
        pools = [rng.sample(alike[key], min(len(alike[key]), 20)) for key in _likenesses(fact)]
        options = [value for pool in pools for value in pool if right.isdisjoint(tokens(value))]
        if fact.kind == "number":
            altered = _altered(fact.value, rng)
            options += [] if any(tokens(altered) == tokens(a) for a in fact.row.answers) else [altered]
        if options:
            yield fact.saying(fact.value)
            yield fact.saying(options[0])


def _likenesses(fact: _Fact) -> list[object]:
    if fact.kind == "number":
        return [(fact.row.image, re.sub(r"\d+", "0", fact.value))]
    return [(fact.row.image, fact.topic), (fact.kind, fact.topic)]


def _fact(row: Row) -> _Fact | None:
    question = _question(row)
    # The shortest answer is the nearest to what the screen prints.
    value = min(row.answers, key=lambda answer: (not re.search(r"\d", answer), len(answer))).strip(' ".')
    dangling = question.endswith((" at", " to", " for", " of", " in", " on", " about"))
    if dangling or _STATE.fullmatch(question) or '"' in value or not tokens(value):
        return None
    for pattern, form, kind in _FORMS:
        if match := re.fullmatch(pattern, question, re.IGNORECASE):
            before, after = (part.format(**match.groupdict()) for part in form.split("{}"))
            topic = re.split(r" (?:of|for|in|on) ", match["subject"].lower())[0].split()[-1]
            numeric = re.match(r"\W?\d++(?!st|nd|rd|th)", value)
            if kind == "number" and not numeric:
                return None
            return _Fact(row, "number" if numeric else kind, topic, before, value, after)
    return None


def _question(row: Row) -> str:
    return " ".join(row.question.replace("\u2019", "'").split()).rstrip("? ")


def _altered(value: str, rng: random.Random) -> str:
    """One digit of the first number moved by one or two, which keeps a time or a price plausible."""

    def move(match: re.Match[str]) -> str:
        digit = int(match[0])
        return str(rng.choice([d for d in range(1, 10) if 0 < abs(d - digit) <= 2]))

    return re.sub(r"\d(?!\d)", move, value, count=1)


def write(statements: Sequence[Statement], path: Path) -> None:
    lines = []
    folder = path.parent.resolve()
    for source, kind, text, true in statements:
        files = {"image": source.image, "hierarchy": source.hierarchy}
        paths = {key: os.path.relpath(file.resolve(), folder) for key, file in files.items() if file}
        lines.append(json.dumps(paths | {"kind": kind, "statement": text, "true": true}) + "\n")
    with replacing(path) as partial:
        partial.write_text("".join(lines))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("grounding", type=Path)
    parser.add_argument("screenqa", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    try:
        grounding, screenqa = load(args.grounding), load(args.screenqa)
        check_output(args.out, [*grounding.files, *screenqa.files])
        if (grounding.shape, screenqa.shape) != ("grounding", "screenqa"):
            raise InputError(
                f"Expected grounding, then screenqa; got {grounding.shape}, then {screenqa.shape}."
            )
        statements = derive(grounding.rows, screenqa.rows, args.seed)
        if not statements:
            raise InputError("No question in these files has a form that can become a statement.")
        write(statements, args.out)
    except (InputError, OSError) as error:
        sys.exit(str(error))
    print(f"Wrote {len(statements)} statements, half of them true, to {args.out}")


if __name__ == "__main__":
    main()
