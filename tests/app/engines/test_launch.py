import pytest

from app.embedded import BASE_MODEL, resolve_served
from app.engines.vllm.launch import vllm_command


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    resolve_served(BASE_MODEL)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)


def test_a_model_that_cannot_be_read_here_gets_a_warning_unless_its_tool_parser_is_named(caplog):
    assert "hermes" not in vllm_command("a/b", True, ["--tool-call-parser=qwen3_xml"]) and not caplog.text
    assert "hermes" in vllm_command("a/b", True, []) and "--tool-call-parser qwen3_xml" in caplog.text


@pytest.mark.parametrize(
    ("model", "gpu", "wanted"), [(BASE_MODEL, False, True), (BASE_MODEL, True, False), ("a/b", False, False)]
)
def test_only_the_measured_model_on_a_cpu_gets_int8_and_merged_patches(model, gpu, wanted):
    assert ('{"vga_shortcuts": true}' in " ".join(vllm_command(model, gpu, []))) == wanted


def test_vllm_fetches_the_commit_that_the_gateway_reports(tmp_path, monkeypatch):
    version = resolve_served(BASE_MODEL, weights=False).version
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    assert vllm_command(BASE_MODEL, True, [])[2:5] == [BASE_MODEL, "--revision", version]
    assert "--revision" not in vllm_command("a/b", True, [])


def test_vllm_gets_the_folder_of_a_cached_pin_so_that_it_needs_no_network():
    model = resolve_served(BASE_MODEL)
    names = ["--served-model-name", f"{BASE_MODEL}@{model.version}", BASE_MODEL]
    assert vllm_command(BASE_MODEL, True, [])[2:6] == [str(model.folder), *names]
