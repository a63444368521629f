import json

import numpy as np
import pytest
import torch
from PIL import Image
from transformers import AutoConfig, AutoProcessor

from screens.image import decode
from screens.prompt.families import load_family
from screens.prompt.prompter import Picture
from screens.prompt.views import View
from screens.screen import Screen
from tests.training.fac.support import vga
from training.analysis.attention import attend
from training.fac.model.architectures import architecture_of
from training.fac.model.language_model import load_network
from vga_common.errors import InputError


def test_losses_are_fitted_with_a_cubic_for_each_run_and_stage(finished, tmp_path):
    rest = {"stage": "mixed", "gradient_norm": 1, "learning_rate": 1, "samples": 1, "tokens": 1, "seconds": 1}
    rows = [json.dumps({"step": n + 1, "loss": 1 + (2 - n / 5) ** 3, **rest}) for n in range(11)]
    (tmp_path / "losses.jsonl").write_text("\n".join(rows))
    lines = vga(
        "analyze", "losses", finished.folder / "run", tmp_path, "--out", tmp_path / "a.png"
    ).splitlines()
    assert [line.split(":")[0] for line in lines[:2]] == ["run, foundation", "run, advanced"]
    assert lines[2].endswith("mixed: 11 steps, fitted loss 9.000 to 1.000, scatter 0.000")
    assert Image.open(tmp_path / "a.png").format == "PNG"
    with pytest.raises(InputError, match="must end in"):
        vga("analyze", "losses", tmp_path, "--out", tmp_path / "losses.jsonl")


def test_attention_is_what_transformers_reports_while_generating(tiny, job):
    image = job.folder / "wide.png"
    picture = Picture(Screen(decode(image.read_bytes())), single=False, with_text=False)
    found = attend(tiny, image, picture, "What?", max_tokens=3)

    network, processor = load_network(tiny, "float32"), AutoProcessor.from_pretrained(tiny, backend="pil")
    network.set_attn_implementation("eager")
    view = View(picture.screen.shot, load_family(tiny), single=False)
    inputs = processor(text="[INST] <image>\nWhat? [/INST]", images=[view.image()], return_tensors="pt")
    output = network.generate(
        **inputs, max_new_tokens=3, output_attentions=True, return_dict_in_generate=True
    )
    places = (inputs.input_ids[0] == network.config.image_token_id).nonzero()
    wanted = [torch.cat(step)[:, :, -1].mean((0, 1))[places].sum().item() for step in output.attentions]
    assert found.totals == pytest.approx(wanted, abs=1e-4)


@pytest.mark.parametrize("model", ["tiny", "tiny_smol"])
@pytest.mark.parametrize("single", [True, False])
def test_each_token_is_drawn_where_its_pixels_are(request, job, model, single):
    """A token's value here is the brightness of its own patch, and one corner of the screen is white."""
    from training.fac.model.tower import image_processor, pixels

    model = request.getfixturevalue(model)
    screen = Image.new("L", (540, 960))
    screen.paste(255, (270, 0, 540, 240))
    screen.save(job.folder / "corner.png")
    view = View(decode((job.folder / "corner.png").read_bytes()), load_family(model), single)
    inputs, config = pixels(image_processor(model), view), AutoConfig.from_pretrained(model)
    side = round(view.family.tile_tokens**0.5)
    patches = torch.nn.functional.adaptive_avg_pool2d(inputs["pixel_values"][0, :, 0], side).flatten(1)
    values = patches[0] if single else patches.flatten()
    if view.family.name == "llava-next" and not single:
        packing = load_network(model, "float32").model.pack_image_features
        values = packing([patches[..., None]], inputs["image_sizes"], "default", torch.zeros(1))[0][0][:, 0]
    grids = architecture_of(view.family).grids(view, config, values)
    assert len(grids) == 2 - single
    for grid in grids:
        white = np.argwhere(grid.numpy() > 0) + 0.5
        assert white.mean(0) / grid.shape == pytest.approx([0.125, 0.75], abs=0.03)


def test_attention_draws_both_models(finished, tiny, tmp_path):
    models = ["--base", tiny, "--tuned", finished.folder / "run" / "export", "--max-tokens=2"]
    output = vga(
        "analyze",
        "attention",
        finished.folder / "wide.png",
        "$1 or $2?",
        *models,
        "--out",
        tmp_path / "a.png",
    )
    assert [line.split(":")[0] for line in output.splitlines()] == ["base", "tuned"]
    assert Image.open(tmp_path / "a.png").width > 800


def test_a_tuned_model_scores_better_on_what_it_learnt(finished, tiny):
    models = ["--model", tiny, "--model", finished.folder / "run" / "export"]
    output = vga(
        "analyze",
        "score",
        finished.folder / "advanced.json",
        *models,
        "--one-view",
        "--cache",
        finished.folder / "cache",
    )
    base, tuned = (line.split(" | ") for line in output.splitlines() if "advanced.json (4)" in line)
    assert float(tuned[2]) < float(base[2])
    assert float(tuned[3].split()[0]) == pytest.approx(float(tuned[2]) - float(base[2]), abs=0.002)
