"""The two commands of loadtest that time training, on a tiny model."""

import pytest
from transformers import AutoConfig

from loadtest.benchmarks import training, training_gpu
from tests.training.fac.support import CONFIGS
from training.fac.batches.samples import read_examples
from training.fac.config import read_config

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("base", ["tiny", "tiny_smol"])
def test_a_step_equals_a_stock_trainers(job, request, base):
    base, config = request.getfixturevalue(base), job.set(one_view_share=0).config
    examples = read_examples(config.stages[1].data, job.folder, None, 0)[:3]
    ours, stock = (
        run(examples, base, config, job.folder, job.folder) for run in (training.ours, training.stock)
    )
    assert ours[1:] == pytest.approx(stock[1:], rel=1e-4)


def test_the_gpu_check_runs_the_7b_config(tiny):
    config = read_config(CONFIGS / "vga-7b.yaml")
    small = {"stages": [config.stages[0].model_copy(update={"batch_size": 1})], "max_tokens": 2300}
    measured = training_gpu.measure(
        AutoConfig.from_pretrained(tiny), config.model_copy(update=small), steps=1
    )
    assert measured.tokens == 1968 + 299
    assert measured.seconds > 0
    # Six for each of Mistral's 6.98 billion weights in its layers.
    assert training_gpu.useful_flops(training_gpu.architecture(), 1, 0) == pytest.approx(6 * 6.98e9, rel=1e-3)
