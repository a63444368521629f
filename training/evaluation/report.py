"""A result as JSON, as an HTML page and as tables in the terminal."""

import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import rich.box
import rich.console

from screens.geometry import Box
from training.common import unstamped
from training.common.datasets import Dataset, Row
from training.common.gallery import Card, Mark, Table, write_page
from training.evaluation.evaluate import Result
from training.evaluation.metrics import Estimate
from training.evaluation.scoring import BREAKDOWNS, Outcome
from vga_common.outputs import OutputFolder


def output_folder(folder: Path, dataset: Dataset) -> OutputFolder:
    names = "results.json", "report.html"
    return OutputFolder(folder, "vga eval", names, dataset.files, unstamped.of_evaluation)


def publish(result: Result, out: OutputFolder) -> None:
    write(result, out)
    show(_tables(result), out.path / "results.json", out.path / "report.html")


def write(result: Result, out: OutputFolder) -> None:
    with out.writing("results.json") as file:
        file.write_text(json.dumps(_as_json(result), indent=1) + "\n")
    misses = [outcome for outcome in result.outcomes if outcome.score != 1]
    heading = f"{len(misses)} misses, confident mistakes first" if result.metric else "Answers"
    if result.dataset.shape == "grounding":
        heading += ". Green is the label, red is the reply."
    with out.writing("report.html") as file:
        write_page(file, result.dataset.name, cards(misses), heading=heading, tables=_tables(result))


def show(tables: Iterable[Table], *written: Path) -> None:
    console = rich.console.Console(markup=False, emoji=False, highlight=False)
    for table in tables:
        console.print(table.title, style="bold")
        console.print(table.for_terminal(box=rich.box.SIMPLE_HEAD))
    console.print(f"Wrote {' and '.join(map(str, written))}", soft_wrap=True)


def cards(outcomes: Iterable[Outcome]) -> list[Card]:
    return [_card(outcome) for outcome in sorted(outcomes, key=_harm)]


def _harm(outcome: Outcome) -> tuple[object, ...]:
    """Sorts first what a caller would have acted on. An answer that is half right is no such mistake."""
    if outcome.score is None:
        return ()
    confidence = outcome.target.confidence if outcome.target else None
    return (
        outcome.score >= 0.5,
        outcome.verdict is not True,  # A false pass hides a bug, whatever its status.
        outcome.status != "grounded",
        outcome.status != "not_on_screen" and outcome.verdict is None,
        outcome.score,
        -(confidence or 0),
    )


def notes(result: Result) -> list[str]:
    found = list(result.dataset.notes)
    if failed := sum(outcome.error is not None for outcome in result.outcomes):
        found.append(f"Failed requests, counted as misses: {failed}.")
    if result.metric is None:
        found.append("No score: these answers need a judge (--judge-url).")
    return found


def _as_json(result: Result) -> dict[str, Any]:
    dataset = result.dataset
    return {
        "dataset": {"name": dataset.name, "shape": dataset.shape, "digest": dataset.digest},
        "system": result.system,
        "judge": result.judge,
        "notes": notes(result),
        "metric": result.metric,
        "metrics": {name: asdict(figure) for name, figure in result.metrics.items()},
        "calibration": result.calibration and asdict(result.calibration),
        "rows": [
            asdict(o.row)
            | {
                "image": str(o.row.image),
                "hierarchy": o.row.hierarchy and str(o.row.hierarchy),
                "reply": o.reply and o.reply.model_dump(),
                "judgement": o.judgement and o.judgement.model_dump(),
                "error": o.error,
                "score": o.score,
            }
            for o in result.outcomes
        ],
    }


def _tables(result: Result) -> list[Table]:
    rows = result.dataset.rows
    screens = len({row.image for row in rows})
    facts = [("dataset", f"{result.dataset.shape}: {len(rows)} rows on {screens} screens")]
    facts += [(name, str(value)) for name, value in result.system.items() if value is not None]
    facts += [("judge", result.judge["model"])] if result.judge else []
    tables = [Table("Run", (), facts + [("note", note) for note in notes(result)])]
    if result.metrics:
        figures = [
            (name, f"{figure.value:.1f}", f"{figure.low:.1f} to {figure.high:.1f}", str(figure.rows))
            for name, figure in result.metrics.items()
            if name.count("/") < 2
        ]
        tables.append(Table("Scores", ("metric", "score", "95% interval", "rows"), figures))
    tables += [table for field in BREAKDOWNS if (table := _breakdown(result, field))]
    if result.calibration:
        bands = [
            (f"{band.start} to {band.end}", f"{band.confidence:.1f}", f"{band.accuracy:.1f}", str(band.rows))
            for band in result.calibration.bands
        ]
        title = f"Calibration: off by {result.calibration.error:.1f} points"
        tables.append(Table(title, ("confidence", "mean", "right", "taps"), bands))
    return tables


def _breakdown(result: Result, field: str) -> Table | None:
    """One line for each value of the field, and one column for each metric."""
    lines: dict[str, dict[str, Estimate]] = defaultdict(dict)
    for name, figure in result.metrics.items():
        match name.split("/", 2):
            case [metric, by, value] if by == field:
                lines[value][metric] = figure
    columns = [name for name in result.metrics if any(name in line for line in lines.values())]
    cells = [(value, *(cell(line.get(name)) for name in columns)) for value, line in lines.items()]
    return Table(f"By {field}: score (95% interval) of rows", (field, *columns), cells) if cells else None


def cell(figure: Estimate | None) -> str:
    return f"{figure.value:.1f} ({figure.low:.0f}-{figure.high:.0f}) of {figure.rows}" if figure else ""


def _card(outcome: Outcome) -> Card:
    row, reply, target = outcome.row, outcome.reply, outcome.target
    marks = [Mark(box, "right", "label") for box in row.boxes]
    if target:
        bounds = target.bounds or Box(*target.tap, *target.tap)
        label = Mark(bounds, "neutral" if outcome.score is None else "wrong", target.text or "", target.tap)
        marks.append(label)
    facts = {
        "row": Path(row.place).name,
        "screen": row.image.name,
        "kind": row.kind,
        "group": row.group,
        "expected": _expected(row),
        "tap": str(list(target.tap)) if target and row.boxes else None,
        "answer": reply and reply.answer,
        "short": reply and reply.short_answer,
        "verdict": None if row.true is None else json.dumps(outcome.verdict),
        "status": outcome.status,
        "reason": reply and reply.reason,
        "confidence": target and target.confidence,
        "judge": outcome.judgement and outcome.judgement.reasons[0],
        "score": f"{100 * outcome.score:.0f}" if outcome.score else None,
        "error": outcome.error,
    }
    return Card(row.image, row.question, [(k, str(v)) for k, v in facts.items() if v is not None], marks)


def _expected(row: Row) -> str:
    if row.answers:
        return " | ".join(row.answers)
    if row.schema is not None or row.true is not None:
        return json.dumps(row.true if row.schema is None else row.data, ensure_ascii=False)
    return f"a tap in {' or '.join(str(list(box)) for box in row.boxes)}" if row.boxes else "not_on_screen"
