"""From a folder of screens to the dataset: read them, split them, ask the teachers, and write the samples."""

import json
import math
import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple

from screens.geometry import Box, Size
from training.common import subsets, unstamped
from training.common.cache import CACHE, Cache, Spool, digest
from training.common.gallery import Card, Mark
from training.common.llava import to_turns
from training.common.parallel import on_cores
from training.common.sources import find_screens
from training.common.subsets import SUBSETS
from training.data import drafts, questions
from training.data.drafts import ELEMENTS, Draft, Drafts
from training.data.report import Report
from training.data.split import Identity, Side, split
from training.data.writing import teacher_prompts
from training.data.writing.teacher import Request, Teachers
from training.data.writing.templates import TEMPLATES
from vga_common.errors import InputError
from vga_common.outputs import OutputFolder

_SAMPLE_FILES = ("foundation.json", "advanced.json", "validation.json")
_FILES = (*_SAMPLE_FILES, "screens.jsonl", "report.json", "report.html")
_SIDES: tuple[Side, ...] = ("train", "validation")
_CARDS = 60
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
    outline_offset: int
    has_content: bool


class _Entry(NamedTuple):
    """A draft that passed the check. Teachers' drafts sort first, then each screen's first, and so on."""

    from_template: bool
    rank_on_screen: int
    shuffle: int
    screen: int
    offset: int

    @property
    def id(self) -> str:
        return f"{self.shuffle:015x}"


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
            builder.ask_teachers(teachers)
        return builder.write()


class _Builder:
    def __init__(
        self, outputs: OutputFolder, options: Options, teachers: Teachers | None, spool: Spool
    ) -> None:
        self._outputs, self._options, self._spool = outputs, options, spool
        self._out = outputs.path.resolve()
        self._cache = Cache(self._out / CACHE)
        roles = teachers.servers if teachers else {}
        self._teacher_subsets = [name for name, subset in SUBSETS.items() if subset.teacher in roles]
        self._shares = subsets.shares(options.weights, [*TEMPLATES, *self._teacher_subsets])
        self._screens: list[_Screen] = []
        self._sides: list[Side] = []
        self._entries: dict[str, list[_Entry]] = defaultdict(list)
        self._own: set[int] = set()  # These screens are in the folder. The rest come from question sets.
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
        read = partial(drafts.read, self._cache, options.seed)
        jobs = [partial(read, image, tries, unclaimed.pop(image.resolve(), ())) for image in images]
        jobs += [partial(read, image, {}, rest) for image, rest in unclaimed.items()]
        known: dict[str, int] = {}
        results = on_cores("Reading screens", jobs, options.workers)
        for number, (result, image) in enumerate(zip(results, [*images, *unclaimed], strict=True)):
            name = self._name(image)
            if isinstance(result, str) or not _is_unicode(name):
                report.broken[name] = result if isinstance(result, str) else "Its name is not UTF-8."
                continue
            if result.warning:
                report.unreadable_hierarchies[name] = result.warning
            if result.hierarchy == "stale":
                report.stale.append(name)
            index = known.setdefault(result.identity.id, len(self._screens))
            if index < len(self._screens):
                report.copies.append(name)
                result.drafts.kept[:] = [d for d in result.drafts.kept if d.subset == questions.SUBSET]
            else:
                offset, has_content = self._spool.add(result.outline), len(result.outline) > 1
                screen = _Screen(image, result.identity, result.size, result.hierarchy, offset, has_content)
                self._screens.append(screen)
                if number < len(images):
                    self._own.add(index)
            self._keep(index, result.drafts)
        if not self._screens:
            name, cause = next(iter(report.broken.items()))
            raise InputError(f"No screen could be read. {Path(name).name}: {cause}")
        self._sides = split([screen.identity for screen in self._screens], options.validation, options.seed)

    def ask_teachers(self, teachers: Teachers) -> None:
        plan: dict[int, list[str]] = defaultdict(list)
        for subset in (name for name in self._teacher_subsets if name in self._shares):
            # The text teacher knows most where there is a hierarchy, so those screens go first.
            text = SUBSETS[subset].teacher == "text"
            ranked = sorted(
                (text and self._screens[i].hierarchy != "used", self._shuffle(subset, i), i)
                for i in self._own
                if self._screens[i].has_content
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
        keys = {i: [(r.subset, teachers.key(r)) for r in self._requests(i, plan[i])] for i in order}
        jobs = [partial(drafts.check_replies, self._screens[i].image, teachers.cache, keys[i]) for i in order]
        results = on_cores("Checking replies", jobs, self._options.workers)
        for checked, index in zip(results, order, strict=True):
            if isinstance(checked, str):
                self._report.broken[self._name(self._screens[index].image)] = checked
            else:
                self._keep(index, checked)

    def write(self) -> Report:
        files: dict[str, list[_Entry]] = {name: [] for name in _SAMPLE_FILES}
        report = self._report
        for subset in [*self._shares, *([questions.SUBSET] if self._options.mix else [])]:
            stage = SUBSETS[subset].stage if subset in SUBSETS else "advanced"
            counts = report.subsets[subset] = {}
            for side in _SIDES:
                entries = sorted(e for e in self._entries[subset] if self._sides[e.screen] == side)
                wanted = self._quota(subset, side) if subset in SUBSETS else len(entries)
                chosen = sorted(entries[:wanted], key=lambda entry: entry.shuffle)
                files[f"{stage if side == 'train' else side}.json"] += chosen
                counts[side] = len(chosen)
                if side == "train":
                    counts |= {
                        "wanted": wanted,
                        "by_teacher": sum(not entry.from_template for entry in chosen),
                    }
        if not any(files.values()):
            raise InputError("No screen has text or icons that could be read surely enough to make a sample.")
        for name, entries in files.items():
            with self._writing(name) as file:
                file.write("[")
                for number, entry in enumerate(entries):
                    line = json.dumps(self._sample(entry), ensure_ascii=False)
                    file.write(f"{',' if number else ''}\n{line}")
                file.write("\n]\n")
            report.files[name] = len(entries)
        self._write_screens()
        everything = (entry for entries in files.values() for entry in entries)
        shuffled = sorted(everything, key=lambda entry: digest(entry.shuffle, "shown"))
        report.cards = [self._card(entry) for entry in shuffled[:_CARDS]]
        report.write(self._outputs)
        return report

    @contextmanager
    def _writing(self, name: str) -> Iterator[IO[str]]:
        with (
            self._outputs.writing(name) as path,
            path.open("w", encoding="utf-8", newline="\n") as file,
        ):
            yield file

    def _write_screens(self) -> None:
        with self._writing("screens.jsonl") as file:
            for screen, side in zip(self._screens, self._sides, strict=True):
                row = {"image": self._name(screen.image), "app": screen.identity.app or None, "split": side}
                nodes = self._spool.get(screen.outline_offset)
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
            from_template = draft.source == ELEMENTS or draft.subset == questions.SUBSET
            shuffle = self._shuffle([draft.subset, draft.source, draft.exchanges], screen)
            entry = _Entry(from_template, rounds[draft.subset], shuffle, screen, self._spool.add(draft))
            self._entries[draft.subset].append(entry)
            rounds[draft.subset] += 1

    def _shuffle(self, purpose: object, screen: int) -> int:
        return int(digest(self._options.seed, purpose, self._screens[screen].identity.id)[:15], 16)

    def _quota(self, subset: str, side: Side) -> int:
        screens = sum(self._sides[index] == side for index in self._own)
        return math.ceil(self._shares[subset] * self._options.per_screen * screens)

    def _requests(self, index: int, names: Sequence[str]) -> Iterator[Request]:
        screen = self._screens[index]
        nodes = self._spool.get(screen.outline_offset)
        for name in names:
            prompt = teacher_prompts.prompt(name, nodes)
            yield Request(name, *prompt, screen.identity.id, screen.image, screen.size)

    def _card(self, entry: _Entry) -> Card:
        draft = Draft(*self._spool.get(entry.offset))
        said = [pair for turn in draft.exchanges for pair in zip("QA", turn, strict=True)]
        title, marks = f"{draft.subset}, from {draft.source}", [Mark(Box(*box)) for box in draft.boxes]
        return Card(self._screens[entry.screen].image, title, [*said, ("id", entry.id)], marks)

    def _sample(self, entry: _Entry) -> dict[str, Any]:
        draft = Draft(*self._spool.get(entry.offset))
        image = self._name(self._screens[entry.screen].image)
        about = {"id": entry.id, "image": image, "subset": draft.subset, "source": draft.source}
        return about | {"conversations": to_turns(draft.exchanges)}

    def _name(self, image: Path) -> str:
        """The path from the output folder. Linked folders are resolved, because `..` would follow them."""
        return Path(os.path.relpath(image.parent.resolve() / image.name, self._out)).as_posix()


def _is_unicode(name: str) -> bool:
    return name.encode(errors="replace").decode() == name
