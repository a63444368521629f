"""Tests a judge against the marks that GUI Bench's authors published for six models' answers."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path
from statistics import StatisticsError, correlation, fmean

from pydantic import BaseModel

from training.common.jsonfile import RawRow, read_rows
from training.evaluation import judge
from training.evaluation.runner import Runner
from vga_common.errors import InputError


class Case(BaseModel, frozen=True):
    model: str
    question: str
    answer: str
    candidate: str
    mark: float


def read_cases(path: Path) -> list[Case]:
    rows = [
        RawRow(place, fields | {"model": name, "candidate": text, "mark": fields[f"{name}_score"]})
        for place, fields in read_rows(path)
        for key, text in fields.items()
        if f"{(name := key.removeprefix('answer_'))}_score" in fields
    ]
    if not rows:
        raise InputError(f"{path} has no pair of answer_MODEL and MODEL_score fields.")
    return [row.parse(Case) for row in rows]


def compare(cases: Sequence[Case], grader: judge.Judge, runner: Runner) -> str:
    judgements, failures = runner.run(
        "Judging",
        lambda i: grader.mark(cases[i].question, cases[i].answer, cases[i].candidate),
        judge.Judgement,
        [[i] for i in range(len(cases))],
        [[case.model_dump() for case in cases], grader.identity],
    )
    if failures:
        raise InputError(f"{len(failures)} answers were not judged: {failures[min(failures)]}")
    runner.finish()
    ours = [fmean(judgements[i].marks) for i in range(len(cases))]
    lines = [f"{'model':<12}{'published':>10}{'this judge':>12}"]
    for model in dict.fromkeys(case.model for case in cases):
        pairs = [(case.mark, mark) for case, mark in zip(cases, ours, strict=True) if case.model == model]
        published, judged = (10 * fmean(marks) for marks in zip(*pairs, strict=True))
        lines.append(f"{model:<12}{published:>10.1f}{judged:>12.1f}")
    try:
        together = f"{correlation([case.mark for case in cases], ours):.2f}"
    except StatisticsError:
        together = "none, because one side gave every answer the same mark"
    return "\n".join([*lines, f"Correlation over {len(cases)} answers: {together}"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="the authors' question_gpt4_score_1.json")
    parser.add_argument("--judge-url", required=True)
    parser.add_argument("--judge-model")
    args = parser.parse_args()
    try:
        cases = read_cases(args.file)
        with judge.connect(args.judge_url, args.judge_model) as grader:
            print(compare(cases, grader, Runner(Path("vga-eval"), concurrency=4)))
    except (InputError, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
