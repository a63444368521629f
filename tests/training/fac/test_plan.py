"""What is decided and refused before a model loads."""

import json
import shutil

import pytest

from tests.training.fac.support import ADVANCED, CONFIGS, sample, vga
from training.fac.config import RunPaths, read_config
from training.fac.distributed import World
from training.fac.run import make_plans
from vga_common.errors import InputError


@pytest.fixture
def job(job, tiny):
    """Its base has no weights to load."""
    shutil.copytree(tiny, job.folder / "base", ignore=shutil.ignore_patterns("*.safetensors"))
    return job.set(base=str(job.folder / "base"))


def advanced_batches(job):
    return make_plans(job.config, RunPaths(job.folder, job.folder, job.folder / "cache"), World(1))[1].batches


def test_every_shipped_config_is_valid_and_vga_7b_is_the_papers():
    configs = {config.name: config for config in map(read_config, CONFIGS.rglob("*.yaml"))}
    assert len(configs) == len(list(CONFIGS.rglob("*.yaml")))
    stages = [(s.learning_rate, s.batch_size, s.epochs, s.warmup) for s in configs["vga-7b"].stages]
    assert stages == [(2e-6, 16, 1, 0.03), (2e-6, 32, 1, 0.03)]


def test_a_config_may_have_a_byte_order_mark_and_a_bare_exponent(tmp_path):
    text = "name: a\nbase: b\n\nstages:\n- {name: s, data: [f], learning_rate: 2e-6, batch_size: 1}\n"
    (tmp_path / "a.yaml").write_text(text, "utf-8-sig", newline="\r\n")
    assert read_config(tmp_path / "a.yaml").stages[0].learning_rate == 2e-6


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda job: job.set(epochs=2), "epochs: Extra inputs"),
        (lambda job: job.staged(learning_rate=float("nan")), "stages.0.learning_rate"),
        (lambda job: job.staged(name="same"), "same name"),
        (lambda job: (job.folder / "job.yaml").write_text("a: [b"), "not valid YAML"),
        (lambda job: (job.folder / "job.yaml").write_text("name: a\nname: b"), "name twice"),
        (lambda job: (job.folder / "job.yaml").write_text(""), "must hold a mapping"),
        (lambda job: (job.folder / "advanced.json").unlink(), "no data file .*advanced.json"),
        (lambda job: job.write("advanced.json", []), "has no rows"),
        (lambda job: job.write("advanced.json", [sample("Q", " ")]), "item 1: format: turn 2 is empty"),
        (lambda job: job.write("advanced.json", [sample("Q", "A", image="gone.png")]), "gone.png"),
        (lambda job: job.write("advanced.json", [sample("Q", "A", task="sing")]), "item 1: task"),
        (lambda job: (job.folder / "wide.png").write_bytes(b"junk"), "foundation.json, item 2"),
        (lambda job: job.write("advanced.json", [*ADVANCED, sample("Q", "A" * 5000)]), "item 5 takes 5,"),
    ],
)
def test_a_fault_is_named_before_any_weights_are_read(job, damage, message):
    damage(job)
    with pytest.raises(InputError, match=message):
        job.train()


def test_a_family_that_cannot_be_trained_is_refused_by_name(job):
    vision = {"patch_size": 16, "spatial_merge_size": 2}
    job.write(
        "base/config.json", {"architectures": ["Qwen3VLForConditionalGeneration"], "vision_config": vision}
    )
    job.write("base/processor_config.json", {"image_processor": {"min_pixels": 1, "max_pixels": 2**20}})
    with pytest.raises(InputError, match="qwen3-vl can be served but not trained"):
        job.train()


def test_a_skipped_sample_is_named(job):
    job.set(too_long="skip").write("advanced.json", [*ADVANCED, sample("Q", "A" * 5000)])
    output = vga(*job.arguments(), "--check")
    assert "item 5 takes 5," in output
    assert "advanced: 4 samples in 3 passes" in output


def test_tasks_go_from_simple_to_complex_unless_mixed(job):
    # The length of its answer tells a sample's subset.
    subsets = {"questions": 3, "conv_complex": 2, "conv_simple": 1}
    job.write("advanced.json", [sample("Q", "A" * n, image=None, subset=s) for s, n in subsets.items()] * 6)

    def lengths(batches):
        assert [len(batch) for batch in batches] == [4, 4, 4, 4, 2]
        return [pack.lengths[0] for batch in batches for pack in batch]

    ordered = lengths(advanced_batches(job.staged(batch_size=4)))
    mixed = lengths(advanced_batches(job.staged(batch_size=4, progression=False)))
    assert ordered == sorted(mixed) != mixed


def test_a_share_of_the_screens_takes_one_view(job):
    from PIL import Image

    for number in range(8):
        Image.new("L", (40, 40), number).save(job.folder / f"plain{number}.png")
    job.write("advanced.json", [sample("Q", "A", image=f"plain{n}.png") for n in range(8)])
    packs = [pack for batch in advanced_batches(job.set(one_view_share=0.3)) for pack in batch]
    image_token = json.loads((job.folder / "base" / "config.json").read_text())["image_token_index"]
    assert {(pack.image.single, (pack.ids == image_token).sum()) for pack in packs} == {
        (True, 576),
        (False, 1176),
    }
