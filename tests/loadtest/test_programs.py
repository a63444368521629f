import subprocess

import pytest

from loadtest.harness.programs import from_conda


@pytest.mark.deploy
def test_a_program_is_installed_on_a_machine_with_no_conda_program(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    helm = from_conda("helm", "kubernetes-helm", "4.2.0")
    assert helm.is_relative_to(tmp_path)
    assert "4.2" in subprocess.check_output([helm, "version", "--short"], text=True)
