"""From the relation model's opinions on pairs of parts to elements, rows, lists and regions."""

from collections.abc import Sequence
from dataclasses import replace
from typing import get_args

import numpy as np

from screens.geometry import Box
from screens.perception.document import Element, Group, GroupKind, Region
from screens.perception.networks.relations import CHOICES, LINKS, Relations
from vga_common.work import interruptible

_REGION_GAP = 0.25  # Of the screen's short side: two banners or tab bars that far apart are not one.
_REPEATABLE: tuple[Region, ...] = ("error", "banner", "tab_bar")


def clusters(relations: Relations, link: str, members: Sequence[Sequence[int]]) -> list[list[int]]:
    """Joins `members`, each a list of parts, surest pair first, where most opinion is for it."""
    owners = np.full(len(relations.first), -1)
    for index, parts in enumerate(members):
        owners[list(parts)] = index
    logits = relations.links[..., LINKS.index(link)]
    these, offsets = np.nonzero(logits > 0)
    order = np.argsort(-logits[these, offsets], kind="stable")
    pairs = np.stack([owners[these], owners[relations.first[these] + offsets]], 1)[order]
    joined = {index: [index] for index in range(len(members))}
    home, refused = list(joined), set()
    for first, second in interruptible(pairs[(pairs >= 0).all(1) & (pairs[:, 0] != pairs[:, 1])].tolist()):
        a, b = home[first], home[second]
        if a == b or (attempt := (a, len(joined[a]), b, len(joined[b]))) in refused:
            continue
        a, b = sorted((a, b), key=lambda index: -len(joined[index]))
        larger, smaller = ([part for index in joined[side] for part in members[index]] for side in (a, b))
        if np.nansum(relations.between(link, smaller, larger)) <= 0:
            refused.add(attempt)
            continue
        for index in joined[b]:
            home[index] = a
        joined[a] += joined.pop(b)
    return sorted(map(sorted, joined.values()))


def region_of(relations: Relations, parts: Sequence[int]) -> Region | None:
    region: Region | None = CHOICES["region"][relations.chances("region", parts).argmax()]
    return region


def grouped(
    relations: Relations, elements: Sequence[Element], parts: Sequence[Sequence[int]], unit: int
) -> tuple[list[Element], list[Group]]:
    """Regions hold lists, lists hold cards, and any of them holds rows. `unit` is the screen's short side."""
    groups: list[Group] = []
    homes: list[int | None] = [None] * len(elements)

    def add(kind: GroupKind, members: Sequence[int]) -> None:
        box = Box.around(elements[index].box for index in members)
        groups.append(Group(len(groups) + 1, kind, homes[members[0]], box))
        for index in members:
            homes[index] = len(groups)

    regions = [region_of(relations, own) for own in parts]
    for region in get_args(Region):
        run: list[int] = []
        for index in sorted(
            (i for i, own in enumerate(regions) if own == region), key=lambda i: elements[i].box.y1
        ):
            if (
                run
                and region in _REPEATABLE
                and elements[index].box.y1 - elements[run[-1]].box.y2 > _REGION_GAP * unit
            ):
                add(region, run)
                run = []
            run.append(index)
        if run:
            add(region, run)

    def members_of(kind: GroupKind, sets: Sequence[Sequence[int]]) -> list[list[int]]:
        """Those of the sets of elements that are in such a group, joined."""
        pooled = [[part for index in some for part in parts[index]] for some in sets]
        chosen = [i for i, own in enumerate(pooled) if relations.chances(kind, own)[1] > 0.5]
        found = clusters(relations, kind, [pooled[i] for i in chosen])
        return [[index for i in cluster for index in sets[chosen[i]]] for cluster in found]

    def within_homes(sets: Sequence[Sequence[int]]) -> list[list[int]]:
        """A group never crosses the edge of the group around it."""
        split: dict[tuple[int, int | None], list[int]] = {}
        for number, some in enumerate(sets):
            for index in some:
                split.setdefault((number, homes[index]), []).append(index)
        return list(split.values())

    # Rows are found first, so that a row joins a list or a card whole.
    rows = within_homes(members_of("row", [[index] for index in range(len(elements))]))
    in_rows = {index for row in rows for index in row}
    units = [*rows, *([index] for index in range(len(elements)) if index not in in_rows)]
    lists, cards = members_of("list", units), members_of("card", units)
    outer = [(kind, some) for kind, found in (("card", cards), ("list", lists)) for some in found]
    for kind, some in sorted(outer, key=lambda item: -len(item[1])):
        for members in within_homes([some]):
            add(kind, members)  # type: ignore[arg-type]
    for row in rows:
        add("row", row)
    return [replace(element, group=home) for element, home in zip(elements, homes, strict=True)], groups
