"""The gateway is real. Its language model is the tiny random one, since the screen settles each step."""

import json
import os
import shutil

import pytest

from tests.support.devices import ScriptedAdb
from tests.support.http import gateway_client
from vga_client import Client, Phone


@pytest.fixture(scope="session")
def url(tiny, tmp_path_factory):
    """Any token ends this model's reply, which saves a second of babble in each step."""
    model = shutil.copytree(tiny, tmp_path_factory.mktemp("models") / "terse")
    (model / "generation_config.json").write_text(json.dumps({"eos_token_id": list(range(320))}))
    with gateway_client(model=str(model)) as http:
        yield str(http.base_url)


@pytest.fixture
def client(url):
    with Client(url) as client:
        yield client


@pytest.fixture
def adb(tmp_path, monkeypatch):
    adb = ScriptedAdb(tmp_path / "device")
    monkeypatch.setenv("PATH", str(adb.folder), prepend=os.pathsep)
    return adb


@pytest.fixture
def android(adb, client, example):
    """A `Phone` on the scripted adb, which shows examples/order.png."""
    adb.show(example)
    return Phone.adb("emulator-1", client, timeout=0, settle=0)
