"""The documents that a store holds, and the resolution that `auto` picks from their evaluations."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from statistics import fmean
from typing import Annotated, Any, Final, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    AwareDatetime,
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from model_store.names import VERSION_DIGITS, check_name, check_path
from vga_common.errors import InputError

FORMAT = 1

Version = Annotated[str, Field(pattern=rf"^[0-9a-f]{{{VERSION_DIGITS}}}$")]
# A path is a way of serving: a resolution, and whether the prompt includes the screen's text.
ServingPath = tuple[Literal["336", "anyres"], bool]
FULL_PATH: ServingPath = ("anyres", False)
# On one more path, for `locate`, the model is also given the document and picks an element by number.
PICK: Final = "pick"
AnyPath = ServingPath | Literal["pick"]

MIN_RIGHT_PERCENT = 97
MIN_POINTS, MIN_SCREENS, MIN_ABSENT = 100, 20, 20


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Unconfirmed(Record):
    """The model's points that the verifier neither confirmed nor ruled out."""

    points: int = Field(ge=0)
    right: int = Field(ge=0)
    screens: int = Field(ge=0)
    """How many screens they were on."""
    absent: int = Field(ge=0)
    """How many of the dataset's targets were not there. Only those show whether a model makes one up."""

    @property
    def is_enough(self) -> bool:
        return self.points >= MIN_POINTS and self.screens >= MIN_SCREENS and self.absent >= MIN_ABSENT


class OwnScore(Record):
    """The score of the model's unchecked text, and all else that the first release could not read."""

    score: float
    interval: tuple[float, float]
    blind: float
    """What a model that knows nothing scores on the same rows."""
    passes_above: float | None = None
    """For statements: the log-odds of "yes" above which it passed few enough false ones."""
    unconfirmed: Unconfirmed | None = None
    """For a grounding set, on its evaluation's path."""
    picks: bool = False
    """Whether its evaluation is of the path `PICK`."""

    @property
    def is_evidence(self) -> bool:
        """Whether the model did better than knowing nothing, by more than luck would."""
        return self.interval[0] > self.blind

    def __str__(self) -> str:
        return f"{self.score:.4g} [{self.interval[0]:.4g}, {self.interval[1]:.4g}], blind {self.blind:.4g}"


class Evaluation(Record):
    """One version's score on one task of one dataset, with one way of serving it. Higher is better."""

    dataset: str
    digest: str = Field(min_length=1)
    task: Literal["answer", "locate", "check"]
    metric: str = Field(min_length=1)
    score: float
    interval: tuple[float, float]
    rows: int = Field(gt=0)
    resolution: Literal["auto", "336", "anyres"]
    screen_text: bool | None
    median_seconds: float = Field(ge=0)
    own: OwnScore | None = None
    time: AwareDatetime = Field(default_factory=lambda: datetime.now(UTC))

    @property
    def path(self) -> AnyPath | None:
        """None if an option was left to the default of that time."""
        if self.own and self.own.picks:
            return PICK
        if self.resolution == "auto" or self.screen_text is None:
            return None
        return self.resolution, self.screen_text


class Lineage(Record):
    """Where a checkpoint came from."""

    parent: str | None = None
    config: dict[str, Any] | None = None
    data_digest: str | None = None


class FileEntry(Record):
    path: Annotated[str, AfterValidator(check_path)]
    sha256: str = Field(pattern=r"^[0-9a-f]{64}$")
    size: int = Field(ge=0)


class Manifest(Record):
    name: Annotated[str, AfterValidator(check_name)]
    version: Version
    family: str
    files: tuple[FileEntry, ...] = Field(min_length=1)
    lineage: Lineage = Lineage()
    converted_from: str | None = None
    time: AwareDatetime = Field(default_factory=lambda: datetime.now(UTC))

    @property
    def reference(self) -> str:
        return f"{self.name}@{self.version}"

    @property
    def size(self) -> int:
        return sum(file.size for file in self.files)

    @model_validator(mode="after")
    def _files_are_the_version(self) -> Self:
        if len({file.path for file in self.files}) < len(self.files):
            raise ValueError("two files claim one path")
        if version_of(self.files) != self.version:
            raise ValueError(f"its files do not hash to version {self.version}")
        return self


class AliasEntry(Record):
    """One step in an alias's log."""

    step: int = Field(gt=0)
    action: Literal["promote", "rollback"]
    version: Version
    previous: Version | None
    forced: bool = False
    overrode: str | None = None
    time: AwareDatetime = Field(default_factory=lambda: datetime.now(UTC))


R = TypeVar("R", bound=BaseModel)


def version_of(files: Iterable[FileEntry]) -> str:
    """The hash of what `sha256sum` would print for the files, so equal checkpoints are one version."""
    listing = "".join(f"{file.sha256}  {file.path}\n" for file in sorted(files, key=lambda file: file.path))
    return hashlib.sha256(listing.encode()).hexdigest()[:VERSION_DIGITS]


def encode(record: Record) -> bytes:
    # Older releases refuse unknown fields, so `own` is stored in a separate file, which they never open.
    fields = record.model_dump(mode="json", exclude={"own"})
    return json.dumps({"format": FORMAT, **fields}, indent=2).encode() + b"\n"


def json_object(data: bytes, where: str) -> dict[str, Any]:
    try:
        document = json.loads(data.decode("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{where} is not valid JSON: {error}") from error
    if not isinstance(document, dict):
        raise InputError(f"{where} must hold a JSON object.")
    return document


def validate(kind: type[R], document: dict[str, Any], where: str) -> R:
    try:
        return kind.model_validate(document)
    except ValidationError as error:
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"]))
        cause = first["msg"].removeprefix("Value error, ")
        raise InputError(f"{where} is not valid: {field + ': ' if field else ''}{cause}") from error


def decode(kind: type[R], data: bytes, where: str) -> R:
    document = json_object(data, where)
    found = document.pop("format", None)
    if isinstance(found, int) and found > FORMAT:
        raise InputError(
            f"{where} is in store format {found}, and this vga reads format {FORMAT}. Upgrade vga."
        )
    if found != FORMAT:
        raise InputError(f"{where} is not valid: its format is {found!r}, not {FORMAT}.")
    return validate(kind, document, where)


def fastest_accurate_path(evaluations: Sequence[Evaluation], task: str) -> ServingPath | None:
    """The fastest explicit path that scored no worse than anyres without text, wherever both were measured.

    None when that baseline was never measured for the task. Of repeated measurements, the last counts.
    """
    latest = _latest(evaluations, task)
    # Seconds compare only within one dataset, so a path is ranked by its share of the baseline's time.
    shares: dict[ServingPath, list[float]] = {}
    worse = set()
    for (digest, metric, path), row in latest.items():
        if isinstance(path, tuple) and (baseline := latest.get((digest, metric, FULL_PATH))):
            share = row.median_seconds / baseline.median_seconds if baseline.median_seconds else 1.0
            shares.setdefault(path, []).append(share)
            if row.score < baseline.score:
                worse.add(path)
    return min(
        shares.keys() - worse, key=lambda path: (fmean(shares[path]), path != FULL_PATH, path), default=None
    )


def default_path(evaluations: Sequence[Evaluation], task: str) -> AnyPath:
    """What `auto` takes. Picking must have beaten the path without it, wherever it was measured."""
    latest, plain = _latest(evaluations, task), fastest_accurate_path(evaluations, task) or FULL_PATH
    better = []
    for (digest, metric, path), row in latest.items():
        if path == PICK:
            without = latest.get((digest, metric, plain)) or latest.get((digest, metric, FULL_PATH))
            better.append(without is not None and row.score > without.score)
    return PICK if better and all(better) else plain


def trust_in_points(evaluations: Sequence[Evaluation], path: AnyPath) -> float | None:
    """The share of unconfirmed points that were right on that path, if that makes them `grounded`."""
    rows = [row for key, row in _latest(evaluations, "locate").items() if key[2] == path]
    tallies = [row.own.unconfirmed for row in rows if row.own and row.own.unconfirmed]
    # Datasets may share rows, so one must be enough by itself. The others can only count against it.
    if not any(one.is_enough and 100 * one.right >= MIN_RIGHT_PERCENT * one.points for one in tallies):
        return None
    right, points = sum(one.right for one in tallies), sum(one.points for one in tallies)
    return right / points if 100 * right >= MIN_RIGHT_PERCENT * points else None


def _latest(evaluations: Sequence[Evaluation], task: str) -> dict[tuple[str, str, AnyPath], Evaluation]:
    return {(row.digest, row.metric, row.path): row for row in evaluations if row.task == task and row.path}
