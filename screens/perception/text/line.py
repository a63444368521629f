"""A line of text, and where its words stand."""

import re
from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from functools import cached_property

from screens.geometry import Box


@dataclass(frozen=True)
class Line:
    text: str
    box: Box
    """Tight around the ink."""
    score: float
    centers: tuple[int, ...] = ()
    """The x of each character, which falls along Arabic; evenly spread when empty."""

    def span(self, start: int, end: int) -> Box:
        """The box of `text[start:end]`."""
        left, right = map(self._edge, self._ranks(start, end))
        return Box(left, self.box.y1, max(right, left + 1), self.box.y2)

    def part(self, start: int, end: int) -> "Line":
        box = self.span(start, end)
        if self.centers:  # What was cut off may stand well apart.
            kept, reach = self.centers[start:end], self.box.height * 2 // 3
            left, right = self._ranks(start, end)
            x1 = max(box.x1, min(kept) - reach) if left else box.x1
            x2 = min(box.x2, max(kept) + reach) if right < len(self.text) else box.x2
            box = box._replace(x1=x1, x2=max(x2, x1 + 1))
        return Line(self.text[start:end], box, self.score, self.centers[start:end])

    def find(self, phrase: str) -> Box | None:
        """The box of the first occurrence of `phrase`, in any case."""
        match = re.search(re.escape(phrase), self.text, re.IGNORECASE) if phrase else None
        return self.span(*match.span()) if match else None

    @property
    def words(self) -> tuple[tuple[str, Box], ...]:
        return tuple((word[0], self.span(*word.span())) for word in re.finditer(r"\S+", self.text))

    def _ranks(self, start: int, end: int) -> tuple[int, int]:
        """Where `text[start:end]` starts and ends among the characters from left to right."""
        if not (kept := self.centers[start:end]):
            return start, end
        return bisect_left(self._across, min(kept)), bisect_right(self._across, max(kept))

    @cached_property
    def _across(self) -> list[int]:
        return sorted(self.centers)

    def _edge(self, index: int) -> int:
        if 0 < index < len(self.centers):
            return min(max((self._across[index - 1] + self._across[index]) // 2, self.box.x1), self.box.x2)
        return self.box.x1 + self.box.width * index // max(len(self.text), 1)


def reading_order(boxes: list[Box]) -> list[int]:
    """Indices, row by row and left to right."""
    rows: list[list[int]] = []
    for i in sorted(range(len(boxes)), key=lambda i: boxes[i].center[1]):
        first = boxes[rows[-1][0]] if rows else None
        if first and boxes[i].center[1] - first.center[1] <= min(first.height, boxes[i].height) * 0.6:
            rows[-1].append(i)
        else:
            rows.append([i])
    return [i for row in rows for i in sorted(row, key=lambda i: boxes[i].x1)]
