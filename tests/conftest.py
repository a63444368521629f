import os
from pathlib import Path

import pytest
from hypothesis import settings

import vga_common  # noqa: F401  # It turns telemetry off, before any test loads a library.
from tests.support.tiny import tiny_llava_next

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
    from app.server import running
    from app.settings import Settings

    with running(Settings(port=0)) as url:
        yield url


@pytest.fixture(scope="session")
def smol_vllm():
    """The URL of real vLLM serving the embedded model."""
    from app.embedded import EMBEDDED_NAME
    from loadtest.harness.servers import vllm

    with vllm(EMBEDDED_NAME) as url:
        yield url
