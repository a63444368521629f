import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from transformers.models.idefics3.modeling_idefics3 import Idefics3VisionConfig, Idefics3VisionTransformer

from app.engines.patch_merging import enable_patch_merging, leaders


@settings(max_examples=30)
@given(st.integers(0, 63), st.integers(0, 63), st.integers(0, 2))
def test_a_patch_with_one_faint_pixel_is_never_joined(x, y, channel):
    tile = torch.zeros(3, 64, 64)
    tile[channel, y, x] = 12 / 127.5
    found = leaders(tile, 16)
    assert (found == found[y // 16 * 4 + x // 16]).sum() == 1
    assert len(found.unique()) == 5


@torch.inference_mode()
def test_patches_that_are_alike_in_every_way_give_what_the_whole_tower_gives():
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = Idefics3VisionConfig(**sizes, image_size=64, patch_size=16, hidden_act="gelu")
    tower = Idefics3VisionTransformer(config).eval()
    for weight in tower.parameters():
        weight.normal_(std=0.3)
    tower.embeddings.position_embedding.weight.zero_()
    tiles = torch.rand(2, 3, 64, 64)
    tiles[0, :, :48] = 1
    whole = tower(tiles).last_hidden_state
    lengths = []
    tower.encoder.layers[0].register_forward_pre_hook(lambda _, args: lengths.append(args[0].shape[1]))
    enable_patch_merging(tower)
    assert torch.allclose(tower(tiles).last_hidden_state, whole, atol=1e-4)
    assert lengths == [8, 16]
