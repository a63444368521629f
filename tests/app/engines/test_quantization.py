import pytest
import torch
from transformers import AutoModelForImageTextToText

from app.engines.quantization import HalfLinear, Int8Linear, can_pack, replace_linears

pytestmark = pytest.mark.skipif(not can_pack(torch.ones(1)), reason="FBGEMM is for x86")


def test_half_weights_keep_the_logits_of_a_bfloat16_checkpoint(tiny):
    model = AutoModelForImageTextToText.from_pretrained(tiny, dtype="bfloat16").float()
    ids = torch.arange(5, 40)[None]
    with torch.inference_mode():
        before = model(input_ids=ids).logits
        replace_linears(model.get_decoder(), HalfLinear)
        after = model(input_ids=ids).logits
    assert isinstance(model.get_decoder().layers[0].mlp.down_proj, HalfLinear)
    assert (after - before).abs().max() < 1e-3


@pytest.mark.parametrize("tokens", [1, 50])
@torch.inference_mode()
def test_int8_is_close_for_every_token_beside_huge_channels_and_huge_tokens(tokens):
    torch.manual_seed(0)
    linear, inputs = torch.nn.Linear(960, 320), torch.randn(1, tokens, 960)
    inputs[..., 7] = 60
    inputs[:, 3:4] *= 1000
    inputs[:, 4:5] = 0
    given, exact = inputs.clone(), linear(inputs)
    error = Int8Linear(linear.weight, linear.bias)(inputs) - exact
    assert (error.norm(dim=-1) / exact.norm(dim=-1)).max() < 0.04
    assert torch.equal(inputs, given)
