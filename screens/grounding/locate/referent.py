"""Features for a target that is described: by kind, looks, place, order or neighbour."""

from collections.abc import Sequence

import numpy as np

from screens.grounding.locate.layout import Flags
from screens.grounding.locate.scene import KINDS, Scene
from screens.language.description import LOOKS, NOUNS, RELATIONS, Description
from screens.runtime import Floats

Features = dict[str, Floats | Flags | float]

# How well each noun suits a kind of element, since people and the detector both blur them.
_SUITS = {
    "": dict.fromkeys(KINDS, 1.0),
    "button": {"button": 1, "icon": 0.45, "text": 0.3, "field": 0.4, "image": 0.2},
    "icon": {"icon": 1, "image": 0.3, "checkbox": 0.4, "radio": 0.4, "switch": 0.3, "button": 0.2},
    "field": {"field": 1, "button": 0.3, "text": 0.2},
    "box": {"field": 1, "button": 1, "checkbox": 0.6, "text": 0.3, "image": 0.3},
    "switch": {"switch": 1, "checkbox": 0.4, "radio": 0.3, "icon": 0.1},
    "checkbox": {"checkbox": 1, "radio": 0.4, "switch": 0.3, "icon": 0.15},
    "radio": {"radio": 1, "checkbox": 0.4, "icon": 0.15},
    "slider": {"slider": 1, "switch": 0.3, "icon": 0.15},
    "image": {"image": 1, "icon": 0.35},
    "tile": {"image": 1, "button": 1, "icon": 0.7, "text": 0.6, "field": 0.4, "radio": 0.4},
    "row": {"text": 1, "button": 1, "field": 0.8, "icon": 0.4, "image": 0.4, "radio": 0.4, "checkbox": 0.4},
    "tab": {"text": 1, "button": 1, "icon": 0.7},
    "text": {"text": 1, "button": 0.45, "field": 0.3},
    "title": {"text": 1, "button": 0.2},
}
_UNSUITED = 0.04
_NEAR_COLORS = {
    "black": {"gray": 0.35},
    "white": {"gray": 0.3},
    "gray": {"black": 0.35, "white": 0.35},
    "red": {"pink": 0.45, "orange": 0.4, "brown": 0.35},
    "orange": {"red": 0.45, "yellow": 0.45, "brown": 0.35},
    "yellow": {"orange": 0.5},
    "green": {"yellow": 0.15, "blue": 0.15},
    "teal": {"green": 1, "blue": 0.9},
    "blue": {"purple": 0.3, "green": 0.2},
    "purple": {"pink": 0.45, "blue": 0.4},
    "pink": {"red": 0.6, "purple": 0.45},
    "brown": {"orange": 0.5, "red": 0.3},
}
_SHAPES = {"round": ("round",), "pill": ("rounded",), "square": ("square", "rectangular")}
_ANCHORS = 4


def relative(values: Floats) -> Floats:
    """Scales the values so that the greatest is 1."""
    shares: Floats = values / max(float(values.max()), 1e-6)
    return shares


def referent_features(
    scene: Scene, description: Description, named: Floats, anchors: Sequence[Floats]
) -> dict[str, Features]:
    """`named` is how well each element matches the description's other words, from 0 to 1.

    `anchors` holds, for each of the description's anchors, each element's chance of being it.
    """
    looks, fit = _looks(scene, description)
    neighbors, placed = _neighbors(scene, description, anchors, fit)
    fit = fit * (0.15 + named) * (0.02 + placed)
    region, nearness = _region(scene, description, fit)
    order = _order(scene, description, relative(fit * nearness**0.25))
    return {"looks": looks, "neighbors": neighbors, "region": region, "order": order}


def _looks(scene: Scene, description: Description) -> tuple[Features, Floats]:
    elements, layout, looks = scene.elements, scene.layout, description.looks
    nothing = np.zeros(len(elements), np.float32)
    by_kind = [_SUITS[description.noun].get(kind, _UNSUITED) for kind in KINDS]
    suits = np.array(by_kind, np.float32)[scene.kinds]
    wanted = {near: x for color in description.colors for near, x in _NEAR_COLORS[color].items()}
    wanted |= dict.fromkeys(description.colors, 1.0)
    color, ink, ground = np.array(
        [[wanted.get(name, 0) for name in (e.color, e.ink, e.background)] for e in elements], np.float32
    ).T
    shapes = {shape for look in looks for shape in _SHAPES.get(look, ())}
    shape = np.array([e.shape in shapes for e in elements])
    on = np.array([bool(e.checked or e.selected) for e in elements])

    fit = suits * np.array([1 if e.layer == "app" else 0.02 for e in elements], np.float32)
    if wanted:
        fit = fit * (0.05 + np.maximum(color, 0.6 * np.maximum(ink, ground)))
    if shapes:
        fit = fit * (0.4 + 0.6 * shape)
    hollow = [bool(e.shape) * (1 if e.ink == e.color or e.color == "white" else -1) for e in elements]
    area = np.sqrt(layout.width * layout.height)
    sizes = {"big": area, "wide": layout.width, "small": 1 / np.maximum(area, 0.04)}
    features: Features = {
        **{f"noun_{noun}": noun == description.noun for noun in NOUNS},
        **{f"says_{look}": look in looks for look in LOOKS if look not in ("dark", "light", "filled")},
        "suits": suits * bool(description.noun),
        "says_color": bool(wanted),
        "color": color,
        "ink": ink,
        "ground": ground,
        "ground_rare": ground * (1 - ground.mean()),
        "color_in_row": layout.in_row(color),
        "shape": shape,
        "state": on if "on" in looks else ~on if "off" in looks else nothing,
        "stands_out": layout.stands_out * ("on" in looks),
        "shade": (("dark" in looks) - ("light" in looks))
        * np.where([e.ink == "white" for e in elements], 1, -1),
        "hollow": (("outlined" in looks) - ("filled" in looks)) * np.array(hollow),
        "size": next((relative(fit * size) for look, size in sizes.items() if look in looks), nothing),
    }
    described = bool(wanted or looks or description.noun)
    return features | {"fit": fit * described, "best_fit": relative(fit) * described}, fit


def _neighbors(
    scene: Scene, description: Description, anchors: Sequence[Floats], fit: Floats
) -> tuple[Features, Floats]:
    layout, count = scene.layout, len(fit)
    placed, nearest = np.ones((2, count), np.float32)
    itself = np.zeros(count, np.float32)
    for (relation, _), chances in zip(description.anchors, anchors, strict=True):
        shares = chances / max(float(chances.sum()), 1e-6)
        likeliest = np.argsort(-chances)[:_ANCHORS]
        ways = [layout.toward(int(i), relation) for i in likeliest]
        placed *= shares[likeliest] @ np.array(ways)
        nearest *= shares[likeliest] @ np.array([relative(way * fit) ** 3 for way in ways])
        itself = np.maximum(itself, shares)
    related = bool(anchors)
    said = {relation for relation, _ in description.anchors}
    features: Features = {
        **{f"says_{relation}": relation in said for relation in RELATIONS},
        "anchor_found": min((float(chances.sum()) for chances in anchors), default=0),
        "is_anchor": itself,
        "with_anchor": layout.in_row(itself),
        "placed": placed * related,
        "best_placed": relative(placed) * related,
        "nearest": nearest * related,
        "nearest_in_row": layout.in_row(nearest) * related,
    }
    return features, relative(placed)


def _region(scene: Scene, description: Description, fit: Floats) -> tuple[Features, Floats]:
    layout, sides = scene.layout, description.sides
    across, down, nothing = layout.across, layout.down, np.zeros(len(fit), np.float32)
    vertical = down if "top" in sides else 1 - down if "bottom" in sides else None
    horizontal = across if "left" in sides else 1 - across if "right" in sides else None
    distance = (
        nothing + (0 if vertical is None else 1.6 * vertical) + (0 if horizontal is None else horizontal)
    )
    if "middle" in sides:
        distance += np.abs(across - 0.5) * (horizontal is None) + np.abs(down - 0.5) * (vertical is None) / 2
    nearness = np.exp(-6 * distance)
    good = fit >= 0.5 * fit.max()
    beyond = distance - distance[good].min()
    features: Features = {
        "says_vertical": vertical is not None,
        "says_horizontal": horizontal is not None,
        "says_middle": "middle" in sides,
        "vertical": nothing if vertical is None else 1 - 2 * vertical,
        "horizontal": nothing if horizontal is None else 1 - 2 * horizontal,
        "near": nearness * bool(sides),
        "nearest": relative(fit * nearness) * bool(sides),
        "farthest_that_way": good * np.exp(-25 * np.abs(beyond)) * bool(sides),
        "beyond": np.clip(beyond, -0.5, 0.5),
    }
    for name in ("down_listed", "down_kind", "across_family", "across_all", "grid_sized"):
        before, after = layout.series[name]
        start, end = ("top", "bottom") if name.startswith("down") else ("left", "right")
        at_end = (start in sides) * (before == 0) + (end in sides) * (after == 0)
        features[f"end_{name}"] = (at_end | ("middle" in sides) * (before == after)) & (before + after > 0)
    return features, nearness


def _order(scene: Scene, description: Description, fit: Floats) -> Features:
    layout, down, across = scene.layout, description.down, description.across
    single = down or across if down == across or not (down and across) else 0
    features: Features = {
        "says_down": bool(down),
        "says_across": bool(across),
        "says_first": single == 1,
        "says_last": single < 0,
        "fit": fit * bool(down or across),
    }
    votes = np.zeros(len(fit), np.float32)
    for name, (before, after) in layout.series.items():
        place = {"down": down, "across": across, "grid": single}[name.partition("_")[0]]
        hit = ((before + 1 == place) | (after + 1 == -place)) & (before + after > 0)
        size = np.minimum(before + after, 8) * fit
        features[name] = hit
        features[f"{name}_main"] = hit * relative(size)
        votes += hit * name.startswith("down") / 4
    features["row_votes"] = layout.in_row(votes)
    # Among the elements that fit the rest of the description, which are in reading order.
    good = fit >= 0.55
    main = good & ~layout.subtitle & ~layout.in_app_bar
    for name, members in (("fitting", good), ("fitting_main", main)):
        before = np.cumsum(members)
        features[name] = members & ((before == single) | (members.sum() - before + 1 == -single))
    features["middle"] = good & (2 * np.cumsum(good) - 1 == good.sum()) & ("middle" in description.sides)
    return features
