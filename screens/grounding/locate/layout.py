"""How a screen's elements stand to one another: rows, lists, grids and neighbours."""

from collections.abc import Hashable, Sequence

import numpy as np
from numpy.typing import NDArray

from screens.geometry import Size
from screens.perception.document import Element
from screens.referents import extent
from screens.runtime import Floats

Flags = NDArray[np.bool_]
Counts = NDArray[np.intp]

# Each element is compared with this many, the nearest in height, which keeps the time linear.
_WINDOW = 96
# Every length in this file is a share of the screen's shorter side.
_ALIGNED = 0.02
_APP_BAR = 0.21


def codes(values: Sequence[Hashable]) -> Counts:
    """Numbers the values, so that equal values get equal numbers."""
    index: dict[Hashable, int] = {}
    return np.array([index.setdefault(value, len(index)) for value in values])


class Layout:
    def __init__(self, elements: Sequence[Element], size: Size) -> None:
        count, unit = len(elements), min(size)
        self.x1, self.y1, self.x2, self.y2 = np.array([extent(e) for e in elements], np.float32).T / unit
        self.x, self.y = (self.x1 + self.x2) / 2, (self.y1 + self.y2) / 2
        self.width, self.height = np.maximum(self.x2 - self.x1, 1e-3), np.maximum(self.y2 - self.y1, 1e-3)
        self.across, self.down = self.x * unit / size[0], self.y * unit / size[1]
        heights = [(e.lines[0].box if e.text and e.lines else e.content).height for e in elements]
        self.letter = np.maximum(np.array(heights, np.float32) / unit, 1e-3)
        self.in_app_bar = self.y < _APP_BAR

        order = np.argsort(self.y, kind="stable")
        first = np.clip(np.argsort(order) - _WINDOW // 2, 0, max(count - _WINDOW, 0))
        self.near = order[first[:, None] + np.arange(min(count, _WINDOW))]
        """For each element, the indices of those that it is compared with."""
        self._others = (self.near != np.arange(count)[:, None]) & self._same([e.layer for e in elements])
        self._dx, self._dy = self._offset(self.x), self._offset(self.y)
        shorter = np.minimum(self.height[self.near], self.height[:, None])
        self._level = np.abs(self._dy) < np.maximum(shorter / 2, _ALIGNED)
        self.gaps = x_gap, y_gap = self._gap(self.x1, self.x2), self._gap(self.y1, self.y2)
        self.row = self._others & ((y_gap < 0.01) | self._same([e.box for e in elements]))
        stacked = self._others & (x_gap < 0) & ~self._level
        self.neighbors = {
            "left": self._nearest(self.row & (self._dx < 0) & (x_gap > -_ALIGNED), x_gap),
            "right": self._nearest(self.row & (self._dx > 0) & (x_gap > -_ALIGNED), x_gap),
            "above": self._nearest(stacked & (self._dy < 0), y_gap),
            "below": self._nearest(stacked & (self._dy > 0), y_gap),
        }
        """The index of the nearest element that way, and the gap to it; an infinite gap if there is none."""
        plain = np.array([bool(e.text) and not e.shape for e in elements])
        above, gap = self.neighbors["above"]
        self.subtitle = plain & plain[above] & (gap < 1.1 * self.letter[above])
        groups = self._groups(elements)
        self.series = {
            name: ((members & (offset < 0)).sum(1), (members & (offset > 0)).sum(1))
            for name, (members, offset) in groups.items()
        } | {"down_even": self._evenly_spaced(groups["down_listed"][0])}
        """For each way to group elements: how many of an element's group come before it and after it."""
        unlike = ~self._same([(e.ink, e.background) for e in elements])
        peers = [groups[name][0] for name in ("down_listed", "across_family")]
        self.stands_out = np.max([(group & unlike).sum(1) / (group.sum(1) + 0.5) for group in peers], axis=0)
        """How far its colours differ from the rest of its list or row, as a selected item's do."""

    def toward(self, anchor: int, relation: str) -> Floats:
        """How well each element stands in that relation to the anchor: 1 when touching it and in line."""
        if relation in ("before", "after", "beside"):
            ways = {"before": ("left", "above"), "after": ("right", "below"), "beside": ("left", "right")}
            fit = np.maximum(*(self.toward(anchor, way) for way in ways[relation]))
        else:
            x_gap = np.maximum(np.maximum(self.x1 - self.x2[anchor], self.x1[anchor] - self.x2), 0)
            y_gap = np.maximum(np.maximum(self.y1 - self.y2[anchor], self.y1[anchor] - self.y2), 0)
            dx, dy = self.x - self.x[anchor], self.y - self.y[anchor]
            if relation == "with":
                return np.asarray(np.exp(-x_gap - 25 * y_gap), np.float32)
            if relation in ("left", "right"):
                that_way = (dx if relation == "right" else -dx) > self.width[anchor] / 3
                fit = that_way * np.exp(-2 * x_gap - 30 * y_gap - 3 * np.abs(dy))
            else:
                that_way = (dy if relation == "below" else -dy) > self.height[anchor] / 2
                fit = that_way * np.exp(-5 * y_gap - 4 * x_gap - 0.5 * np.abs(dx))
        return np.asarray(fit, np.float32)

    def in_row(self, values: Floats) -> Floats:
        """The greatest value among the others in each element's row; the last axis runs over elements."""
        greatest: Floats = (values[..., self.near] * self.row).max(-1)
        return greatest

    def _groups(self, elements: Sequence[Element]) -> dict[str, tuple[Flags, Floats]]:
        """Which of the elements near each one are its peers, and how far after it they come."""
        kind = self._others & self._same([e.kind for e in elements])
        family = self._others & self._same([bool(e.text) or e.kind == "field" for e in elements])
        starts = np.array([e.content.x1 / max(extent(e).x2, 1) for e in elements]) * self.x2
        edges = np.abs([self._offset(edge) for edge in (self.x1, self.x, self.x2, starts)])
        column = (edges.min(0) < _ALIGNED) & ~self._level & self._same(self.in_app_bar.tolist())
        lettered = self._similar(self.letter, 1.45)
        inked = self._same([e.ink for e in elements])
        listed = family & column & ~self.subtitle[self.near]
        sized = kind & self._similar(self.width, 1.2) & self._similar(self.height, 1.2)
        twins = kind & self._same([e.text or e.name for e in elements])
        reading = np.where(self._level, self._dx, self._dy)
        return {
            "down_styled": (kind & column & lettered & inked & self._same(self.subtitle.tolist()), self._dy),
            "down_listed": (listed, self._dy),
            "down_kind": (kind & listed & lettered, self._dy),
            "across_family": (family & self._level & lettered, self._dx),
            "across_all": (self._others & self._level, self._dx),
            "grid_sized": (sized, reading),
            "grid_twins": (twins, reading),
        }

    def _evenly_spaced(self, members: Flags) -> tuple[Counts, Counts]:
        """Counts the evenly spaced elements above and below each, which leaves out a list's heading."""
        up, rise = self._nearest(members & (self._dy < 0), -self._dy)
        down, drop = self._nearest(members & (self._dy > 0), self._dy)
        order = np.argsort(self.y, kind="stable")
        counts = []
        for link, step, onward, walk in ((up, rise, drop, order), (down, drop, rise, order[::-1])):
            even = np.isfinite(step) & (np.isclose(step, onward, 0.15) | np.isclose(step, step[link], 0.15))
            count = np.zeros(len(link), np.intp)
            for i in walk[even[walk]]:
                count[i] = count[link[i]] + 1
            counts.append(count)
        return counts[0], counts[1]

    def _offset(self, values: Floats) -> Floats:
        return np.asarray(values[self.near] - values[:, None])

    def _gap(self, starts: Floats, ends: Floats) -> Floats:
        """Negative where two elements overlap on this axis."""
        gap: Floats = np.maximum(starts[self.near] - ends[:, None], starts[:, None] - ends[self.near])
        return gap

    def _same(self, values: Sequence[Hashable]) -> Flags:
        numbers = codes(values)
        same: Flags = numbers[self.near] == numbers[:, None]
        return same

    def _similar(self, values: Floats, factor: float) -> Flags:
        similar: Flags = np.abs(self._offset(np.log(values))) < np.log(factor)
        return similar

    def _nearest(self, members: Flags, distances: Floats) -> tuple[Counts, Floats]:
        distances = np.where(members, distances, np.inf)
        rows, best = np.arange(len(members)), distances.argmin(1)
        return self.near[rows, best], distances[rows, best]
