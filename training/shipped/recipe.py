"""Writes the data that trains the embedded adapter (`small.yaml`) and its ablations."""

import argparse
import json
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random
from typing import NamedTuple

from pydantic import BaseModel

from screens.language.query import Task
from training.common.cache import CACHE, digest
from training.common.datasets import NO_ANSWER, load
from training.common.jsonfile import read_rows
from training.common.llava import to_turns
from training.common.parallel import cores
from training.data import build
from training.shipped.labelled import fold, read_labelled
from vga_common.errors import InputError
from vga_common.outputs import OutputFolder

REFUSAL = "no answer"
_LABELS = Path(__file__).with_name("labels")
_OPEN_ANSWERS = Path(__file__).with_name("open_answers.jsonl")


class Asked(NamedTuple):
    task: Task | None
    question: str
    answer: str
    worth: float = 1
    """Screens are taken in order of their questions' worth, since most of the cost is the screen's."""


class _Open(BaseModel):
    image: str
    question: str
    answer: str


def write(
    screens: Path, question_sets: Sequence[Path], out: Path, count: int, fac_count: int, held: int
) -> None:
    outputs = {folder: _claim(folder, question_sets) for folder in (out, out / "held-out")}
    by_screen: dict[str, dict[str, Asked]] = defaultdict(dict)
    for image, asked in (*_model_labelled(), *_rated(question_sets), *_open()):
        if (screens / image).is_file():
            by_screen[image][asked.question] = asked
    ranked = sorted(by_screen, key=lambda image: (-sum(a.worth for a in by_screen[image].values()), image))
    # Fold 0 is kept for scoring, so the model must not have seen it.
    trained = [image for image in ranked if fold(image, 3)][:count]
    held_out = sorted((image for image in ranked if not fold(image, 3)), key=digest)[:held]
    if not trained or not held_out:
        raise InputError(f"{screens} holds too few of the labelled screens.")
    for folder, images, built in ((out, trained, fac_count), (out / "held-out", held_out, len(held_out))):
        links = folder / "screens"
        links.mkdir(parents=True)
        for image in images[:built]:
            for path in (screens / image).with_suffix(".json"), (screens / image).with_suffix(".xml"):
                if path.is_file():
                    (links / path.name).symlink_to(path.resolve())
            (links / image).symlink_to((screens / image).resolve())
        if folder != out:
            (folder / CACHE).symlink_to(Path("..", CACHE))
        build.build(links, folder, build.Options(per_screen=5, validation=0, workers=cores()))
        samples = [_sample(screens / image, asked) for image in images for asked in by_screen[image].values()]
        with outputs[folder].writing("questions.json") as partial:
            partial.write_text(json.dumps(samples, ensure_ascii=False, indent=0), "utf-8")
        print(f"{folder}: {len(samples):,} questions on {len(images):,} screens")


def _claim(folder: Path, inputs: Sequence[Path]) -> OutputFolder:
    if (folder / "screens").exists():
        raise InputError(f"{folder / 'screens'} already exists. Give a new folder as --out.")
    build.output_folder(folder, inputs)
    return OutputFolder(folder, "python -m training.shipped.recipe", ["questions.json"], inputs)


def _model_labelled() -> Iterator[tuple[str, Asked]]:
    paths = sorted([*_LABELS.glob("part-*.jsonl"), *_LABELS.glob("questions-*.jsonl")])
    for row in read_labelled(paths):
        for asked in row.questions:
            yield row.image, Asked("answer", asked.question, asked.answer or REFUSAL)
        for statement in row.statements:
            # A yes-or-no question also comes as an ordinary one.
            plain = statement.text.endswith("?") and _draw(statement.text) < 0.4
            said = "Yes" if statement.true else "No"
            yield row.image, Asked("answer" if plain else "check", statement.text, said, 0.5)


def _rated(paths: Sequence[Path]) -> Iterator[tuple[str, Asked]]:
    for row in (row for path in paths for row in load(path).rows):
        answer = max(row.answers, key=row.answers.count)
        yield row.image.name, Asked("answer", row.question, REFUSAL if answer == NO_ANSWER else answer, 2)


def _open() -> Iterator[tuple[str, Asked]]:
    """Answers in whole sentences. Most are asked for briefly, so that the model learns not to cut them."""
    for row in (row.parse(_Open) for row in read_rows(_OPEN_ANSWERS)):
        yield row.image, Asked("answer" if _draw(row.answer) < 0.6 else None, row.question, row.answer)


def _draw(text: str) -> float:
    return Random(digest(text)).random()


def _sample(image: Path, asked: Asked) -> dict[str, object]:
    turns = to_turns([(asked.question, asked.answer)])
    return {"image": str(image.resolve()), "task": asked.task, "conversations": turns}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.shipped.recipe", description=__doc__)
    parser.add_argument(
        "screens", type=Path, help="the folder of the screens that training/shipped/labels names"
    )
    parser.add_argument("question_sets", type=Path, nargs="*", help="ScreenQA files about the same screens")
    parser.add_argument("--out", type=Path, required=True, help="a new folder")
    parser.add_argument("--count", type=int, default=230, help="how many screens to take questions from")
    parser.add_argument("--fac-count", type=int, default=32, help="how many of them to build FAC samples on")
    parser.add_argument("--held-out", type=int, default=16, help="how many of fold 0 to write for scoring")
    args = parser.parse_args()
    try:
        write(args.screens, args.question_sets, args.out, args.count, args.fac_count, args.held_out)
    except (InputError, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
