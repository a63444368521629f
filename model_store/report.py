"""What `vga models` prints. Tables are plain columns that are never cut, so that versions can be copied."""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any, Self

from rich.filesize import decimal

from model_store.names import DEFAULT_ALIAS
from model_store.records import (
    PICK,
    AliasEntry,
    AnyPath,
    Evaluation,
    Manifest,
    default_path,
    fastest_accurate_path,
    trust_in_points,
)
from model_store.store import Store
from vga_common.errors import InputError


class Details(Manifest):
    """A manifest, with what the rest of the store says about its version."""

    aliases: list[str]
    ancestors: list[str]
    evaluations: list[Evaluation]
    auto: dict[str, AnyPath]
    history: dict[str, list[AliasEntry]]

    @classmethod
    def of(cls, store: Store, reference: str) -> Self:
        """A bare name shows its production version, or its newest when nothing is in production."""
        if "@" not in reference and DEFAULT_ALIAS not in store.aliases(reference):
            reference = store.versions(reference)[-1].reference
        manifest = store.manifest(reference)
        aliases = store.aliases(manifest.name)
        evaluations = store.evaluations(manifest.name, manifest.version)
        tasks = sorted({evaluation.task for evaluation in evaluations})
        return cls(
            **dict(manifest),
            aliases=[alias for alias, version in aliases.items() if version == manifest.version],
            ancestors=_ancestors(store, manifest),
            evaluations=evaluations,
            auto={
                task: default_path(evaluations, task)
                for task in tasks
                if fastest_accurate_path(evaluations, task)
            },
            history={alias: store.history(manifest.name, alias) for alias in aliases},
        )

    def text(self) -> str:
        trust = trust_in_points(self.evaluations, default_path(self.evaluations, "locate"))
        facts = {
            "Added": _when(self.time),
            "Aliases": ", ".join(self.aliases),
            "Lineage": " <- ".join([self.reference, *self.ancestors])
            if self.ancestors
            else "no parent recorded",
            "Data": self.lineage.data_digest,
            "Config": self.lineage.config and json.dumps(self.lineage.config),
            "Auto": "; ".join(f"{task}: {_path(path)}" for task, path in self.auto.items()),
            "Points": trust and f"grounded where the screen leaves them open; {trust:.1%} were right",
        }
        steps = [
            (alias, e.step, _when(e.time), e.action, e.version, e.previous or "-", _forced(e))
            for alias, entries in self.history.items()
            for e in entries
        ]
        files = [(file.path, decimal(file.size), file.sha256) for file in self.files]
        evaluations = [(self.version, evaluation) for evaluation in self.evaluations]
        sections = [
            f"{headline(self)}\n" + _table((label, fact) for label, fact in facts.items() if fact),
            _table([("FILE", "SIZE", "SHA-256"), *files]),
            evaluations_table(evaluations) if evaluations else "No evaluations.",
            _table([("ALIAS", "STEP", "TIME", "ACTION", "TO", "FROM", ""), *steps])
            if steps
            else "No aliases.",
        ]
        return "\n\n".join(sections)


def headline(manifest: Manifest) -> str:
    converted = f", converted from {manifest.converted_from}" if manifest.converted_from else ""
    return f"{manifest.reference} ({manifest.family}, {decimal(manifest.size)}{converted})"


def listing(store: Store, names: Iterable[str]) -> list[dict[str, Any]]:
    rows = []
    for name in names:
        aliases = store.aliases(name)
        for manifest in store.versions(name):
            row = manifest.model_dump(mode="json", include={"name", "version", "family", "time"})
            pointing = [alias for alias, version in aliases.items() if version == manifest.version]
            rows.append(row | {"size": manifest.size, "aliases": pointing})
    return rows


def versions_table(rows: Iterable[dict[str, Any]]) -> str:
    lines = [("NAME", "VERSION", "FAMILY", "SIZE", "ADDED", "ALIASES")]
    for row in rows:
        added, aliases = _when(datetime.fromisoformat(row["time"])), ", ".join(row["aliases"])
        lines.append((row["name"], row["version"], row["family"], decimal(row["size"]), added, aliases))
    return _table(lines)


def evaluations_table(rows: Iterable[tuple[str, Evaluation]]) -> str:
    lines = [("VERSION", "DATASET", "TASK", "METRIC", "SERVED", "OWN TEXT", "ROWS", "PATH", "MEDIAN")]
    for version, e in rows:
        dataset = f"{e.dataset} ({e.digest[:8]})"
        score = f"{e.score:.4g} [{e.interval[0]:.4g}, {e.interval[1]:.4g}]"
        path, median = _path(e.path or (e.resolution, e.screen_text)), f"{e.median_seconds:.2f} s"
        lines.append(
            (version, dataset, e.task, e.metric, score, str(e.own or "-"), str(e.rows), path, median)
        )
    return _table(lines)


def _ancestors(store: Store, manifest: Manifest) -> list[str]:
    """Parents, nearest first, as far as this store knows them."""
    ancestors: list[str] = []
    with suppress(InputError):
        while (parent := manifest.lineage.parent) and parent not in ancestors:
            ancestors.append(parent)
            if "@" not in parent:
                break
            manifest = store.manifest(parent)
    return ancestors


def _forced(entry: AliasEntry) -> str:
    return f"forced: {entry.overrode or 'the gate would have passed it.'}" if entry.forced else ""


def _path(path: AnyPath | tuple[str, bool | None]) -> str:
    if not isinstance(path, tuple):
        return PICK
    resolution, screen_text = path
    return resolution + {True: " with text", False: " without text", None: ""}[screen_text]


def _when(time: datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M:%S %Z}"


def _table(rows: Iterable[Sequence[object]]) -> str:
    # A dataset's name is someone's text: it must not carry line breaks or escapes to the terminal.
    cells = [["".join(c if c.isprintable() else "?" for c in str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
