import json

import pytest

from loadtest.benchmarks.store import synthetic_checkpoint
from tests.training.evaluation.scripted import scripted, write_dataset, write_screenspot
from training.evaluation.compare import compare
from vga_common.errors import InputError

QWEN = {"patch_size": 14, "merge_size": 2, "min_pixels": 3136, "max_pixels": 140_000}
SMOL = {"vision_config": {"patch_size": 16}, "scale_factor": 4}


def config_of(folder, architecture, processor, **config):
    synthetic_checkpoint(folder)
    old = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(old | {"architectures": [architecture], **config}))
    (folder / "preprocessor_config.json").write_text(json.dumps(processor))
    return str(folder)


def gateway_reply(fields):
    tap = [90, 620] if "text" in fields["question"] else [400, 100]
    return {"status": "grounded", "target": {"tap": tap}, "verdict": "24.50" in fields["question"]}


def scores(folder):
    found = json.loads((folder / "out/comparison.json").read_text())
    return {
        (name, side): {metric: figure["value"] for metric, figure in one["metrics"].items()}
        for name, sides in found.items()
        for side, one in sides.items()
    }


@pytest.mark.parametrize(
    ("architecture", "hint", "point"),
    [
        ("LlavaNextForConditionalGeneration", "", "<0.167, 0.646>"),
        ("Qwen3VLForConditionalGeneration", "from 0 to 1000", "<think>(5, 5)?</think>(167, 646)"),
        # It sees the screen at 280x476, and writes in those pixels.
        ("Qwen2_5_VLForConditionalGeneration", "in pixels", '{"point_2d": [47, 307]}'),
    ],
)
def test_the_baseline_taps_by_its_familys_prompt_and_scale(tmp_path, architecture, hint, point):
    def plain(body):
        asked = body["messages"][0]["content"][1]["text"]
        if "yes or no" in asked:
            return "<think>No.</think>Yes"
        assert hint in asked
        return "It is not on the screen." if "web" in asked else point

    write_screenspot(tmp_path, {"mobile": ["text", "icon"], "desktop": ["text"], "web": ["text"]})
    claims = [{"statement": f"The total is ${n}4.50", "true": n == 2} for n in (2, 3)]
    with scripted(gateway_reply) as ours, scripted(plain) as theirs:
        theirs.model, theirs.root = f"m@{ours.version}", config_of(tmp_path / "model", architecture, QWEN)
        compare(tmp_path, ours.url, theirs.url, write_dataset(tmp_path, claims), out=tmp_path / "out")
    found = scores(tmp_path)
    cells = [f"accuracy/kind/{cell}" for cell in ("mobile text", "mobile icon", "desktop text", "web text")]
    assert [found["screenspot", "gateway"][cell] for cell in cells] == [100, 0, 100, 100]
    assert [found["screenspot", "baseline"][cell] for cell in cells] == [100, 100, 100, 0]
    assert [found["statements", side]["false_passes"] for side in ("gateway", "baseline")] == [0, 100]
    page = (tmp_path / "out/comparison.html").read_text()
    assert page.count("<article>") == 1 and "screenspot_mobile_v2.json, item 2" in page


def test_statements_can_come_from_screenqa_and_a_model_may_write_no_points(tmp_path):
    write_screenspot(tmp_path, {"mobile": ["text"]})
    questions = write_dataset(tmp_path, [{"question": "What is the total?", "answers": ["$24.50"]}])
    tile = {"max_image_size": {"longest_edge": 512}}
    with scripted(gateway_reply) as ours, scripted(lambda _: "No") as theirs:
        theirs.root = config_of(tmp_path / "model", "Idefics3ForConditionalGeneration", tile, **SMOL)
        compare(tmp_path, ours.url, theirs.url, questions, model="m", out=tmp_path / "out")
    accuracy = {key: own["accuracy"] for key, own in scores(tmp_path).items()}
    assert accuracy == {
        ("screenspot", "gateway"): 100,
        ("statements", "gateway"): 100,
        ("statements", "baseline"): 50,
    }
    page = (tmp_path / "out/comparison.html").read_text()
    assert "writes no points" in page and "screenspot_web_v2.json is missing" in page


def test_what_is_missing_is_named_before_any_work(tmp_path):
    with scripted(gateway_reply) as server:
        with pytest.raises(InputError, match="none of screenspot_mobile_v2"):
            compare(tmp_path, server.url, server.url, out=tmp_path / "out")
        write_screenspot(tmp_path, {"mobile": ["text"]})
        with pytest.raises(InputError, match="config, which was not found"):
            compare(tmp_path, server.url, server.url, model="m", out=tmp_path / "out")
        (tmp_path / "screenspotv2_image").rename(tmp_path / "screenspotv2_image.zip")
        with pytest.raises(InputError, match="Unpack"):
            compare(tmp_path, server.url, server.url, out=tmp_path / "out")
    assert not server.requests
