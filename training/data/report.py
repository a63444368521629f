"""What a build made and what it dropped: for the terminal, as JSON, and as a page of samples."""

import json
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from training.common.gallery import Card, Table, write_page
from vga_common.outputs import OutputFolder

_LISTED = 20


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
    cards: list[Card] = field(default_factory=list)

    def tables(self) -> list[Table]:
        columns = ("wanted", "train", "by_teacher", "validation")
        samples = [(name, *(str(counts[c]) for c in columns)) for name, counts in self.subsets.items()]
        screens = [(name.replace("_", " "), str(count)) for name, count in self.screens.items()]
        checks = [(*key, str(count)) for key, count in sorted(self.tally.items())]
        tables = [
            Table("Samples", ("subset", *(column.replace("_", " ") for column in columns)), samples),
            Table("Screens", (), screens),
            Table("Repaired and dropped", ("source", "outcome", "cause", "count"), checks),
        ]
        return [table for table in tables if table.rows]

    def notes(self) -> list[str]:
        notes = []
        for title, causes in (
            ("Skipped", self.broken),
            ("Hierarchy not used for", self.unreadable_hierarchies),
            ("Stale pair", dict.fromkeys(self.stale, "its hierarchy describes another screen.")),
        ):
            notes += [f"{title} {name}: {cause}" for name, cause in list(causes.items())[:_LISTED]]
            notes += [f"... and {len(causes) - _LISTED} more in report.json."] * (len(causes) > _LISTED)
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
        facts = {name: value for name, value in vars(self).items() if name not in ("cards", "tally")}
        facts["checks"] = [
            {"source": source, "outcome": outcome, "cause": cause, "count": count}
            for (source, outcome, cause), count in sorted(self.tally.items())
        ]
        with out.writing("report.json") as partial:
            partial.write_text(json.dumps(facts, indent=2) + "\n", "utf-8")
        notes = [Table("Notes", (), [(note,) for note in self.notes()])] * bool(self.notes())
        heading = f"{len(self.cards)} samples drawn at random"
        with out.writing("report.html") as partial:
            write_page(partial, "Dataset", self.cards, heading=heading, tables=self.tables() + notes)
