"""python -m training.shipped.locator SCREENS LABELS... [--questions FILE]... [--ablate]"""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from safetensors.numpy import save_file

from screens.grounding.locate.features import Featurizer
from screens.grounding.locate.locator import WEIGHTS, feature_names
from screens.language.embedding import Embedder
from screens.runtime import Floats
from training.shipped.labelled import LabelledScreen, fold
from training.shipped.locator.encoder import fit_adapters
from training.shipped.locator.glossary import read_glossary
from training.shipped.locator.labels import View, read_labels, read_questions, read_views
from training.shipped.locator.samples import Case, common_labels, literal_words, make_cases, samples
from training.shipped.locator.scorer import fit_scorer
from training.shipped.locator.task import fit_task
from training.shipped.locator.validation import HEADER, calibrate, held_out_chances, outcomes, table_row
from vga_common.errors import InputError
from vga_common.outputs import check_output, replacing

_NETWORKS = 4
_EPOCHS = 12


def fit(views: Sequence[View], questions: Sequence[LabelledScreen], out: Path, ablate: bool) -> None:
    glossary = read_glossary()
    views = [view for view in views if view.elements]
    halves = [[view for view in views if fold(view.row.image, 2) == half] for half in (0, 1)]
    *half_adapters, adapter = fit_adapters(halves, glossary)

    # The scorer must learn how far to trust an encoder on screens that the encoder never saw.
    featurizers = []
    for half, factors in zip(halves, half_adapters, strict=True):
        embedder = Embedder(factors)
        featurizers.append(Featurizer(embedder, common_labels(glossary, embedder), literal_words(half)))
    cases = make_cases(list(zip(halves[::-1], featurizers, strict=True)))
    results = outcomes(cases, held_out_chances(cases, _NETWORKS, _EPOCHS))
    print(HEADER, table_row("As shipped", results), sep="\n")
    if ablate:
        _ablate(cases, feature_names(featurizers[0])["scorer"])

    embedder = Embedder(adapter)
    rows = list({view.row.image: view.row for view in views}.values())
    task, report = fit_task([*rows, *questions], glossary, embedder)
    print(report)
    heads: dict[str, dict[str, Floats]] = {
        "adapter": adapter,
        "labels": {"common": common_labels(glossary, embedder)},
        "scorer": fit_scorer(samples(cases), _NETWORKS, _EPOCHS),
        "calibration": calibrate(results)._asdict(),
        "task": {"weights": task},
    }
    tensors = {
        f"{head}/{name}": np.ascontiguousarray(tensor, np.float16)
        for head, named in heads.items()
        for name, tensor in named.items()
    }
    metadata = {"literal": literal_words(views), "features": feature_names(featurizers[0])}
    with replacing(out) as file:
        save_file(tensors, file, {key: json.dumps(value) for key, value in metadata.items()})
        file.chmod(0o644)


def _ablate(cases: Sequence[Case], names: Sequence[str]) -> None:
    """Prints the scores without each group of features. One network is enough to compare them."""
    groups = [name.partition(".")[0] for name in names]
    for dropped in ("", *dict.fromkeys(groups)):
        kept = np.array(groups) != dropped
        fewer = [case._replace(features=case.features[:, kept]) for case in cases]
        title = f"Without {dropped}" if dropped else "One network"
        print(table_row(title, outcomes(fewer, held_out_chances(fewer, 1, _EPOCHS))), flush=True)


def _screen_files(folder: Path, labels: Sequence[Path]) -> list[Path]:
    images = [folder / row.image for row in read_labels(labels)]
    return [image.with_suffix(suffix) for image in images for suffix in (image.suffix, ".json", ".xml")]


def main(
    screens: Annotated[
        Path, typer.Argument(exists=True, file_okay=False, help="Screenshots and hierarchies.")
    ],
    labels: Annotated[list[Path], typer.Argument(exists=True, dir_okay=False, help="Labelled requests.")],
    questions: Annotated[
        list[Path] | None,
        typer.Option(exists=True, dir_okay=False, help="More rows of `image` and `question`, for the task."),
    ] = None,
    out: Annotated[Path, typer.Option(dir_okay=False)] = WEIGHTS,
    ablate: Annotated[bool, typer.Option(help="Also score without each group of features.")] = False,
) -> None:
    """Fit the locator, and print its scores on held-out screens."""
    try:
        if not out.parent.is_dir():
            raise InputError(f"{out.parent} is not a folder.")
        check_output(out, [*labels, *(questions or []), *_screen_files(screens, labels)])
        more = read_questions(questions or [])
        fit([view for row in read_labels(labels) for view in read_views(screens, row)], more, out, ablate)
    except InputError as error:
        raise SystemExit(str(error)) from None


if __name__ == "__main__":
    typer.run(main)
