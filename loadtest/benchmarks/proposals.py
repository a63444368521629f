"""How many right and wrong proposals come back `grounded`, in each form that models write."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Annotated, NamedTuple

import typer

from screens.geometry import Box, Size
from screens.grounding.finding import Finding
from screens.grounding.grounder import Grounder
from screens.grounding.proposal import read_proposal
from screens.grounding.verifier import Verifier
from screens.hierarchy import parse_hierarchy
from screens.image import decode
from screens.language.encoder import Encoder
from screens.language.tokens import LABEL_TOKENS
from screens.language.words import spelling
from screens.perception.document import Element
from screens.screen import Screen
from training.common.datasets import Row, load
from training.common.parallel import progress
from vga_common.errors import InputError

RIGHT_TARGET, WRONG_TARGET = 0.85, 0.04
SCALE = 1000
REFUSAL = "[-1, -1]"
_SAME_KIND = 0.1  # It is added to a cosine, so it decides only between elements that are worded about alike.


class Aim(NamedTuple):
    """What a model means, on a scale of 1000."""

    x: int
    y: int
    box: list[int]
    label: str
    """Empty unless it names this element alone."""

    @property
    def point(self) -> list[int]:
        return [self.x, self.y]


def _tool_call(aim: Aim, _: Aim) -> str:
    call = {"name": "mobile_use", "arguments": {"action": "click", "coordinate": aim.point}}
    return f"<tool_call>\n{json.dumps(call)}\n</tool_call>"


def _two_labels(aim: Aim, other: Aim) -> str | None:
    return f'Review the "{other.label or "page"}" and then tap "{aim.label}"' if aim.label else None


FORMS: dict[str, Callable[[Aim, Aim], str | None]] = {
    "point_2d": lambda aim, _: json.dumps({"point_2d": aim.point, "label": aim.label or "target"}),
    "coordinate": lambda aim, _: json.dumps({"coordinate": aim.point}),
    "mobile_use": _tool_call,
    "start_box": lambda aim, _: f"Action: click(start_box='({aim.x},{aim.y})')",
    "do(Tap)": lambda aim, _: f'do(action="Tap", element={aim.point})',
    "x and y": lambda aim, _: json.dumps({"x": aim.x, "y": aim.y}),
    "click(x, y)": lambda aim, _: f"click(x={aim.x}, y={aim.y})",
    "<point>": lambda aim, _: f"<point>{aim.x} {aim.y}</point>",
    "indented array": lambda aim, _: json.dumps(aim.point, indent=2),
    "box": lambda aim, _: json.dumps({"bbox_2d": aim.box}),
    "two labels": _two_labels,
    "sentence": lambda aim, _: f"It is at <{aim.x}, {aim.y}>.",
    "after a number": lambda aim, _: f"It has 4.5 stars (52,864). Tap ({aim.x}, {aim.y}).",
    "after <think>": lambda aim, other: f"<think>Perhaps {other.point}.</think>\n{aim.point}",
}
"""Each writes its aim, and may mention the other element. None if it has no way to name the aim."""


class Trial(NamedTuple):
    form: str
    row: Row
    right: bool
    found: Finding

    @property
    def grounded(self) -> bool:
        return self.found.status == "grounded"

    @property
    def misleads(self) -> bool:
        """It is `grounded`, and its tap is on no labelled box."""
        return self.grounded and not (self.found.target and _hits(self.row, self.found.target.tap))


def most_alike(encoder: Encoder, screen: Screen, row: Row) -> Element | None:
    """The wrong element that is most like the target, or like the request. The resolver has no say."""
    target = _labelled(screen, row)
    wanted = (target and _wording(target)) or row.question
    others = [e for e in screen.elements if not (_hits(row, e.tap) or _hits(row, e.box.center))]
    # One batch fills the encoder's cache.
    encoder.encode([wanted, *(_wording(e) or e.kind for e in others)], LABEL_TOKENS)

    def likeness(element: Element) -> float:
        same = target is not None and element.kind == target.kind
        return encoder.likeness(wanted, _wording(element) or element.kind) + _SAME_KIND * same

    return max(others, key=likeness, default=None)


def proposals(screen: Screen, row: Row, alike: Element | None) -> Iterator[tuple[str, bool, str]]:
    """Each form, whether it is right, and the reply. A right point is the middle of the row's first box."""

    def aim(point: tuple[int, int], box: Box, element: Element | None) -> Aim:
        x, y, *corners = _scaled([*point, *box], screen.size)
        return Aim(x, y, corners, _sole_label(screen, element) if element else "")

    right = aim(row.boxes[0].center, row.boxes[0], _labelled(screen, row)) if row.boxes else None
    wrong = aim(alike.tap, alike.box, alike) if alike else None
    corner = Aim(0, 0, [], "")
    for form, write in FORMS.items():
        for is_right, meant, other in ((True, right, wrong), (False, wrong, right)):
            if meant and (said := write(meant, other or corner)):
                yield form, is_right, said
    yield REFUSAL, not row.boxes, REFUSAL


def trials(rows: Sequence[Row], verifier: Verifier) -> Iterator[Trial]:
    grounder, encoder = Grounder(verifier), Encoder()
    screens = defaultdict(list)
    for row in rows:
        screens[row.image, row.hierarchy].append(row)
    with progress("Screens", len(screens)) as advance:
        for (image, hierarchy), own in screens.items():
            tree = parse_hierarchy(hierarchy.read_bytes()) if hierarchy else None
            screen = Screen(decode(image.read_bytes()), tree)
            for row in own:
                for form, right, said in proposals(screen, row, most_alike(encoder, screen, row)):
                    found = grounder.locate(screen, row.question, read_proposal(said, SCALE, screen.size))
                    yield Trial(form, row, right, found.finding)
            advance()


def _hits(row: Row, point: tuple[int, int]) -> bool:
    return any(box.contains(*point) for box in row.boxes)


def _labelled(screen: Screen, row: Row) -> Element | None:
    """Of the elements in the row's first box, the first that has words."""
    inside = [element for element in screen.elements if row.boxes and row.boxes[0].contains(*element.tap)]
    return min(inside, key=lambda element: (element.covered, not element.text), default=None)


def _wording(element: Element) -> str:
    return element.text or element.label or element.name


def _sole_label(screen: Screen, element: Element) -> str:
    holders = sum(spelling(element.text) in spelling(other.text) for other in screen.elements)
    return element.text if holders == 1 and '"' not in element.text else ""


def _scaled(values: Sequence[int], size: Size) -> list[int]:
    return [min(max(round(SCALE * value / size[i % 2]), 0), SCALE) for i, value in enumerate(values)]


def _share(flags: Sequence[bool]) -> str:
    return f"{sum(flags) / len(flags):.1%} of {len(flags):,}" if flags else "-"


def report(done: Sequence[Trial]) -> bool:
    """Prints the tables, and says whether both targets are met."""
    aimed = [trial for trial in done if trial.form != REFUSAL]
    lines = {form: [trial for trial in aimed if trial.form == form] for form in FORMS} | {"all": aimed}
    print("| Form | Right: grounded | Wrong: grounded | Wrong, target there | Wrong, target absent |")
    print("|---|---|---|---|---|")
    for form, own in lines.items():
        wrong = [trial for trial in own if not trial.right]
        there, absent = [t for t in wrong if t.row.boxes], [t for t in wrong if not t.row.boxes]
        columns = [t for t in own if t.right], wrong, there, absent
        print(f"| {form} | {' | '.join(_share([t.grounded for t in column]) for column in columns)} |")
    print()
    for name, right in (("right", True), ("wrong", False)):
        misled = _share([t.misleads for t in aimed if t.right == right])
        absences = [t.found.status == "not_on_screen" for t in done if (t.form, t.right) == (REFUSAL, right)]
        print(f"Of {name} proposals, grounded with a tap outside the labelled boxes: {misled}.")
        print(f"Of {name} refusals, {REFUSAL}, called not_on_screen: {_share(absences)}.")
    print("\nThe commonest reasons why a right proposal is not grounded:")
    for reason, count in Counter(t.found.reason for t in aimed if t.right and not t.grounded).most_common(8):
        print(f"{count:6,}  {reason}")
    rights, wrongs = ([t.grounded for t in aimed if t.right == right] for right in (True, False))
    return sum(rights) >= RIGHT_TARGET * len(rights) and sum(wrongs) <= WRONG_TARGET * len(wrongs)


def main(
    grounding: Path,
    images: Annotated[Path | None, typer.Option(help="Where the rows' paths start.")] = None,
    limit: Annotated[int | None, typer.Option(min=1, help="Take only the first N rows.")] = None,
    hierarchy: Annotated[bool, typer.Option(help="Use the hierarchies that rows name.")] = True,
) -> None:
    """Exits with 1 when under 85% of right proposals are grounded, or over 4% of wrong ones."""
    try:
        dataset = load(grounding, images=images, limit=limit, hierarchies=hierarchy)
        if dataset.shape != "grounding":
            raise InputError(f"{grounding} is {dataset.shape}, and proposals are made from a grounding set.")
        verifier = Verifier()
        # A row's proposals share one request, which the verifier weighs without seeing them.
        verifier.locate = lru_cache(maxsize=1)(verifier.locate)  # type: ignore[method-assign]
        done = list(trials(dataset.rows, verifier))
    except (InputError, OSError) as error:
        raise typer.BadParameter(str(error)) from None
    raise typer.Exit(int(not report(done)))


if __name__ == "__main__":
    typer.run(main)
