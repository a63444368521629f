"""Makes screen number N, and its twin if it has one."""

import logging
from dataclasses import dataclass
from random import Random
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from screens.geometry import Box
from training.render.browser import flaws
from training.render.browser.chromium import Chromium
from training.render.browser.readout import Readout, read_out
from training.render.compose import bugs
from training.render.compose.node import Node
from training.render.compose.page import compose_page
from training.render.compose.parts import Parts
from training.render.content.numbers import Formats
from training.render.content.words import Strings, Words
from training.render.folder import Job, Shot
from training.render.kits import KITS
from training.render.style.theme import choose_theme
from training.render.truth import Bug, Change, Element, Truth

_ATTEMPTS = 200
_MOVES_ROWS = ("row_missing", "row_added", "error_banner", "spinner")
_log = logging.getLogger(__name__)


class _UnfitError(Exception):
    """This attempt would not show what its truth says."""


@dataclass(frozen=True)
class _Take:
    readout: Readout
    jpeg: bytes
    grey: NDArray[np.uint8]


class Studio:
    def __init__(self, chromium: Chromium, strings: Strings, job: Job) -> None:
        self._chromium, self._strings, self._job = chromium, strings, job

    def shoot(self, index: int) -> list[Shot]:
        # The kit, language and bug stay through every attempt, so that retries do not skew their shares.
        job = self._job
        rng = Random(f"{job.split} {job.seed} {index}")
        kits = [kit for kit in KITS.values() if kit.split == job.split]
        kit = rng.choices(kits, [kit.weight for kit in kits])[0]
        others = [language for language in self._strings.languages if language != "en"]
        language = rng.choice(others) if others and rng.random() < 0.5 else "en"
        bug: Bug | None = rng.choice(get_args(Bug)) if job.has_twin(index) else None
        for _ in range(_ATTEMPTS):
            words = Words(rng, self._strings, language)
            theme = choose_theme(rng, kit, language)
            ui = Parts(rng, theme, words, Formats.choose(rng, language), brief=bug in _MOVES_ROWS)
            page = compose_page(ui, calm=bool(bug))
            try:
                if bug:
                    return self._twins(index, ui, page, bug)
                return [self._shot(job.names(index)[0], ui, page, self._capture(ui, self._show(ui, page)))]
            except _UnfitError as error:
                reason = str(error)
                _log.debug("Screen %d (%s) is drawn again: %s.", index, kit.name, reason)
        raise RuntimeError(f"Screen {index} failed {_ATTEMPTS} times, last because {reason}.")

    def _show(self, ui: Parts, page: Node) -> Readout:
        readout = read_out(page, self._chromium.show(page, ui.theme), ui.theme)
        if flaw := flaws.layout_flaw(readout):
            raise _UnfitError(flaw)
        return readout

    def _capture(self, ui: Parts, readout: Readout) -> _Take:
        jpeg = self._chromium.screenshot(ui.theme)
        grey = flaws.brightness(jpeg)
        if flaw := flaws.pixel_flaw(readout, grey):
            raise _UnfitError(flaw)
        return _Take(readout, jpeg, grey)

    def _twins(self, index: int, ui: Parts, page: Node, bug: Bug) -> list[Shot]:
        if not (targets := bugs.targets(bug, page)):
            raise _UnfitError("the bug has no target")
        readout = self._show(ui, page)
        # Where rows move, everything must be in view, or another row would appear or vanish at the edge.
        targets = [node for node in targets if _in_view(page if bug in _MOVES_ROWS else node, readout)]
        if not targets:
            raise _UnfitError("no target is in view")
        first = self._capture(ui, readout)
        edit = bugs.strike(bug, ui, ui.rng.choice(targets))
        second = self._capture(ui, self._show(ui, page))
        before, after = _keys(edit.before), _keys(edit.after)
        _check_difference(bug, first, second, before, after)
        if bug == "row_added":
            first, second, before, after = second, first, after, before
        name, twin_name = self._job.names(index)
        twin = self._shot(twin_name, ui, page, second)
        twin.truth.twin_of = name
        twin.truth.change = Change(
            kind=bug,
            before=[first.readout.elements[key].id for key in before],
            after=[second.readout.elements[key].id for key in after],
        )
        return [self._shot(name, ui, page, first), twin]

    def _shot(self, name: str, ui: Parts, page: Node, take: _Take) -> Shot:
        theme, (height, width) = ui.theme, take.grey.shape
        truth = Truth(
            name=name,
            image=f"{name}.jpg",
            split=self._job.split,
            size=(width, height),
            pixel_ratio=theme.pixel_ratio,
            kit=theme.kit.name,
            look=theme.look,
            platform=theme.platform,
            theme="dark" if theme.dark else "light",
            language=theme.language,
            locale=ui.formats.locale,
            screen_type=page.style["screen_type"],
            elements=list(take.readout.elements.values()),
            groups=list(take.readout.groups.values()),
            records=take.readout.records,
        )
        return Shot(truth, take.jpeg)


def _keys(nodes: list[Node]) -> list[int]:
    return [part.key for node in nodes for part in node.walk() if part.kind]


def _in_view(node: Node, readout: Readout) -> bool:
    """Whether all of the node shows. A field's label is exempt, since not every kit draws it."""
    parts = [part for part in node.walk() if part.kind and part.slot != "label"]
    return all((seen := readout.elements.get(part.key)) and not (seen.cut or seen.covered) for part in parts)


def _meaning(element: Element | None) -> object:
    return element and (
        element.text,
        element.label,
        element.checked,
        element.selected,
        element.enabled,
        element.cut,
    )


def _check_difference(bug: Bug, first: _Take, second: _Take, before: list[int], after: list[int]) -> None:
    old, new = first.readout.elements, second.readout.elements
    changed = {key for key in old.keys() | new.keys() if _meaning(old.get(key)) != _meaning(new.get(key))}
    if changed != (set() if bug == "order" else {*before, *after}) or any(new[key].cut for key in after):
        raise _UnfitError("the twins do not differ by just the bug")
    if bug == "order" and [old[key].text for key in before] == [new[key].text for key in after]:
        raise _UnfitError("the swapped rows read the same")
    x1, y1, x2, y2 = Box.around([*(old[key].bounds for key in before), *(new[key].bounds for key in after)])
    difference = np.abs(first.grey[y1:y2, x1:x2].astype(np.int16) - second.grey[y1:y2, x1:x2])
    if np.count_nonzero(difference > 30) < 12:
        raise _UnfitError("the bug cannot be seen")
