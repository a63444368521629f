"""Scores a gateway on ScreenSpot-v2 and on statements, beside the same model on a plain server."""

import json
import re
import sys
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from training.common.datasets import TASKS, Dataset, assemble, load
from training.common.gallery import Table, write_page
from training.evaluation import report
from training.evaluation.clients import baseline, gateway
from training.evaluation.clients.prediction import System
from training.evaluation.evaluate import Result, evaluate
from training.evaluation.runner import Runner
from training.evaluation.statements import derive
from vga_common.errors import InputError
from vga_common.outputs import OutputFolder

_PLATFORMS = ("mobile", "desktop", "web")
_SIDES = ("gateway", "baseline")
_FILES = ("comparison.json", "comparison.html")
_SHOWN = (
    *("accuracy", "accuracy/kind", "accuracy/group", "grounded_precision", "grounded_coverage"),
    *("wrongly_absent", "false_passes", "false_alarms", "undecided"),
)

Results = Mapping[str, Mapping[str, Result]]
"""For each dataset, the result of each side that could be scored."""


def screenspot(folder: Path, limit: int | None) -> Dataset:
    """Its files as one set. `kind` is the column of the published tables, such as "mobile icon"."""
    files = {platform: folder / f"screenspot_{platform}_v2.json" for platform in _PLATFORMS}
    found = {platform: file for platform, file in files.items() if file.is_file()}
    if not found:
        raise InputError(f"{folder} has none of {', '.join(file.name for file in files.values())}.")
    try:
        rows = [
            replace(row, kind=f"{platform} {row.kind}", group=platform)
            for platform, file in found.items()
            for row in load(file, limit=limit).rows
        ]
    except InputError as error:
        packed = (folder / "screenspotv2_image.zip").exists() and not (folder / "screenspotv2_image").exists()
        raise InputError(f"Unpack screenspotv2_image.zip in {folder} first.") if packed else error from None
    notes = [f"{file.name} is missing, and was left out." for file in files.values() if not file.is_file()]
    return assemble("ScreenSpot-v2", "grounding", rows, notes, list(found.values()))


def statements_of(file: Path, images: Path | None, limit: int | None) -> Dataset:
    dataset = load(file, images=images, limit=limit)
    if dataset.shape == "statements":
        return dataset
    if dataset.shape != "screenqa":
        raise InputError(f"{file} is {dataset.shape}; --statements takes statements or ScreenQA.")
    rows = [
        replace(one.source, question=one.text, kind=one.kind, true=one.true, answers=())
        for one in derive((), dataset.rows, seed=0)
    ]
    if not rows:
        raise InputError(f"No question in {file} has a form that can become a statement.")
    return assemble(file.name, "statements", rows, ["The statements were derived from questions."], [file])


def compare(
    folder: Annotated[Path, Argument(help="ScreenSpot-v2 as it is published, with its archive unpacked.")],
    url: Annotated[str, Option(help="The gateway.")],
    baseline_url: Annotated[str, Option(help="vLLM, serving the same model.")],
    statements: Annotated[Path | None, Option(help="Statements, or ScreenQA to derive them from.")] = None,
    images: Annotated[Path | None, Option(help="The folder of the statements' screens.")] = None,
    model: Annotated[
        str | None, Option(help="The model's name on the baseline server.", show_default="the gateway's")
    ] = None,
    out: Annotated[Path, Option(help="The folder for the results.")] = Path("vga-eval/comparison"),
    limit: Annotated[int | None, Option(min=1, help="Take only the first N rows of each file.")] = None,
    concurrency: Annotated[int, Option(min=1, max=256, help="Screens in flight at once.")] = 8,
    count_failures: Annotated[
        bool, Option("--count-failures", help="Score failed requests as misses.")
    ] = False,
) -> None:
    """Score a deployment beside the same model without VGA. A run that stops resumes where it was."""
    datasets = {"screenspot": screenspot(folder, limit)}
    if statements:
        datasets["statements"] = statements_of(statements, images, limit)
    summary = OutputFolder(out, "compare", _FILES, [file for one in datasets.values() for file in one.files])
    folders = {
        (name, side): report.output_folder(out / f"{name}-{side}", dataset)
        for name, dataset in datasets.items()
        for side in _SIDES
    }
    runner, systems = Runner(out, concurrency), dict[tuple[str, str], System]()
    results: dict[str, dict[str, Result]] = {name: {} for name in datasets}
    with ExitStack() as stack:
        # All connect first, so that a wrong address shows before an hour's work.
        for name, dataset in datasets.items():
            ours = stack.enter_context(gateway.connect(url, gateway.Options(TASKS[dataset.shape])))
            systems[name, "gateway"] = ours
            # These are the names under which `vga engine` serves a Hugging Face id, and anything else.
            served = model or (ours.model if "/" in ours.model else f"{ours.model}@{ours.version}")
            with suppress(baseline.CannotPoint):
                plain = baseline.connect(baseline_url, served, dataset.shape, None, by_family=True)
                systems[name, "baseline"] = stack.enter_context(plain)
        for (name, side), system in systems.items():
            print(f"Scoring the {side} on {datasets[name].name}.", file=sys.stderr)
            results[name][side] = evaluate(datasets[name], system, runner, count_failures=count_failures)
            report.write(results[name][side], folders[name, side])
    _publish(results, summary)
    runner.finish()


def _publish(results: Results, out: OutputFolder) -> None:
    scores = {
        name: {
            side: {"system": result.system, "metrics": {k: asdict(v) for k, v in result.metrics.items()}}
            for side, result in sides.items()
        }
        for name, sides in results.items()
    }
    with out.writing(_FILES[0]) as file:
        file.write_text(json.dumps(scores, indent=1) + "\n")
    lost = [
        ours
        for sides in results.values()
        if "baseline" in sides
        for ours, theirs in zip(sides["gateway"].outcomes, sides["baseline"].outcomes, strict=True)
        if theirs.score == 1 != ours.score
    ]
    tables = [_facts(results), *map(_scores, results.values())]
    with out.writing(_FILES[1]) as file:
        heading = f"{len(lost)} rows that only the baseline got right, with the gateway's reply"
        write_page(file, "With and without VGA", report.cards(lost), heading=heading, tables=tables)
    report.show(tables, *(out.path / name for name in _FILES))


def _facts(results: Results) -> Table:
    every = [(side, result) for sides in results.values() for side, result in sides.items()]
    facts = [(side, str(result.system["model"])) for side, result in every]
    facts += [
        ("note", f"{result.dataset.name}, {side}: {note}")
        for side, result in every
        for note in report.notes(result)
    ]
    if "baseline" not in results["screenspot"]:
        facts.append(("note", "The model writes no points, so the baseline has no score on ScreenSpot-v2."))
    if "statements" not in results:
        facts.append(("note", "No statements were scored; give --statements."))
    return Table("Run", (), list(dict.fromkeys(facts)))


def _scores(sides: Mapping[str, Result]) -> Table:
    ours = sides["gateway"]
    # A plain server calls nothing grounded.
    theirs = sides["baseline"].metrics if "baseline" in sides else {}
    theirs = {name: figure for name, figure in theirs.items() if not name.startswith("grounded")}
    rows = [
        (re.sub("/(kind|group)/", ": ", name, count=1), report.cell(figure), report.cell(theirs.get(name)))
        for name, figure in ours.metrics.items()
        if "/".join(name.split("/")[:2]) in _SHOWN
    ]
    return Table(f"{ours.dataset.name}: score (95% interval) of rows", ("metric", *_SIDES), rows)


def main() -> None:
    cli = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    cli.command()(compare)
    try:
        cli()
    except (InputError, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
