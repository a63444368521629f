from concurrent.futures import ThreadPoolExecutor

import huggingface_hub
import numpy as np
import pytest

from screens.language import embedding
from screens.language.embedding import MAX_TOKENS, WIDTH, Embedder


@pytest.fixture(scope="module")
def embedder():
    return Embedder()


def test_similar_meanings_are_near(embedder):
    sign_in, log_in, weather = embedder.embed(["Sign in", "Log in", "Weather forecast"])
    assert sign_in @ log_in > sign_in @ weather + 0.3
    assert np.linalg.norm(sign_in) == pytest.approx(1)


def test_a_vector_does_not_depend_on_its_batch(embedder):
    together = embedder.embed(["red apple", "green pear", "a rather longer phrase than those"])
    embedder._cache.clear()
    assert np.allclose(embedder.embed(["green pear"])[0], together[1], atol=1e-5)


def test_odd_strings(embedder):
    assert embedder.embed([]).shape == (0, WIDTH)
    assert np.isfinite(embedder.embed(["", "\ud800", "\0", "设置"])).all()
    assert len(embedder.tokens(["word " * 1_000_000])[0]) == MAX_TOKENS


def test_threads_share_a_cache_that_stays_small(monkeypatch):
    monkeypatch.setattr(embedding, "_CACHED_TOKENS", 60)
    embedder = Embedder()
    texts = [f"item {n}" for n in range(40)]
    with ThreadPoolExecutor(4) as pool:
        first, *others = pool.map(embedder.embed, [texts] * 6)
    assert all(np.allclose(first, other, atol=1e-5) for other in others)
    assert embedder._cache.currsize <= 60


def test_a_cached_model_needs_no_network(embedder, monkeypatch):
    monkeypatch.setattr("socket.socket.connect", lambda *_: pytest.fail("asked the hub"))
    huggingface_hub.close_session()
    assert np.allclose(Embedder().embed(["menu"]), embedder.embed(["menu"]), atol=1e-5)
