import os
from pathlib import Path

import pytest
from hypothesis import settings

import vga_common  # noqa: F401  # It turns telemetry off, before any test loads a library.
from loadtest.harness.tiny_llava import tiny_llava_next
from vga_common.pins import SMOLVLM

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

for name in [name for name in os.environ if name.startswith("VGA_")]:
    del os.environ[name]


@pytest.fixture(scope="session")
def example():
    """The bytes of a checkout screen whose total is $24.50."""
    return (Path(__file__).parents[1] / "examples" / "order.png").read_bytes()


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    return tiny_llava_next(tmp_path_factory.mktemp("models") / "tiny")


@pytest.fixture(scope="session")
def gateway():
    """The URL of a gateway with default settings: the embedded model on the local engine."""
    from huggingface_hub import is_offline_mode

    from app.server import running
    from app.settings import Settings
    from model_store.hub import cached

    if is_offline_mode() and not cached(SMOLVLM, weights=True):
        pytest.skip("HF_HUB_OFFLINE is set, and the embedded model's base is not cached.")
    with running(Settings(port=0)) as url:
        yield url


@pytest.fixture(scope="session")
def smol_vllm():
    """The URL of real vLLM serving the embedded model."""
    from app.embedded import EMBEDDED_NAME
    from loadtest.harness.servers import vllm

    with vllm(EMBEDDED_NAME) as url:
        yield url
