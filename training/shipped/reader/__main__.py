"""python -m training.shipped.reader SCREENS LABELS... --replies FILE [--url GATEWAY] [--questions FILE]..."""

import json
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated

import typer

from model_store.resolve import resolve
from screens.grounding import answers, logistic
from screens.image import decode
from screens.prompt.families import load_family
from screens.screen import Screen
from training.shipped.labelled import fold
from training.shipped.reader.labels import Claim, read_labels
from training.shipped.reader.replies import Asked, RawCompletion, collect, read_replies
from training.shipped.reader.scorers import claim_examples, fit_answer_scorers, fit_logistic
from training.shipped.reader.spans import Question, fit_reader, make_samples, open_questions, vocabulary_of
from vga_common.errors import InputError
from vga_common.outputs import check_output
from vga_common.pins import SMOLVLM

_FOLDS = 3


def fit(
    screens: Mapping[str, Screen],
    questions: Sequence[Question],
    claims: Sequence[Claim],
    replies: Mapping[Asked, RawCompletion],
) -> None:
    training_set = [
        *questions,
        *open_questions(sorted(screens), [c[:2] for c in claims if c.text.endswith("?")]),
    ]
    vocabulary = vocabulary_of(training_set)
    samples = make_samples(screens, training_set, vocabulary)
    fit_reader([sample for _, sample in samples], vocabulary, answers.WEIGHTS)
    # The scorers must learn how far to trust a reader on screens that it never saw.
    readers = []
    with tempfile.TemporaryDirectory() as folder:
        for held in range(_FOLDS):
            path = Path(folder, str(held))
            fit_reader([sample for image, sample in samples if fold(image, _FOLDS) != held], vocabulary, path)
            readers.append(answers.Reader(path))

    def unseen(image: str) -> answers.Reader:
        return readers[fold(image, _FOLDS)]

    scorers = fit_answer_scorers(screens, questions, replies, unseen)
    scorers["claim"] = fit_logistic(claim_examples(screens, claims, replies, unseen), 3e-4)
    logistic.WEIGHTS.write_text(json.dumps(scorers, indent=1) + "\n")


def main(
    screens: Annotated[Path, typer.Argument(exists=True, file_okay=False)],
    labels: Annotated[list[Path], typer.Argument(exists=True)],
    replies: Annotated[Path, typer.Option(help="Where the model's replies are kept.")],
    url: Annotated[
        str | None, typer.Option(help="A gateway to ask for the replies that are missing.")
    ] = None,
    questions: Annotated[list[Path] | None, typer.Option(help="A question set in ScreenQA's form.")] = None,
    ask: Annotated[int, typer.Option(help="How many screens to ask the model about.")] = 80,
    base: Annotated[str, typer.Option(help="The served model's base.")] = SMOLVLM,
) -> None:
    """Fit the span scorer and the logistic scorers, and write them into screens/weights."""
    asked, claims = read_labels(labels, questions or [])
    names = sorted({question.image for question in asked} | {claim.image for claim in claims})
    try:
        check_output(replies, [*labels, *(questions or []), *(screens / name for name in names)])
    except InputError as error:
        raise SystemExit(str(error)) from None
    if url:
        family = load_family(resolve(base, weights=False).folder)
        # The embedded model was trained on the other folds.
        unseen = [name for name in names if fold(name, _FOLDS) == 0][:ask]
        wanted: list[Asked] = [(q.image, "answer", q.text) for q in asked if q.image in unseen]
        wanted += [(claim.image, "check", claim.text) for claim in claims if claim.image in unseen]
        collect(url, family, screens, wanted, replies)
    opened = {name: Screen(decode((screens / name).read_bytes())) for name in names}
    fit(opened, asked, claims, read_replies(replies))


if __name__ == "__main__":
    typer.run(main)
