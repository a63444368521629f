import os
import uuid

import pytest

from loadtest.benchmarks.store import synthetic_checkpoint
from model_store.store import Store
from tests.support.seaweedfs import BUCKET, seaweedfs


@pytest.fixture(autouse=True)
def own_home(monkeypatch, tmp_path):
    """No test sees the developer's store, cache or AWS account."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    for name in [name for name in os.environ if name.startswith("AWS_") or name == "VGA_STORE"]:
        monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def s3_server():
    with seaweedfs() as variables:
        yield variables


@pytest.fixture
def s3_url(s3_server, own_home, monkeypatch):
    for name, value in s3_server.items():
        monkeypatch.setenv(name, value)
    return f"s3://{BUCKET}/{uuid.uuid4().hex}"


@pytest.fixture(params=["folder", pytest.param("s3", marks=pytest.mark.s3)])
def store(request, tmp_path):
    return Store(request.getfixturevalue("s3_url") if request.param == "s3" else str(tmp_path / "store"))


@pytest.fixture
def checkpoint(tmp_path):
    return synthetic_checkpoint(tmp_path / "checkpoint")


@pytest.fixture
def add_versions(store, tmp_path):
    def add(count):
        folders = [synthetic_checkpoint(tmp_path / f"version-{seed}", seed=seed) for seed in range(count)]
        return [store.add(folder, "vga").version for folder in folders]

    return add
