"""What the resolver is told of each element and each pair, whatever is asked."""

import re
from collections.abc import Hashable, Sequence
from typing import Any, get_args

import numpy as np

from screens.geometry import Size
from screens.grounding.layout import Layout, codes, members
from screens.language.numbers import numbers
from screens.language.query import COLORS
from screens.perception.document import TOGGLES, Kind, Layer, Region, Role
from screens.runtime import Floats

Columns = dict[str, Any]

_FROM_START, _FROM_END = 7, 3
_SHAPES = {
    "digit": r"\d",
    "number": r"^[\W\d]*\d[\W\d]*$",
    "several_numbers": r"\d\D{2,}\d",
    "long_number": r"(\d\W{0,2}){7}",
    "unit": r"\d ?[^\W\d]{1,5}\b",
    "money": r"[$\u00a2-\u00a5\u20a0-\u20bf]",
    "percent": r"%",
    "clock": r"\d:\d\d",
    "date": r"\d[-/.]\d+[-/.]\d|\b(19|20)\d\d\b",
    "address": r"@|\w\.[a-z]{2,3}\b",
    "sentence": r"[.!?\u3002]$",
    "colon": r"[:\uff1a]",
    "ellipsis": r"\.\.|\u2026",
    "other_script": r"[\u0370-\u1fff\u3040-\ud7af]",
}


def element_traits(layout: Layout, size: Size) -> Columns:
    elements, unit = layout.elements, min(size)
    x1, y1, x2, y2 = np.array([element.content for element in elements], np.float32).T
    letter = np.array([max((e.lines[0].box if e.lines else e.content).height, 1) for e in elements])
    texts = np.array([bool(element.text) for element in elements])
    usual = np.median(letter[texts]) if texts.any() else unit / 25
    regions = [{group.kind for group in homes} for homes in layout.homes]
    labelling = set(layout.labels)
    columns: Columns = {
        **{f"kind_{kind}": [e.kind == kind for e in elements] for kind in get_args(Kind)},
        **{f"role_{role}": [e.role == role for e in elements] for role in get_args(Role)[1:]},
        **{f"layer_{layer}": [e.layer == layer for e in elements] for layer in get_args(Layer)[1:]},
        **{
            f"in_{kind}": [kind in own for own in regions]
            for kind in ("row", "list", "card", *get_args(Region))
        },
        **{f"color_{color}": [e.color == color for e in elements] for color in COLORS},
        **{
            f"text_{name}": [bool(re.search(p, e.text[:200])) for e in elements]
            for name, p in _SHAPES.items()
        },
        "left": x1 / size[0],
        "right": x2 / size[0],
        "across": (x1 + x2) / size[0] - 1,
        "off_center": np.abs((x1 + x2) / size[0] - 1),
        "down": (y1 + y2) / size[1] - 1,
        "off_middle": np.abs((y1 + y2) / size[1] - 1),
        "near_top": np.exp(-5 * y1.clip(0) / unit),
        "near_bottom": np.exp(-5 * (size[1] - y2).clip(0) / unit),
        "width": np.log((x2 - x1).clip(1) / unit) / 2,
        "height": np.log((y2 - y1).clip(1) * 25 / unit) / 2,
        "letter": np.log(letter / usual).clip(-1, 1.5) * texts,
        "largest_letter": texts & (letter >= np.max(letter, where=texts, initial=0)),
        "has_text": texts,
        "length": [np.log1p(len(e.text)) / 3 for e in elements],
        "name_chance": [e.names[0][1] if e.names else 0 for e in elements],
        "nameless": [not (e.text or e.name) for e in elements],
        "round": [e.shape == "round" for e in elements],
        "labelled": [label is not None for label in layout.labels],
        "labelling": [i in labelling for i in range(len(elements))],
        "item_title": [title == i and len(layout.mates(i)) > 1 for i, title in enumerate(layout.titles)],
        "screen_covered": np.full(len(elements), any(e.covered for e in elements)),
    }
    states = {
        "checked": [e.checked for e in elements],
        "selected": layout.chosen,
        "enabled": [e.enabled for e in elements],
        "filled": [None if e.value is None else bool(e.value) for e in elements],
    }
    for name, values in states.items():
        for value in (True, False):
            holding = [state is value for state in values]
            items = {item for item, holds in zip(layout.items, holding, strict=True) if holds}
            columns[f"{name}_{value}"] = holding
            columns[f"item_{name}_{value}"] = [item in items for item in layout.items]
    return columns | _ordinals(layout)


def _ordinals(layout: Layout) -> Columns:
    """Counting is computed. The network has only to choose what is counted."""
    elements = layout.elements
    entries = [_entry(layout, i) for i in range(len(elements))]
    family = ["toggle" if e.kind in TOGGLES else e.kind for e in elements]
    series: dict[str, tuple[Sequence[Hashable], Sequence[Hashable]]] = {
        "in_list": ([own or None for own in layout.series], entries),
        "of_items": (
            [e.layer if own else None for e, own in zip(elements, layout.series, strict=True)],
            entries,
        ),
        "of_kind": (
            [(e.layer, kind) for e, kind in zip(elements, family, strict=True)],
            range(len(elements)),
        ),
        "of_twins": ([(e.layer, e.text or e.name or e.kind) for e in elements], range(len(elements))),
        "in_item": (layout.items, range(len(elements))),
    }
    columns: Columns = {}
    for name, (keys, steps) in series.items():
        rank, count = np.full((2, len(elements)), -1)
        for key, own in members(keys).items():
            if key is not None:
                rank[own] = codes([steps[i] for i in own])
                count[own] = rank[own].max() + 1
        columns |= ranks(name, rank, count)
    return columns


def _entry(layout: Layout, index: int) -> int:
    """The child of its list that holds the element."""
    homes = [group.id for group in layout.homes[index]]
    depth = homes.index(layout.series[index]) if layout.series[index] else 0
    return homes[depth - 1] if depth else -index - 1


def ranks(name: str, rank: np.ndarray, count: np.ndarray) -> Columns:
    several = count > 1
    return {
        **{f"{name}_{n + 1}": several & (rank == n) for n in range(_FROM_START)},
        **{f"{name}_last_{n + 1}": several & (count - 1 - rank == n) for n in range(_FROM_END)},
        f"{name}_middle": several & (2 * rank + 1 == count),
        f"{name}_count": np.log(count.clip(1)) / 2,
    }


def pair_traits(layout: Layout, size: Size, window: slice) -> tuple[Columns, Columns, dict[str, Floats]]:
    """More traits of each element in the window, those of each pair, and whose words count for whom."""
    elements, unit = layout.elements[window], min(size)
    indices = np.arange(len(layout.elements))[window]
    x1, y1, x2, y2 = np.array([element.content for element in elements], np.float32).T / unit
    x, y, tall = (x1 + x2) / 2, (y1 + y2) / 2, y2 - y1
    gap_x = np.maximum(x1[:, None], x1) - np.minimum(x2[:, None], x2)
    gap_y = np.maximum(y1[:, None], y1) - np.minimum(y2[:, None], y2)
    dx, dy = x - x[:, None], y - y[:, None]

    def same(keys: Sequence[Hashable]) -> np.ndarray:
        found = codes(keys)
        equal: np.ndarray = found[:, None] == found
        return equal

    def shared(groups: Sequence[int]) -> np.ndarray:
        both: np.ndarray = same(groups[window]) & (np.array(groups[window]) != 0) & others
        return both

    others = ~np.eye(len(elements), dtype=bool) & same([e.layer for e in elements])
    line = others & (gap_y < -0.3 * np.minimum(tall[:, None], tall))
    column = others & (gap_x < 0) & ~line
    aligned = np.min([np.abs(edge[:, None] - edge) for edge in (x1, x2, x)], 0) < 0.012
    alike = same([(e.kind, any(map(str.isdigit, e.text))) for e in elements]) & others
    alike &= np.abs(np.log(tall[:, None].clip(1e-3) / tall.clip(1e-3))) < 0.35
    label = np.array([-1 if i is None else i for i in layout.labels[window]])[:, None] == indices
    item, card = shared(layout.items), shared(layout.cards)
    ways = {
        "left": line & (dx < 0),
        "right": line & (dx > 0),
        "above": column & (dy < 0),
        "below": column & (dy > 0),
    }
    nearest = {
        way: _nearest(found, gap_x if way in ("left", "right") else gap_y) for way, found in ways.items()
    }
    # A heading is a text on a line by itself, outside any list.
    lone = np.array([bool(e.text) for e in elements]) & ~np.array(layout.series[window], bool) & ~item.any(1)
    heading = _nearest(others & lone & (dy < 0) & ~line, -dy)
    pairs = {
        **ways,
        **{f"next_{way}": found for way, found in nearest.items()},
        "itself": np.eye(len(elements)),
        "same_layer": others,
        "same_item": item,
        "same_card": card,
        "same_series": shared(layout.series),
        "same_text": same([e.text or e.name for e in elements]) & others,
        "alike": alike,
        "aligned": aligned,
        "its_label": label,
        "it_labels": label.T,
        "its_heading": heading,
        "it_heads": heading.T,
        "dx": np.tanh(3 * dx),
        "dy": np.tanh(3 * dy),
        "later": np.sign(dy) * ~line,
        "close_x": np.exp(-8 * gap_x.clip(0)),
        "close_y": np.exp(-12 * gap_y.clip(0)),
    }
    stacked, abreast = alike & aligned & column, alike & line
    own = ranks("down", (stacked & (dy < 0)).sum(1), stacked.sum(1) + 1)
    own |= ranks("across", (abreast & (dx < 0)).sum(1), abreast.sum(1) + 1)
    values = np.array([_first_number(element.text, layout.comma) for element in elements])
    rivals = (stacked | abreast) & ~np.isnan(values) & ~np.isnan(values)[:, None]
    for name, beaten in (("lowest", values < values[:, None]), ("highest", values > values[:, None])):
        own[name] = rivals.any(1) & ~(rivals & beaten).any(1)
        own[f"item_{name}"] = (item & own[name]).any(1)
    around = label | label.T, item, card, heading, line, nearest["above"], nearest["below"]
    return own, pairs, {name: np.asarray(m, np.float32) for name, m in zip(CONTEXTS, around, strict=True)}


CONTEXTS = ("label", "item", "card", "heading", "line", "above", "below")


def _nearest(candidates: np.ndarray, distance: np.ndarray) -> np.ndarray:
    far = np.where(candidates, distance, np.inf)
    found: np.ndarray = candidates & (far == far.min(1, keepdims=True))
    return found


def _first_number(text: str, comma: bool) -> float:
    found = numbers(text[:60])[:1]
    if found and (value := found[0].value(comma)) is not None:
        return float(value)
    return sum(field / 60**i for i, field in enumerate(found[0].fields[:3])) if found else float("nan")
