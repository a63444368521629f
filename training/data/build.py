"""From a folder of screens to the dataset: read, split, teach, choose, write."""

import json
import math
import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import IO, Any, NamedTuple

from screens.geometry import Size
from training import unstamped
from training.data import drafts, questions, subsets
from training.data.drafts import ELEMENTS, Draft, Drafts
from training.data.files import Cache, Spool, digest
from training.data.parallel import on_cores
from training.data.report import SHOWN, Report, Shown
from training.data.sources import find_screens
from training.data.split import Identity, Side, split
from training.data.subsets import SUBSETS
from training.data.writing import teacher_prompts as lessons
from training.data.writing.teacher import Request, Teachers
from training.data.writing.templates import TEMPLATES
from training.llava import IMAGE_MARK
from vga_common.errors import InputError
from vga_common.outputs import OutputFolder

CACHE = "cache"
_FILES = (
    "foundation.json",
    "advanced.json",
    "validation.json",
    "screens.jsonl",
    "report.json",
    "report.html",
)
_SIDES: tuple[Side, ...] = ("train", "validation")
_SPARE = 1.5  # Some screens have too few facts for a subset, so the others write more than their share.


@dataclass(frozen=True)
class Options:
    seed: int = 0
    per_screen: float = 3
    validation: float = 0.05
    weights: Mapping[str, float] = field(default_factory=subsets.weights)
    mix: Sequence[Path] = ()
    workers: int = 1


class _Screen(NamedTuple):
    image: Path
    identity: Identity
    size: Size
    hierarchy: str
    outline: int
    """Its ticket in the spool."""
    teachable: bool


class _Entry(NamedTuple):
    """A draft that passed the check. They sort with the teachers' first, then by round, then shuffled."""

    free: bool
    round: int
    shuffle: int
    screen: int
    ticket: int


def output_folder(out: Path, inputs: Iterable[Path]) -> OutputFolder:
    return OutputFolder(out, "vga data build", _FILES, inputs, unstamped.of_build)


def build(folder: Path, out: Path, options: Options, teachers: Teachers | None = None) -> Report:
    images = find_screens(folder)
    asked = questions.read_questions(options.mix)
    outputs = output_folder(out, [*options.mix, *images, *asked])
    out.mkdir(parents=True, exist_ok=True)
    with closing(Spool(out)) as spool:
        builder = _Builder(outputs, options, teachers, spool)
        builder.read(images, asked)
        if teachers:
            builder.teach(teachers)
        return builder.write()


class _Builder:
    def __init__(
        self, outputs: OutputFolder, options: Options, teachers: Teachers | None, spool: Spool
    ) -> None:
        self._outputs, self._options, self._spool = outputs, options, spool
        self._out = outputs.path.resolve()
        self._cache = Cache(self._out / CACHE)
        roles = teachers.servers if teachers else {}
        self._taught = [name for name, subset in SUBSETS.items() if subset.teacher in roles]
        self._shares = subsets.shares(options.weights, [*TEMPLATES, *self._taught])
        self._screens: list[_Screen] = []
        self._sides: list[Side] = []
        self._entries: dict[str, list[_Entry]] = defaultdict(list)
        self._own: set[int] = set()  # Screens of the folder, as against those that only a question set names.
        self._report = Report(options.seed)
        self._report.need_teacher = {
            name: str(subset.teacher)
            for name, subset in SUBSETS.items()
            if options.weights[name] and name not in self._shares
        }

    def read(self, images: Sequence[Path], asked: Mapping[Path, list[questions.Question]]) -> None:
        options, report = self._options, self._report
        tries = {
            name: math.ceil(options.per_screen * share * _SPARE)
            for name, share in self._shares.items()
            if name in TEMPLATES
        }
        # A link keeps its own name, since its hierarchy lies beside it and not beside its target.
        unclaimed = dict(asked)
        jobs = [
            drafts.ReadJob(image, self._cache, options.seed, tries, unclaimed.pop(image.resolve(), ()))
            for image in images
        ]
        jobs += [
            drafts.ReadJob(image, self._cache, options.seed, {}, rest) for image, rest in unclaimed.items()
        ]
        known: dict[str, int] = {}
        readings = on_cores("Reading screens", drafts.read, jobs, options.workers)
        for number, (reading, job) in enumerate(zip(readings, jobs, strict=True)):
            name = self._name(job.image)
            if isinstance(reading, str) or not _is_unicode(name):
                report.broken[name] = reading if isinstance(reading, str) else "Its name is not UTF-8."
                continue
            if reading.warning:
                report.unreadable_hierarchies[name] = reading.warning
            if reading.hierarchy == "stale":
                report.stale.append(name)
            index = known.setdefault(reading.identity.id, len(self._screens))
            if index < len(self._screens):
                report.copies.append(name)
                reading.drafts.kept[:] = [d for d in reading.drafts.kept if d.subset == questions.SUBSET]
            else:
                ticket = self._spool.add(reading.outline)
                teachable = len(reading.outline) > 1
                self._screens.append(
                    _Screen(job.image, reading.identity, reading.size, reading.hierarchy, ticket, teachable)
                )
                if number < len(images):
                    self._own.add(index)
            self._keep(index, reading.drafts)
        if not self._screens:
            name, cause = next(iter(report.broken.items()))
            raise InputError(f"No screen could be read. {Path(name).name}: {cause}")
        self._sides = split([screen.identity for screen in self._screens], options.validation, options.seed)

    def teach(self, teachers: Teachers) -> None:
        plan: dict[int, list[str]] = defaultdict(list)
        for subset in (name for name in self._taught if name in self._shares):
            # The text teacher knows most where there is a hierarchy, so those screens go first.
            text = SUBSETS[subset].teacher == "text"
            ranked = sorted(
                (text and self._screens[i].hierarchy != "used", self._shuffle(subset, i), i)
                for i in self._own
                if self._screens[i].teachable
            )
            for side in _SIDES:
                for index in [i for *_, i in ranked if self._sides[i] == side][: self._quota(subset, side)]:
                    plan[index].append(subset)
        order = sorted(plan)

        def requests() -> Iterator[Request]:
            return (request for index in order for request in self._requests(index, plan[index]))

        estimate = teachers.estimate(requests())
        teachers.approve(estimate)
        spent, failure = teachers.ask(requests(), estimate.requests)
        models = {role: server.model for role, server in teachers.servers.items()}
        self._report.teachers = {"models": models, "estimate": asdict(estimate), "spent": dict(spent)}
        self._report.last_failure = failure
        jobs = [
            drafts.MarkJob(
                self._screens[i].image,
                teachers.cache,
                list(zip(plan[i], map(teachers.key, self._requests(i, plan[i])), strict=True)),
            )
            for i in order
        ]
        marks = on_cores("Checking replies", drafts.mark, jobs, self._options.workers)
        for marked, index in zip(marks, order, strict=True):
            if isinstance(marked, str):
                self._report.broken[self._name(self._screens[index].image)] = marked
            else:
                self._keep(index, marked)

    def write(self) -> Report:
        files: dict[str, list[_Entry]] = {"foundation": [], "advanced": [], "validation": []}
        report = self._report
        for subset in [*self._shares, *([questions.SUBSET] if self._options.mix else [])]:
            stage = SUBSETS[subset].stage if subset in SUBSETS else "advanced"
            counts = report.subsets[subset] = {}
            for side in _SIDES:
                entries = sorted(
                    entry for entry in self._entries[subset] if self._sides[entry.screen] == side
                )
                wanted = self._quota(subset, side) if subset in SUBSETS else len(entries)
                chosen = sorted(entries[:wanted], key=lambda entry: entry.shuffle)
                files[stage if side == "train" else side] += chosen
                counts[side] = len(chosen)
                if side == "train":
                    counts |= {"wanted": wanted, "by_teacher": sum(not entry.free for entry in chosen)}
        if not any(files.values()):
            raise InputError("No screen has text or icons that could be read surely enough to make a sample.")
        for name, entries in files.items():
            with self._writing(f"{name}.json") as file:
                file.write("[")
                for number, entry in enumerate(entries):
                    file.write(
                        ("," if number else "") + "\n" + json.dumps(self._sample(entry), ensure_ascii=False)
                    )
                file.write("\n]\n")
            report.files[f"{name}.json"] = len(entries)
        self._write_screens()
        everything = (entry for entries in files.values() for entry in entries)
        for entry in sorted(everything, key=lambda entry: digest(entry.shuffle, "shown"))[:SHOWN]:
            report.shown.append(Shown(self._screens[entry.screen].image, self._id(entry), self._draft(entry)))
        report.write(self._outputs)
        return report

    @contextmanager
    def _writing(self, name: str) -> Iterator[IO[str]]:
        with (
            self._outputs.writing(name) as partial,
            partial.open("w", encoding="utf-8", newline="\n") as file,
        ):
            yield file

    def _write_screens(self) -> None:
        with self._writing("screens.jsonl") as file:
            for screen, side in zip(self._screens, self._sides, strict=True):
                row = {"image": self._name(screen.image), "app": screen.identity.app or None, "split": side}
                nodes = self._spool.get(screen.outline)
                file.write(json.dumps(row | {"hierarchy": screen.hierarchy, "nodes": nodes}) + "\n")
        sides = Counter(self._sides)
        self._report.screens = {
            "read": len(self._screens),
            "with_hierarchy": sum(screen.hierarchy == "used" for screen in self._screens),
            "apps": len({screen.identity.app for screen in self._screens} - {""}),
            "train": sides["train"],
            "validation": sides["validation"],
            "near_duplicates_left_out": sides["left_out"],
        }

    def _keep(self, screen: int, found: Drafts) -> None:
        self._report.tally.update(found.tally)
        rounds: Counter[str] = Counter()
        for draft in found.kept:
            free = draft.source == ELEMENTS or draft.subset == questions.SUBSET
            shuffle = self._shuffle([draft.subset, draft.source, draft.exchanges], screen)
            entry = _Entry(free, rounds[draft.subset], shuffle, screen, self._spool.add(draft))
            self._entries[draft.subset].append(entry)
            rounds[draft.subset] += 1

    def _shuffle(self, purpose: object, screen: int) -> int:
        return int(digest(self._options.seed, purpose, self._screens[screen].identity.id)[:15], 16)

    def _quota(self, subset: str, side: Side) -> int:
        screens = sum(self._sides[index] == side for index in self._own)
        return math.ceil(self._shares[subset] * self._options.per_screen * screens)

    def _requests(self, index: int, names: Sequence[str]) -> Iterator[Request]:
        screen = self._screens[index]
        nodes = self._spool.get(screen.outline)
        for name in names:
            role = SUBSETS[name].teacher
            assert role
            yield Request(role, *lessons.prompt(name, nodes), screen.identity.id, screen.image, screen.size)

    def _draft(self, entry: _Entry) -> Draft:
        return Draft(*self._spool.get(entry.ticket))

    def _id(self, entry: _Entry) -> str:
        return f"{entry.shuffle:015x}"

    def _sample(self, entry: _Entry) -> dict[str, Any]:
        draft = self._draft(entry)
        turns = [
            {"from": speaker, "value": text}
            for exchange in draft.exchanges
            for speaker, text in zip(("human", "gpt"), exchange, strict=True)
        ]
        turns[0]["value"] = f"{IMAGE_MARK}\n{turns[0]['value']}"
        image = self._name(self._screens[entry.screen].image)
        about = {"id": self._id(entry), "image": image, "subset": draft.subset, "source": draft.source}
        return about | {"conversations": turns}

    def _name(self, image: Path) -> str:
        """Relative to the output folder. Links in its folder are resolved, because `..` would follow them."""
        return Path(os.path.relpath(image.parent.resolve() / image.name, self._out)).as_posix()


def _is_unicode(name: str) -> bool:
    return name.encode(errors="replace").decode() == name
