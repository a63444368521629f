"""One row of numbers for each element, given a request."""

from collections.abc import Mapping, Sequence

import numpy as np

from screens.grounding.locate.referent import Features, referent_features, relative
from screens.grounding.locate.scene import KINDS, Scene, inner
from screens.language.description import Description
from screens.language.embedding import Embedder, unit
from screens.language.words import Overlap
from screens.runtime import Floats

_SHARPNESS = 20


class Featurizer:
    def __init__(self, embedder: Embedder, common: Floats, literal: Mapping[str, float]) -> None:
        """`common` holds the vectors of labels that are common in apps, to weigh a match against.

        `literal` is how often a word of a request is printed on its target, with "" for any other word.
        """
        self._literal = literal
        self.embedder = embedder
        self._common = common

    def matrix(self, scene: Scene, description: Description, anchors: Sequence[Floats]) -> Floats:
        """Gives a row for each element and a column for each feature."""
        columns = self.columns(scene, description, anchors)
        rows = np.empty((len(columns), len(scene.elements)), np.float32)
        for row, values in zip(rows, columns.values(), strict=True):
            row[:] = values
        return rows.T

    def columns(self, scene: Scene, description: Description, anchors: Sequence[Floats]) -> Features:
        """Each is named `group.feature`. A single number is the value for every element."""
        overlap = scene.texts.overlap(description.text)
        spelling, spelt = _spelling(scene, description, overlap)
        meaning, meant = self._meaning(scene, description)
        by_meaning = np.exp(10 * (meant - meant.max())) * np.clip(2 * meant.max(), 0, 1)
        named = relative(np.maximum(spelt, by_meaning))
        groups: dict[str, Features] = {
            "prior": dict(scene.priors),
            "spelling": spelling | self._promised(scene, overlap),
            "meaning": meaning,
            "context": _context(scene, description, overlap.by_word, spelt, meant),
        }
        named = named if description.rest else np.ones_like(named)
        groups |= referent_features(scene, description, named, anchors)
        return {f"{group}.{name}": x for group, features in groups.items() for name, x in features.items()}

    def _promised(self, scene: Scene, overlap: Overlap) -> Features:
        """It matters that "scarf" is missing from a label, but not that "article" is."""
        literal = np.array([self._literal.get(word, self._literal[""]) for word in overlap.words], np.float32)
        found = overlap.found
        nearby = np.maximum(found, scene.layout.in_row(found))
        kept = literal @ found
        numbers = np.array([any(map(str.isdigit, word)) for word in overlap.words])
        rare = np.array([word not in self._literal for word in overlap.words])
        return {
            "promised": float(min(literal.sum(), 3)),
            "kept": np.minimum(kept, 3),
            "kept_share": kept / literal.sum(),
            "kept_behind": np.maximum(kept - kept.max(), -2),
            "broken": (literal[:, None] * (1 - nearby)).max(0),
            "broken_near_miss": (literal[:, None] * (1 - nearby)).max(0) * (kept > 0.2),
            "number_missing": ((1 - nearby) * numbers[:, None]).max(0),
            "rare_found": (found * rare[:, None]).sum(0).clip(0, 2),
            "nowhere": float((literal * (1 - found.max(1))).max()),
        }

    def _meaning(self, scene: Scene, description: Description) -> tuple[Features, Floats]:
        whole, *phrases = self.embedder.tokens([description.text, description.target, description.rest])
        asked = unit(np.array([states.mean(0) for states in (whole, *phrases)]))
        common = self._common @ asked[0]
        # The common labels that would fulfil the request, as a second way to put it.
        expected = unit(np.exp(_SHARPNESS * (common - common.max())) @ self._common)
        queries = np.array([*asked, expected]).T
        text = scene.text_vectors @ queries
        chances = scene.name_chances[..., None]
        names = (scene.name_vectors @ queries).reshape(*scene.name_chances.shape, -1) * (chances > 0)
        name = (names + np.log(np.maximum(chances, 1e-3)) / _SHARPNESS).max(1).clip(0)
        best = np.maximum(text, name)
        live = np.array([element.layer == "app" for element in scene.elements])
        top = (best * live[:, None]).max(0)
        odds = np.exp(_SHARPNESS * (best[:, 0] - best[:, 0].max())) * (live + 0.01)

        pieces = inner(whole) @ scene.pieces.T
        starts = np.cumsum(scene.piece_counts) - scene.piece_counts
        by_request = np.maximum.reduceat(pieces, starts, axis=1) * scene.has_text
        by_label = np.add.reduceat(pieces.max(0), starts) / scene.piece_counts * scene.has_text
        features: Features = {
            "text": text[:, 0],
            "name": name[:, 0],
            "likeliest_name": names[:, 0, 0],
            "best": best[:, 0],
            "target": best[:, 1],
            "rest": best[:, 2] * bool(description.rest),
            "rest_top": float(top[2]) * bool(description.rest),
            # A place or a colour alone must not excuse an element that is plainly something else.
            "rest_unmet": (0.5 - best[:, 2]).clip(0)
            * bool(description.rest and (description.sides or description.colors)),
            "expected": best[:, 3],
            "behind": (best[:, 0] - top[0]).clip(-0.4, 0.1),
            "expected_behind": (best[:, 3] - top[3]).clip(-0.4, 0.1),
            "share": odds / odds.sum(),
            "top": float(top[0]),
            "common": float(common.max()),
            "above_usual": best[:, 0] - float(best[:, 0].mean()),
            "request_pieces": by_request.mean(0),
            "best_piece": by_request.max(0),
            "label_pieces": by_label,
        }
        return features, best[:, 1]


def _spelling(scene: Scene, description: Description, whole: Overlap) -> tuple[Features, Floats]:
    """Gives the spelling features, and how well each element matches the target's own words."""
    asked, by_word = whole.asked, whole.by_word
    both = np.sqrt(asked * whole.held)
    rest, name = scene.texts.overlap(description.rest), scene.names.overlap(description.target)
    chances = scene.name_chances
    name_asked, name_held = ((x.reshape(chances.shape) * chances).max(1) for x in (name.asked, name.held))
    features: Features = {
        **scene.texts.spelling(description.quoted or description.text),
        "asked": asked,
        "held": whole.held,
        "both": both,
        "behind": both - both.max(),
        "top": float(both.max()),
        "only_here": (by_word / np.maximum((by_word > 0).sum(1, keepdims=True), 1)).sum(0),
        "on_screen": float(by_word.max(1).sum()),
        "rest_asked": rest.asked,
        "rest_held": rest.held,
        "target_whole": scene.texts.spelling(description.target)["whole"],
        "name_asked": name_asked,
        "name_held": name_held,
        "words": float(np.log1p(min(len(whole.words), 15))),
        "rest_words": float(np.log1p(min(len(description.rest.split()), 6))),
        "only_cues": not description.rest,
    }
    return features, np.maximum(np.sqrt(rest.asked * rest.held), np.sqrt(name_asked * name_held))


def _context(
    scene: Scene, description: Description, by_word: Floats, spelt: Floats, meant: Floats
) -> Features:
    """A switch or a field is asked for by the label next to it."""
    layout = scene.layout
    behind = np.exp(10 * (meant - meant.max()))
    features: Features = {
        "row_spelt": layout.in_row(spelt),
        "row_meant": layout.in_row(meant),
        "row_best": layout.in_row(behind),
        "row_adds": np.maximum(layout.in_row(by_word) - by_word, 0).sum(0),
    }
    for way, (index, gap) in layout.neighbors.items():
        close = np.exp(-(8 if way in ("above", "below") else 1) * np.maximum(gap, 0))
        features[f"{way}_spelt"] = spelt[index] * close
        features[f"{way}_best"] = behind[index] * meant[index] * close
        features[f"{way}_adds"] = np.maximum(by_word[:, index] - by_word, 0).sum(0) * close
    # "The email field" is the box under or after the words, not the words.
    is_field = scene.kinds == KINDS.index("field")
    caption = np.maximum(features["above_spelt"], features["left_spelt"])
    wants_field = description.noun in ("field", "box")
    control_next = np.maximum(scene.priors["control_below"], scene.priors["control_right"])
    return features | {
        "captioned_field": caption * is_field,
        "captioned_wanted": caption * wants_field,
        "captions_field": spelt * ~is_field * control_next,
        "captions_wanted": spelt * ~is_field * wants_field,
    }
