import pytest

from app.embedded import BASE_MODEL, resolve_served
from app.engines.launch import vllm_command
from app.engines.vllm_plugin import SHORTCUTS


@pytest.mark.parametrize(
    ("model", "gpu", "wanted"), [(BASE_MODEL, False, True), (BASE_MODEL, True, False), ("a/b", False, False)]
)
def test_only_the_measured_model_on_a_cpu_takes_shortcuts(model, gpu, wanted):
    assert (SHORTCUTS in " ".join(vllm_command(model, gpu, []))) == wanted


def test_vllm_loads_the_commit_that_the_gateway_reports():
    command = vllm_command(BASE_MODEL, True, [])
    assert command[command.index("--revision") + 1] == resolve_served(BASE_MODEL, weights=False).version
    assert "--revision" not in vllm_command("a/b", True, [])
