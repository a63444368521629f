import subprocess
import sys

import pytest

from loadtest.deploy.chart import PROJECT


@pytest.mark.deploy
def test_the_project_works_on_the_versions_that_vllm_forces():
    subprocess.run([sys.executable, "-m", "loadtest.deploy.vllm_extra"], cwd=PROJECT, check=True)
