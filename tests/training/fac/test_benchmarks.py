"""The two commands of loadtest that time training, on a tiny model."""

import numpy as np
import pytest

from loadtest.benchmarks import training, training_gpu
from loadtest.benchmarks.training import Result
from training.fac.batches.plan import pack_examples
from training.fac.batches.samples import read_examples
from training.fac.config import Lora, read_config
from training.fac.distributed import World

pytestmark = pytest.mark.slow

CONFIG = read_config(training_gpu.VGA_7B)


@pytest.mark.parametrize("base", ["tiny", "tiny_smol"])
def test_a_step_equals_a_stock_trainers(job, request, base):
    base, config = request.getfixturevalue(base), job.set(one_view_share=0).config
    examples = read_examples(config.stages[1].data, job.folder, None, 0)[:3]
    packed, _ = pack_examples(examples, base, config, job.folder, 3, World(1))
    (ours,) = training.ours([[item.pack for item in packed]], base, config, job.folder)
    (stock,) = training.stock(examples, 3, base, config, job.folder)
    assert ours[1:] == pytest.approx(stock[1:], rel=1e-4)


@pytest.fixture(scope="module")
def measured():
    return training_gpu.measure_tiny(CONFIG)


def test_the_gate_times_branching_packs_of_many_lengths_and_the_trainer_agrees(measured):
    packs = [pack for batch in measured.configured.steps for pack in batch]
    assert len({len(pack.ids) for pack in packs}) == len(packs) > 2
    assert any(pack.branches for pack in measured.configured.packs)
    assert min(timed.rate for timed in measured[:3]) > 0
    assert training_gpu.shortfalls(measured, CONFIG, None) == []


def test_the_gate_names_each_shortfall(measured):
    _, loss, norm = measured.tiled.results[0]
    faster = measured.stock._replace(results=[Result(0, loss, 2 * norm), Result(1e-6, loss, norm)])
    bad = measured._replace(stock=faster, gib=73, flops=0.39 * 312e12)
    missed = training_gpu.shortfalls(bad, CONFIG, 312)
    assert [text.split()[-1] for text in missed] == ["norm", "GiB", "speed", "peak"]
    adapted = CONFIG.model_copy(update={"lora": Lora(rank=1, alpha=1)})
    assert training_gpu.shortfalls(bad, adapted, 312) == missed[:3]


def test_a_token_costs_six_operations_for_each_weight_in_mistrals_layers():
    flops = training_gpu.useful_flops(training_gpu.architecture(), np.arange(1), 0)
    assert flops == pytest.approx(6 * 6.98e9, rel=1e-3)
