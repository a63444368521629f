"""Real screens from Chromium. The first run installs the kits with npm."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from rapidfuzz import fuzz

from screens.hierarchy import parse_hierarchy
from screens.image import decode
from screens.perception.text.ocr import read_lines
from tests.training.render.support import parts
from training.render import render, studio
from training.render.browser import assets, flaws
from training.render.browser.chromium import open_chromium
from training.render.browser.readout import read_out
from training.render.folder import Job
from training.render.kits import KITS
from training.render.truth import read_truths
from training.render.uiautomator import dump

pytestmark = pytest.mark.browser
every_kit = pytest.mark.parametrize("kit", KITS)


@pytest.fixture(scope="module")
def drawn(strings):
    """For each kit: a screen, its twin and a screen that may have overlays; then its controls."""
    shots, controls = {}, {}
    with open_chromium(assets.install()) as chromium, pytest.MonkeyPatch.context() as patch:
        for index, kit in enumerate(KITS.values()):
            patch.setattr(studio, "KITS", {kit.name: kit})
            jobs = [Job(split=kit.split, seed=1 - twins, twins=twins, strings_sha256="") for twins in (1, 0)]
            shots[kit.name] = [
                shot for job in jobs for shot in studio.Studio(chromium, strings, job).shoot(index)
            ]
            controls[kit.name] = enabled_and_disabled(chromium, parts(strings, index, kit=kit.name))
    return shots, controls


def enabled_and_disabled(chromium, ui):
    """Each control's name, with its pixels in both states."""
    ui.theme.variants["disabled"] = "grey"
    controls = {variant: ui.button("Water", variant, off=0) for variant in ("filled", "outlined", "text")}
    controls |= {kind: ui.toggle(kind, None, True, off=0) for kind in ("switch", "checkbox", "radio")}
    page = ui.box("page", [ui.line(*controls.values(), wrap=True).into("main")], scroll=0)
    pictures = []
    for enabled in (True, False):
        for node in controls.values():
            node.enabled = enabled
        elements = read_out(page, chromium.show(page, ui.theme), ui.theme).elements
        pictures.append(flaws.brightness(chromium.screenshot(ui.theme)).astype(int))
    boxes = {name: elements[node.key].bounds for name, node in controls.items()}
    return {name: [grey[b.y1 : b.y2, b.x1 : b.x2] for grey in pictures] for name, b in boxes.items()}


@every_kit
def test_a_disabled_control_looks_fainter(drawn, kit):
    for name, (enabled, disabled) in drawn[1][kit].items():
        assert np.ptp(enabled) > np.ptp(disabled) > 10, name


@every_kit
def test_a_twin_differs_by_its_change_alone(drawn, kit):
    (first, first_jpeg), (twin, twin_jpeg), _ = drawn[0][kit]

    def rest(truth, changed):
        kept = [e for e in truth.elements if e.id not in changed]
        return [(e.kind, e.text, e.checked, e.selected, e.enabled) for e in kept]

    assert (first.kit, twin.kit, twin.twin_of) == (kit, kit, first.name)
    assert first_jpeg != twin_jpeg
    assert rest(first, []) != rest(twin, [])
    assert rest(first, twin.change.before) == rest(twin, twin.change.after)


@every_kit
def test_ocr_finds_the_text_where_the_truth_puts_it(drawn, kit):
    truth, jpeg = next(shot for shot in reversed(drawn[0][kit]) if shot.truth.language != "ar")
    pixels = decode(jpeg).pixels
    assert pixels.shape[1::-1] == truth.size
    read = read_lines(pixels)
    clear = [e for e in truth.elements if not (e.covered or e.cut or e.password)]
    lines = [line for e in clear for line in e.lines if len(line.text) > 3]
    missed = [
        line.text
        for line in lines
        if not any(
            line.bounds.share_inside(seen.box) > 0.6 and fuzz.partial_ratio(line.text, seen.text) > 80
            for seen in read
        )
    ]
    assert lines
    assert len(missed) <= 0.15 * len(lines), missed


@every_kit
def test_the_hierarchy_has_the_truths_controls(drawn, kit):
    for truth, _ in drawn[0][kit]:
        hierarchy = parse_hierarchy(dump(truth))
        assert (hierarchy.format, hierarchy.canvas) == ("android", truth.size)
        nodes = {(node.box, node.checked, node.enabled) for node in hierarchy.nodes if node.clickable}
        assert nodes == {
            (e.bounds, e.checked, e.enabled is not False)
            for e in truth.elements
            if e.clickable
            and not e.covered
            and all(g.kind != "navigation_bar" for g in truth.groups_around(e))
        }


def test_a_resumed_run_gives_the_same_screens_as_the_command(tmp_path, strings_file):
    whole, resumed, preview = tmp_path / "whole", tmp_path / "resumed", tmp_path / "new" / "preview.png"
    options = [
        "--strings",
        strings_file,
        "--count",
        "3",
        "--seed",
        "5",
        "--twins",
        "0.5",
        "--preview",
        preview,
    ]
    subprocess.run(
        [sys.executable, "-m", "training.render", whole, *options], check=True, cwd=Path(__file__).parents[3]
    )
    assert [render(resumed, count, 5, "train", strings_file, twins=0.5) for count in (1, 3, 3)] == [1, 2, 0]
    truths = list(read_truths(whole))
    assert len(truths) > 3
    assert truths == list(read_truths(resumed))
    assert sorted(path.name for path in whole.iterdir()) == sorted(path.name for path in resumed.iterdir())
    assert preview.read_bytes().startswith(b"\x89PNG")
