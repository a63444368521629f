from concurrent.futures import ThreadPoolExecutor

import huggingface_hub
import numpy as np
import pytest

from screens.language.encoder import WIDTH, Encoder
from screens.language.tokens import LABEL_TOKENS


@pytest.fixture(scope="module")
def encoder():
    """A small cache, and a base that is on the disk already, so that the network is not needed."""
    Encoder()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("screens.language.encoder._CACHED_TOKENS", 60)
        patch.setattr("socket.socket.connect", lambda *_: pytest.fail("asked the hub"))
        huggingface_hub.close_session()
        return Encoder()


def test_a_string_does_not_depend_on_those_packed_with_it(encoder):
    together = encoder.encode(["red apple", "green pear", "a rather longer phrase than those"], LABEL_TOKENS)
    encoder._cache.clear()
    assert np.allclose(
        encoder.encode(["green pear"], LABEL_TOKENS)[0].outputs, together[1].outputs, atol=1e-3
    )


def test_odd_strings(encoder):
    assert encoder.encode([], LABEL_TOKENS) == []
    found = encoder.encode(["", "\ud800", "\0", "设置", "word " * 1_000_000], LABEL_TOKENS)
    assert all(np.isfinite(one.outputs).all() and one.outputs.shape[1] > WIDTH for one in found)
    assert len(found[-1].outputs) == LABEL_TOKENS


def test_threads_share_a_cache_that_stays_small(encoder):
    texts = [f"item {n}" for n in range(30)]
    with ThreadPoolExecutor(4) as pool:
        first, *others = pool.map(encoder.encode, [texts] * 4, [LABEL_TOKENS] * 4)
    for other in others:
        assert all(np.allclose(a.outputs, b.outputs, atol=1e-3) for a, b in zip(first, other, strict=True))
    assert encoder._cache.currsize <= 60
