"""Which elements of a document belong together, and which element names which."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from functools import cached_property

import numpy as np

from screens.language.numbers import writes_commas
from screens.perception.document import TOGGLES, Document, Element, Group, GroupKind

_SERIES: tuple[GroupKind, ...] = ("list", "tab_bar", "menu", "drawer")


class Layout:
    """Elements are known by their index in the document."""

    def __init__(self, document: Document) -> None:
        self.elements = elements = document.elements
        self.homes = [_homes(document, element) for element in elements]
        """The groups around each element, the innermost first."""
        self.rows, self.cards = self._within("row"), self._within("card")
        self.items = [
            row or card or -i - 1 for i, (row, card) in enumerate(zip(self.rows, self.cards, strict=True))
        ]
        """An element's row, or else its card. One that is in neither is an item by itself."""
        self.series = self._within(*_SERIES)
        index = {element.id: i for i, element in enumerate(elements)}
        self.labels = [index.get(element.label_id or 0) for element in elements]
        self._members = members(self.items)
        self._cards = members(self.cards)

    @cached_property
    def comma(self) -> bool:
        return writes_commas(element.text for element in self.elements)

    @cached_property
    def fields(self) -> dict[int, int]:
        """For each element that labels just one field, that field."""
        named = members(
            [i if e.kind == "field" else None for e, i in zip(self.elements, self.labels, strict=True)]
        )
        return {label: own[0] for label, own in named.items() if isinstance(label, int) and len(own) == 1}

    def mates(self, index: int) -> list[int]:
        """All of its item, itself included."""
        return self._members[self.items[index]]

    def surroundings(self, index: int) -> list[int]:
        """What a person would take as part of the same thing."""
        label, card = self.labels[index], self.cards[index]
        return [*self.mates(index), *(self._cards[card] if card else ()), *([] if label is None else [label])]

    @cached_property
    def titles(self) -> list[int]:
        """For each element, the first wording of its item, or else itself."""
        first = {item: self._first_wording(own) for item, own in self._members.items()}
        return [i if (title := first[item]) is None else title for i, item in enumerate(self.items)]

    @cached_property
    def chosen(self) -> list[bool | None]:
        """`selected`, or else what a list says whose rows have no toggle, and some of them a tick."""
        ticked = {
            row for e, row in zip(self.elements, self.rows, strict=True) if row and e.name == "check mark"
        }
        toggled = {own for e, own in zip(self.elements, self.series, strict=True) if e.kind in TOGGLES}
        lists = {own for own, row in zip(self.series, self.rows, strict=True) if row in ticked} - toggled
        return [
            row in ticked if e.selected is None and row and own and own in lists else e.selected
            for e, row, own in zip(self.elements, self.rows, self.series, strict=True)
        ]

    def name_of(self, index: int) -> int:
        """The element that says whose value or control this is."""
        title, label, card = self.titles[index], self.labels[index], self.cards[index]
        # A label that is outside the item, such as a column's heading, names all the rows alike.
        if label is not None and (title == index or label in self.mates(index)):
            return label
        if title == index and card and (first := self._first_wording(self._cards[card])) is not None:
            return first
        return title

    def _first_wording(self, indices: Sequence[int]) -> int | None:
        def worded(element: Element) -> bool:
            letters = sum(map(str.isalpha, element.text))
            return letters > max(len(element.text) / 3, element.text.isascii()) and element.kind != "badge"

        return next((i for i in indices if worded(self.elements[i])), None)

    def _within(self, *kinds: GroupKind) -> list[int]:
        """For each element, the id of the innermost such group around it, or 0."""
        return [next((group.id for group in homes if group.kind in kinds), 0) for homes in self.homes]


def members(keys: Sequence[Hashable]) -> dict[Hashable, list[int]]:
    found = defaultdict(list)
    for index, key in enumerate(keys):
        found[key].append(index)
    return dict(found)


def codes(keys: Sequence[Hashable]) -> np.ndarray:
    """Equal keys get equal numbers."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys])


def _homes(document: Document, element: Element) -> list[Group]:
    homes, home = [], element.group
    while home is not None:
        homes.append(document.groups[home - 1])
        home = homes[-1].parent
    return homes
