"""A document with requests about it, whose references are the ids of its elements."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

from screens.geometry import Size
from screens.perception.document import Document
from screens.perception.reading import finished
from training.shipped.verifier.data.notation import Reference, Request, is_request, parse_request
from training.shipped.verifier.data.sketches import SIZE, parse_sketch

LABELS = Path(__file__).parents[2] / "labels"


@dataclass(frozen=True)
class Page:
    document: Document
    size: Size
    requests: list[Request]


@dataclass(frozen=True)
class Block:
    """One screen of a file of labelled requests."""

    header: str
    sketch: list[str]
    requests: list[Request]


def read_blocks(folder: str) -> Iterator[Block]:
    for path in sorted((LABELS / folder).glob("*.txt")):
        for block in path.read_text("utf-8").strip().split("\n\n"):
            header, *lines = block.split("\n")
            requests = [parse_request(line) for line in lines if is_request(line)]
            yield Block(header.removeprefix("# "), [line for line in lines if not is_request(line)], requests)


def sketched(lines: list[str], requests: Iterable[Request], random: Random) -> Page:
    return renumbered(parse_sketch(lines, random), SIZE, requests)


def renumbered(document: Document, size: Size, requests: Iterable[Request]) -> Page:
    """In reading order and with labels spelt out, as a screen that was read would be."""
    ordered = finished(document)
    # `finished` keeps each element's very box.
    places = {id(element.content): element.id for element in ordered.elements}
    numbers = {element.id: places.get(id(element.content)) for element in document.elements}
    return Page(ordered, size, moved(requests, numbers.get))


def moved(requests: Iterable[Request], number: Callable[[int], int | None]) -> list[Request]:
    """With other ids. A request is dropped if one of its members, or all of its choices, have none."""

    def references(old: Sequence[Reference] | None, choices: bool) -> tuple[Reference, ...] | None:
        new = tuple(Reference(found, one.words) for one in old or () if (found := number(one.element)))
        if old and (not new or (len(new) < len(old) and not choices)):
            raise LookupError
        return None if old is None else new

    kept = []
    for request in requests:
        try:
            clauses = tuple(
                replace(
                    c, subject=references(c.subject, c.scope == "one") or (), other=references(c.other, True)
                )
                for c in request.clauses
            )
        except LookupError:
            continue
        kept.append(replace(request, clauses=clauses))
    return kept
