"""Evaluations attached to a version in the model store."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from statistics import median

from model_store.names import is_version
from model_store.records import (
    FULL_PATH,
    MIN_ABSENT,
    MIN_POINTS,
    MIN_RIGHT_PERCENT,
    MIN_SCREENS,
    PICK,
    AnyPath,
    Evaluation,
    OwnScore,
    ServingPath,
    Unconfirmed,
    default_path,
    trust_in_points,
)
from model_store.resolve import resolve
from model_store.store import Store
from screens.grounding.replies.taps import ONLY_THE_MODEL
from screens.prompt.families import load_family
from screens.prompt.template import ChatTemplate
from training.common.datasets import Dataset
from training.evaluation.clients.gateway import Gateway, Options
from training.evaluation.clients.picks import Picks
from training.evaluation.evaluate import Result, evaluate
from training.evaluation.judge import Judge
from training.evaluation.own_text import CANNOT_POINT, MIN_FALSE_STATEMENTS, OwnText, own_score
from training.evaluation.report import publish
from training.evaluation.runner import Runner
from training.evaluation.scoring import Outcome
from vga_common.errors import InputError
from vga_common.outputs import OutputFolder

# The path that needs the screen's text goes first, so that its time includes reading the screen.
_PATHS: tuple[ServingPath, ...] = (("336", True), ("336", False), FULL_PATH)
_OWN_TEXT = "own-text"


def folder_names(asked: Options) -> list[str]:
    return [*_paths(asked), *[PICK] * _measures_picks(asked), _OWN_TEXT]


def record(
    dataset: Dataset,
    gateway: Gateway,
    runner: Runner,
    judge: Judge | None,
    folders: Mapping[str, OutputFolder],
) -> None:
    """Measures the served paths, and then the model's own text."""
    store = Store()
    version = _stored_version(store, gateway)
    config = resolve(f"{gateway.model}@{version}", store.url, weights=False).folder
    family, asked = load_family(config), gateway.options
    results = []
    for name, options in _paths(asked).items():
        result = evaluate(dataset, replace(gateway, options=options), runner, judge)
        publish(result, folders[name])
        results.append((result, options))
    own = CANNOT_POINT
    if dataset.shape != "grounding" or family.coordinate_scale:
        result = evaluate(dataset, OwnText(gateway, family, dataset.shape), runner, judge)
        publish(result, folders[_OWN_TEXT])
        own = own_score(result, runner, judge)
    if len(results) > 1 and not any(o.reply and o.reply.ran_model for r, _ in results for o in r.outcomes):
        print("The screen alone settled every row, so nothing shows how the model should see a screenshot.")
        results = results[-1:]
    if _measures_picks(asked):
        result = evaluate(dataset, Picks(gateway, ChatTemplate(config, family)), runner, judge)
        publish(result, folders[PICK])
        results.append((result, asked))
    # All are built before any is recorded, since half a comparison could move `auto` to the wrong path.
    earlier = store.evaluations(gateway.model, version)
    evaluations = [_evaluation(result, options, own) for result, options in results]
    chosen = default_path([*earlier, *evaluations], asked.task)
    # The threshold holds only for the view that it was measured on.
    if chosen != FULL_PATH and own.passes_above is not None:
        own = own.model_copy(update={"passes_above": None})
        evaluations = [_evaluation(result, options, own) for result, options in results]
    for evaluation in evaluations:
        store.record(gateway.model, version, evaluation)
    name = _name(*chosen) if isinstance(chosen, tuple) else chosen
    print(f"Recorded on {gateway.model}@{version}. From its next start, {asked.task} takes {name}.")
    _say_trust(earlier, evaluations, chosen)
    if own.passes_above is not None:
        print(f"Its yes may pass what the screen leaves open, above log-odds {own.passes_above:.2f}.")
    elif asked.task == "check":
        print(
            f"No threshold for its yes was measured. That takes {MIN_FALSE_STATEMENTS} false statements, "
            f"and check on {_name(*FULL_PATH)}."
        )
    if own is CANNOT_POINT:
        print(
            "This model gives no points, so its own text took no part. These scores cannot get it promoted."
        )
    else:
        verdict = "That is evidence" if own.is_evidence else "That is no evidence"
        print(f"Its own text scores {own}. {verdict} for promoting it.")


def _say_trust(earlier: Sequence[Evaluation], recorded: Sequence[Evaluation], chosen: AnyPath) -> None:
    tally = next((row.own.unconfirmed for row in recorded if row.own and row.path == chosen), None)
    if tally is None:
        return
    print(
        f"Of its {tally.points} points that the screen left open, on {tally.screens} screens, "
        f"{tally.right} were right. The dataset has {tally.absent} absent targets."
    )
    if trust_in_points([*earlier, *recorded], chosen):
        print("From its next start, such points are grounded.")
    else:
        print(
            f"Such points stay unverified. Grounding them takes {MIN_POINTS} on {MIN_SCREENS} screens, of a "
            f"dataset with {MIN_ABSENT} absent targets, and {MIN_RIGHT_PERCENT}% right, there and over all."
        )


def _measures_picks(asked: Options) -> bool:
    return asked == Options("locate")


def _paths(asked: Options) -> dict[str, Options]:
    """The path that the options name, or else every path that `auto` chooses from."""
    paths = [asked]
    if (asked.resolution, asked.screen_text) == ("auto", None):
        # `check` stays on the view for which the model's threshold is measured.
        paths = [Options(asked.task, *path) for path in ([FULL_PATH] if asked.task == "check" else _PATHS)]
    return {_name(path.resolution, path.screen_text): path for path in paths}


def _stored_version(store: Store, gateway: Gateway) -> str:
    advice = "--record needs a version from the store: `vga models add` it, and serve it as NAME@VERSION."
    if not is_version(gateway.version or ""):
        raise InputError(f"{advice} The gateway serves {gateway.model}.")
    try:
        return store.manifest(f"{gateway.model}@{gateway.version}").version
    except InputError as error:
        raise InputError(f"{advice} {error}") from None


def _name(resolution: str, screen_text: bool | None) -> str:
    return resolution + {True: "-with-text", False: "-without-text", None: ""}[screen_text]


def _evaluation(result: Result, options: Options, own: OwnScore) -> Evaluation:
    tally = unconfirmed(result.outcomes) if result.dataset.shape == "grounding" else None
    figure = next(iter(result.metrics.values()))
    fields = {
        "dataset": result.dataset.name,
        "digest": result.dataset.digest,
        # Two judges' marks are not comparable, so the gate must see two metrics.
        "metric": f"judge:{result.judge['model']}" if result.judge else result.metric,
        "score": figure.value,
        "interval": (figure.low, figure.high),
        "rows": figure.rows,
        "median_seconds": new_screen_seconds(result.outcomes),
        "own": own.model_copy(update={"unconfirmed": tally, "picks": "picks" in result.system}),
    }
    return Evaluation.model_validate(fields | asdict(options))


def unconfirmed(outcomes: Sequence[Outcome]) -> Unconfirmed:
    such = [outcome for outcome in outcomes if outcome.reply and outcome.reply.reason in ONLY_THE_MODEL]
    return Unconfirmed(
        points=len(such),
        right=sum(outcome.score == 1 for outcome in such),
        screens=len({outcome.row.image for outcome in such}),
        absent=sum(not outcome.row.boxes for outcome in outcomes),
    )


def new_screen_seconds(outcomes: Sequence[Outcome]) -> float:
    """The median over each screen's first question that the model ran on, or else over its very first.

    Later ones hit the cache, and those that the screen settles cost the same on every path.
    """
    replies = [(outcome.row.image, outcome.reply) for outcome in reversed(outcomes) if outcome.reply]
    timed = [pair for pair in replies if pair[1].ran_model] or replies
    first = {image: reply.seconds for image, reply in timed}
    return median(first.values())
