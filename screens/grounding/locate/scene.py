"""Everything about a screen that does not depend on the request."""

from collections.abc import Sequence
from typing import get_args

import numpy as np

from screens.geometry import Size
from screens.grounding.locate.layout import Layout, codes
from screens.language.embedding import Embedder, unit
from screens.language.words import Labels
from screens.perception.document import Element, Layer
from screens.runtime import Floats

KINDS = ("text", "button", "field", "icon", "switch", "checkbox", "radio", "slider", "image")
"""The kinds that the scorers tell apart. `coarse_kind` takes the others to these."""
_NAMES = 3
_UNLIKELY = 0.08
# The start of a paragraph says what it is about, and the encoder's time grows with every word.
_EMBEDDED_CHARACTERS = 90


def coarse_kind(element: Element) -> str:
    if element.kind in KINDS:
        return element.kind
    return "icon" if not element.text else "text" if element.kind in ("link", "badge") else "button"


class Scene:
    """The screen must have at least one element."""

    def __init__(self, elements: Sequence[Element], size: Size, embedder: Embedder) -> None:
        self.elements = elements
        self.layout = Layout(elements, size)
        self.kinds = np.array([KINDS.index(coarse_kind(element)) for element in elements])
        self.has_text = np.array([bool(element.text) for element in elements])

        texts = [element.text[:_EMBEDDED_CHARACTERS] for element in elements]
        states = embedder.tokens(texts)
        self.texts = Labels([element.text for element in elements])
        self.text_vectors = unit(np.array([rows.mean(0) for rows in states])) * self.has_text[:, None]
        pieces = [inner(rows) for rows in states]
        self.piece_counts = np.array([len(rows) for rows in pieces])
        self.pieces = np.concatenate(pieces)

        likely = [[name for name in element.names[:_NAMES] if name[1] >= _UNLIKELY] for element in elements]
        names = [name for some in likely for name in (some + [("", 0.0)] * _NAMES)[:_NAMES]]
        self.names = Labels([name for name, _ in names])
        self.name_chances = np.array([chance for _, chance in names], np.float32).reshape(-1, _NAMES)
        self.name_vectors = embedder.embed([name[:_EMBEDDED_CHARACTERS] for name, _ in names])
        self.priors = self._priors()

    def _priors(self) -> dict[str, Floats]:
        """What makes an element a likely target whatever is asked."""
        elements, layout = self.elements, self.layout
        texts = codes([e.text.casefold() or e.name for e in elements])
        boxes = codes([e.box for e in elements])
        usual = np.median(layout.letter[self.has_text]) if self.has_text.any() else 0.03
        on_top = np.array([e.layer == "app" for e in elements])
        priors = {
            **{kind: self.kinds == i for i, kind in enumerate(KINDS)},
            **{layer: [e.layer == layer for e in elements] for layer in get_args(Layer)[1:]},
            "has_text": self.has_text,
            "letters": np.log1p(self.texts.lengths),
            "capitals": [e.text.isupper() for e in elements],
            "digits": [sum(map(str.isdigit, e.text)) / max(len(e.text), 1) for e in elements],
            "sentence": [e.text.endswith((".", "!", ":")) for e in elements],
            "name_chance": self.name_chances[:, 0],
            "clickable": [bool(e.clickable) for e in elements],
            "inert": [e.evidence == "hierarchy" and not e.clickable for e in elements],
            "drawn": [bool(e.shape) for e in elements],
            "vivid": [e.color not in ("", "black", "white", "gray") for e in elements],
            "repeats": np.log(np.bincount(texts)[texts]),
            "shares_box": np.bincount(boxes)[boxes] > 1,
            "width": np.log(layout.width),
            "height": np.log(layout.height),
            "letter": np.clip(np.log(layout.letter / usual), -1, 1),
            "across": layout.across,
            "off_center": np.abs(layout.across - 0.5),
            "down": layout.down,
            "app_bar": layout.in_app_bar,
            "subtitle": layout.subtitle,
            "crowd": np.full(len(elements), np.log(np.clip(on_top.sum(), 1, 100))),
            "covered": np.full(len(elements), any(e.dimmed for e in elements)),
        }
        for way, (index, gap) in layout.neighbors.items():
            priors[f"close_{way}"] = np.exp(-10 * np.maximum(gap, 0))
            if way in ("right", "below"):
                controls = [KINDS.index(kind) for kind in ("field", "switch", "checkbox")]
                priors[f"control_{way}"] = np.isin(self.kinds[index], controls) & np.isfinite(gap)
        for name in ("down_styled", "down_even", "across_family", "grid_sized"):
            priors[f"peers_{name}"] = np.log1p(np.minimum(sum(layout.series[name]), 12))
        return {name: np.asarray(values, np.float32) for name, values in priors.items()}


def inner(states: Floats) -> Floats:
    """Unit vectors of a string's word pieces, without the marks around them."""
    return unit(states[1:-1] if len(states) > 2 else states[:1])
