"""Whether a version may replace another. Both its served answers and its raw text must score no worse."""

from collections.abc import Iterable, Sequence

from model_store.records import FULL_PATH, Evaluation, OwnScore, default_path, fastest_accurate_path
from vga_common.errors import InputError

Key = tuple[str, str, str]
"""A dataset's digest, a task and a metric."""


class GateRefusal(InputError):
    """`rows` are the evaluations behind the refusal, each with its version."""

    def __init__(self, reason: str, rows: Sequence[tuple[str, Evaluation]] = ()) -> None:
        super().__init__(f"Not promoted: {reason} --force overrides this.", code="promotion_refused")
        self.reason = reason
        self.rows = rows


def default_scores(evaluations: Sequence[Evaluation]) -> dict[Key, Evaluation]:
    """For each key, the last evaluation that was served in the way that `auto` would choose now."""
    now = {task: default_path(evaluations, task) for task in {e.task for e in evaluations}}
    scores: dict[Key, Evaluation] = {}
    for index, row in enumerate(evaluations):
        if (path := row.path) is None:
            # An option that was not set took the default of that time, which may have changed since.
            resolution, screen_text = fastest_accurate_path(evaluations[:index], row.task) or FULL_PATH
            path = (
                resolution if row.resolution == "auto" else row.resolution,
                screen_text if row.screen_text is None else row.screen_text,
            )
        if path == now[row.task]:
            scores[_key(row)] = row
    return scores


def check_promotion(
    name: str,
    version: str,
    evaluations: Sequence[Evaluation],
    current: str | None,
    current_evaluations: Sequence[Evaluation],
) -> None:
    new, old = default_scores(evaluations), default_scores(current_evaluations)
    required = {_key(row): row for row in current_evaluations} | old
    old_rows = [(current, row) for row in required.values()] if current else []
    if not evaluations:
        raise GateRefusal(f"{version} has no evaluation. Record one with `vga eval --record`.", old_rows)
    rows = [*old_rows, *((version, row) for row in new.values() or evaluations)]
    if not new:
        raise GateRefusal(f"{version} has no evaluation on the path that it would serve by default.", rows)
    if current and not required:
        raise GateRefusal(
            f"the current version, {current}, has no evaluation to compare with. Record both on one dataset.",
            rows,
        )
    new_own, old_own = _own_scores(evaluations), _own_scores(current_evaluations)
    recorded = {_key(row) for row in evaluations}
    if missing := [row for key, row in required.items() if key not in (new if key in old else recorded)]:
        raise GateRefusal(
            f"{version} lacks evaluations that the current version, {current}, has. "
            f"{_advice(name, version, missing)}",
            rows,
        )
    needed = required or ({} if any(own.is_evidence for own in new_own.values()) else new)
    gaps = [
        f"{which} was recorded without the score of its own text. {_advice(name, which, lacking)}"
        for which, wanted, own in ((version, needed, new_own), (current, required, old_own))
        if which and (lacking := [row for key, row in wanted.items() if key not in own])
    ]
    if gaps:
        raise GateRefusal(" ".join(gaps), rows)
    if not any(own.is_evidence for own in new_own.values()):
        raise GateRefusal(
            f"nothing shows that {version} works: on no dataset does its own text clearly beat a model that "
            "knows nothing. Record it on questions or statements with varied answers.",
            rows,
        )
    figures = [(key, "served", row.score, new[key].score) for key, row in old.items()]
    figures += [(key, "own text's", own.score, new_own[key].score) for key, own in old_own.items()]
    for key, kind, before, after in figures:
        if after < before:
            row = required[key]
            raise GateRefusal(
                f"{version} is worse than the current version, {current}: its {kind} {row.task} {row.metric} "
                f"on {row.dataset} is {after:g} against {before:g}.",
                rows,
            )


def _key(row: Evaluation) -> Key:
    return row.digest, row.task, row.metric


def _own_scores(evaluations: Sequence[Evaluation]) -> dict[Key, OwnScore]:
    """The last score of the model's raw text for each key. It does not depend on how it was served."""
    return {_key(row): row.own for row in evaluations if row.own}


def _advice(name: str, version: str, rows: Iterable[Evaluation]) -> str:
    datasets = "; ".join(
        f"{row.dataset!r} ({row.digest[:8]}, {row.rows:,} rows, task {row.task}, {row.metric})"
        for row in rows
    )
    return f"Run `vga eval DATASET --model {name}@{version} --record` on the same data: {datasets}."
