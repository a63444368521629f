import numpy as np
from PIL import Image, ImageDraw

from screens.geometry import Box
from screens.perception.regions import crop
from training.shipped.perception.labels import LabelledElement, LabelledScreen
from training.shipped.perception.retouching import retouched, toggle_patches
from training.shipped.perception.samples import prepare, stored

SWITCH, ICON = Box(300, 100, 350, 130), Box(100, 300, 124, 324)


def test_labels_follow_what_is_painted():
    image = Image.new("RGB", (384, 800), "white")
    ImageDraw.Draw(image).rounded_rectangle(SWITCH, 15, "blue")
    ImageDraw.Draw(image).ellipse(ICON, "black")
    elements = [
        LabelledElement(kind="switch", glyphs=[SWITCH], checked=True),
        LabelledElement(kind="icon", glyphs=[ICON]),
    ]
    sample = prepare(
        LabelledScreen(image="", size=image.size, elements=elements), np.asarray(image), real=False
    )
    patches, scale, seen = toggle_patches([sample]), stored(sample)[1], set()
    for seed in range(40):
        changed, pixels = retouched(sample, patches, np.random.default_rng(seed))
        switch, other = changed.screen.elements
        colors = [np.median(crop(pixels, e.box.scaled(scale, scale)), (0, 1)) for e in (switch, other)]
        assert switch.enabled == (colors[0][0] < 60)
        assert (other.kind, other.checked) == (("switch", True) if colors[1][2] > 200 else ("icon", None))
        assert changed.parts[1].box == other.box
        seen.add((switch.enabled, other.kind))
    assert len(seen) == 4
