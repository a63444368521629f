"""What a build made and what it dropped: for the terminal, as JSON, and as a page of samples."""

import json
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from screens.geometry import Box
from training.data.drafts import Draft
from training.gallery import Card, Mark, Table, write_page
from vga_common.outputs import OutputFolder

SHOWN = 60
_LISTED = 20


class Shown(NamedTuple):
    image: Path
    id: str
    draft: Draft


@dataclass
class Report:
    seed: int
    files: dict[str, int] = field(default_factory=dict)
    screens: dict[str, int] = field(default_factory=dict)
    subsets: dict[str, dict[str, int]] = field(default_factory=dict)
    need_teacher: dict[str, str] = field(default_factory=dict)
    tally: Counter[tuple[str, str, str]] = field(default_factory=Counter)
    teachers: dict[str, Any] = field(default_factory=dict)
    last_failure: str = ""
    broken: dict[str, str] = field(default_factory=dict)
    unreadable_hierarchies: dict[str, str] = field(default_factory=dict)
    stale: list[str] = field(default_factory=list)
    copies: list[str] = field(default_factory=list)
    shown: list[Shown] = field(default_factory=list)

    def tables(self) -> list[Table]:
        columns = ("wanted", "train", "by_teacher", "validation")
        tables = [
            Table(
                "Samples",
                ("subset", *(column.replace("_", " ") for column in columns)),
                [(name, *(str(counts[c]) for c in columns)) for name, counts in self.subsets.items()],
            ),
            Table(
                "Screens", (), [(name.replace("_", " "), str(count)) for name, count in self.screens.items()]
            ),
            Table(
                "Repaired and dropped",
                ("source", "outcome", "cause", "count"),
                [(*key, str(count)) for key, count in sorted(self.tally.items())],
            ),
        ]
        return [table for table in tables if table.rows]

    def notes(self) -> list[str]:
        notes = []
        for title, lines in (
            ("Skipped", [f"{name}: {cause}" for name, cause in self.broken.items()]),
            (
                "Hierarchy not used for",
                [f"{name}: {why}" for name, why in self.unreadable_hierarchies.items()],
            ),
            ("Stale pair", [f"{name}: its hierarchy describes another screen." for name in self.stale]),
        ):
            notes += [f"{title} {line}" for line in lines[:_LISTED]]
            notes += [f"... and {len(lines) - _LISTED} more in report.json."] * (len(lines) > _LISTED)
        if self.copies:
            notes.append(f"Files that are exact copies of another, and were used once: {len(self.copies)}.")
        if self.screens["validation"] and self.screens["apps"] == 1:
            notes.append("Only one app is known, so validation cannot stand for unseen apps.")
        if spent := self.teachers.get("spent"):
            notes.append(
                f"Spent {spent.get('prompt_tokens', 0):,} prompt and {spent.get('completion_tokens', 0):,} "
                f"reply tokens on {spent['requests']:,} requests."
            )
        if self.last_failure:
            notes.append(
                f"Some requests failed, and the next run asks them again. The last: {self.last_failure}"
            )
        notes += [
            f"{name} needs the {role} teacher: give --{role}-teacher-url."
            for name, role in self.need_teacher.items()
        ]
        return notes

    def write(self, out: OutputFolder) -> None:
        facts = {name: value for name, value in vars(self).items() if name not in ("shown", "tally")}
        facts["checks"] = [
            {"source": source, "outcome": outcome, "cause": cause, "count": count}
            for (source, outcome, cause), count in sorted(self.tally.items())
        ]
        with out.writing("report.json") as partial:
            partial.write_text(json.dumps(facts, indent=2) + "\n", "utf-8")
        cards = [
            Card(
                image,
                f"{draft.subset}, from {draft.source}",
                [*(pair for turn in draft.exchanges for pair in zip("QA", turn, strict=True)), ("id", name)],
                [Mark(Box(*box)) for box in draft.boxes],
            )
            for image, name, draft in self.shown
        ]
        notes = [Table("Notes", (), [(note,) for note in self.notes()])] * bool(self.notes())
        heading = f"{len(cards)} samples drawn at random"
        with out.writing("report.html") as partial:
            write_page(partial, "Dataset", cards, heading=heading, tables=self.tables() + notes)
