import httpx
import pytest

from loadtest.harness.tiny_qwen import tiny_qwen3_vl
from tests.support.http import gateway_client


@pytest.fixture(scope="session")
def embedded(gateway):
    with httpx.Client(base_url=gateway, timeout=300) as client:
        yield client


@pytest.fixture(scope="session")
def tiny_local(tiny):
    with gateway_client(model=str(tiny)) as client:
        yield client


@pytest.fixture(scope="session")
def tiny_qwen(tmp_path_factory):
    return tiny_qwen3_vl(tmp_path_factory.mktemp("models") / "qwen")
