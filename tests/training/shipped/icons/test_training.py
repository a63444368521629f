import json
import random

import numpy as np
import onnxruntime
import pytest

from screens.geometry import Box
from screens.perception.icons import SIDE, classes
from tests.support import drawn
from training.shipped.icons.fonts import find_glyphs, read_classes
from training.shipped.icons.real import Label, match, read_labels, real_patches
from training.shipped.icons.synthetic import Painter


def test_the_shipped_weights_have_the_listed_classes():
    assert list(classes()) == [entry.name for entry in read_classes()]


def test_glyph_names_lose_their_style_and_a_font_may_override(tmp_path):
    names = {"list-bold": "0x1", "house-fill": "0x2", "zebra": "0x3", "house-line-dashed": "0x4"}
    (tmp_path / "phosphor-charmap-1.json").write_text(json.dumps(names))
    found = {name: [ord(glyph.char) for glyph in glyphs] for name, glyphs in find_glyphs(tmp_path).items()}
    assert found == {"menu": [1], "home": [2], "other": [3]}


def test_labels_are_mapped_to_classes_and_matched_despite_an_offset(tmp_path):
    icons = [{"name": "Overflow", "box": [500, 60, 506, 84]}, {"name": "turtle", "box": [0, 0, 9, 9]}]
    (tmp_path / "a.jsonl").write_text(json.dumps({"image": "a.jpg", "size": [540, 960], "icons": icons}))
    dots, turtle = read_labels([tmp_path / "a.jsonl"])["a.jpg"]
    assert (dots.name, turtle.name) == ("more vertical", None)
    assert match(dots.box, [Box(440, 60, 464, 84), Box(507, 61, 513, 85)]) == (507, 61, 513, 85)


def test_real_patches_are_cut_only_where_the_detector_sees_a_labelled_icon():
    labels = [
        Label("search", drawn.SEARCH.scaled(0.5, 0.5), (540, 960)),
        Label("add", Box(60, 1450, 110, 1500), None),
    ]
    found = list(real_patches(drawn.sign_in().shot().pixels, (), labels, random.Random(0)))
    assert {name for name, _ in found} == {"search"}
    assert all(patch.shape == (2, SIDE, SIDE) and patch[0].max() > 200 for _, patch in found)


@pytest.mark.slow
def test_a_short_run_learns_and_exports(tmp_path):
    from training.shipped.icons.network import build, export, fit

    names = ["none", "system back"]
    painter = Painter({}, [], [np.zeros((64, 64, 3), np.uint8)], seed=0)
    patches = np.stack([painter.sample(name) for name in names for _ in range(40)])
    targets = np.repeat(np.arange(2), 40)
    network = build(2)
    fit(network, patches, targets, steps=40)
    export(network, names, tmp_path / "icons.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "icons.onnx")
    assert (
        session.run(None, {"patches": patches.astype("float32") / 255})[0].argmax(1) == targets
    ).mean() > 0.9
