"""The gateway is real. Its language model is the tiny random one, since the screen settles each step."""

import os

import pytest

from tests.support.devices import ScriptedAdb
from vga_client import Client, Phone


@pytest.fixture(scope="session")
def url(tiny_local):
    return str(tiny_local.base_url)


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
