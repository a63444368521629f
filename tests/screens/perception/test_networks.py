import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from screens.geometry import Box
from screens.perception.grouping import clusters
from screens.perception.networks.detector import CELL, CHANNELS, FAMILIES, channels, decode
from screens.perception.networks.relations import LINKS, OUTPUTS, Part, Relations
from screens.runtime import WEIGHTS, session
from training.shipped.perception.labels import LabelledElement, LabelledScreen
from training.shipped.perception.samples import Sample
from training.shipped.perception.targets import cell_targets

SIDES = st.integers(12, 180), st.integers(12, 60)


@given(st.lists(st.tuples(st.integers(0, 190), st.integers(0, 20), *SIDES), min_size=1, max_size=5))
def test_decoding_the_training_targets_gives_back_the_boxes(placed):
    boxes = [Box(x, 90 * row + y, x + w, 90 * row + y + h) for row, (x, y, w, h) in enumerate(placed)]
    labels = LabelledScreen(
        image="", size=(384, 480), elements=[LabelledElement(kind="field", frame=b) for b in boxes]
    )
    sample = Sample(b"", True, labels, [Part("frame", box) for box in boxes], list(range(len(boxes))))
    targets = cell_targets(sample, 1, (384 // CELL, 480 // CELL))
    outputs = np.zeros((len(CHANNELS), 480 // CELL, 384 // CELL), np.float32)
    for index, family in enumerate(FAMILIES):
        kinds, distances = channels(family)
        outputs[kinds] = 20 * np.eye(len(FAMILIES[family]) + 1)[targets["kinds"][index].clip(0)].transpose(
            2, 0, 1
        )
        outputs[distances] = targets["reach"][index].transpose(2, 0, 1)
    found = sorted(decode(outputs), key=lambda detection: detection.box.y1)
    assert [detection.kind for detection in found] == ["field"] * len(boxes)
    assert np.allclose([detection.box for detection in found], boxes, atol=0.01)


@given(st.lists(st.integers(0, 4), min_size=1, max_size=14))
def test_parts_cluster_as_the_opinions_say(homes):
    same = np.equal.outer(homes, homes)
    links = np.repeat(np.where(same, 3, -3)[..., None], len(LINKS), 2).astype(np.float32)
    relations = Relations(np.zeros((len(homes), len(OUTPUTS)), np.float32), np.zeros(len(homes), int), links)
    expected = sorted([i for i, home in enumerate(homes) if home == one] for one in set(homes))
    assert clusters(relations, "row", [[i] for i in range(len(homes))]) == expected


def test_one_wrong_opinion_does_not_join_two_rows():
    same = np.equal.outer([0, 0, 1, 1], [0, 0, 1, 1])
    logits = np.where(same, 4.0, -3.0)
    logits[1, 2] = logits[2, 1] = 1
    links = np.repeat(logits[..., None], len(LINKS), 2).astype(np.float32)
    relations = Relations(np.zeros((4, len(OUTPUTS)), np.float32), np.zeros(4, int), links)
    assert clusters(relations, "row", [[0], [1], [2], [3]]) == [[0, 1], [2, 3]]


def test_a_network_that_was_trained_on_other_outputs_is_refused():
    with pytest.raises(RuntimeError, match="other inputs or outputs"):
        session(WEIGHTS / "detector.onnx", tuple(reversed(CHANNELS)))
