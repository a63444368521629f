import pytest
import torch

from training.fac.config import Stage
from training.fac.optimizer import adam
from training.fac.trainer import learning_rate


def moved(dtype, make=adam):
    """The mean change of weights of 0.02, where bfloat16's spacing is 1.2e-4, in 30 steps of 2e-6."""
    torch.manual_seed(0)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    weight = torch.full((200, 200), 0.02, dtype=dtype, device=device, requires_grad=True)
    start, optimizer = weight.detach().double(), make([weight])
    optimizer.param_groups[0]["lr"] = 2e-6
    for step in range(30):
        weight.grad = torch.full_like(weight, 1 + step % 3)
        optimizer.step()
    return (weight.detach().double() - start).mean().item()


def test_bfloat16_weights_move_as_far_as_float32_ones():
    assert moved(torch.bfloat16, torch.optim.Adam) == 0
    assert moved(torch.float32) < -5e-5
    assert moved(torch.bfloat16) == pytest.approx(moved(torch.float32), rel=0.03)


def test_the_rate_warms_up_then_follows_a_cosine():
    stage = Stage(name="a", data=["a"], learning_rate=2e-6, batch_size=1)
    rates = [learning_rate(stage, step, 200) for step in range(200)]
    assert rates[:6] == pytest.approx([n / 6 * 2e-6 for n in range(1, 7)])
    assert rates[103] == pytest.approx(1e-6)
    assert 0 < rates[-1] < 1e-9
    assert learning_rate(stage, 0, 1) == 2e-6
