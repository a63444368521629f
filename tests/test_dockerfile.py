import os
import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import grimp
import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from loadtest.deploy.image import CHECKS, targets
from vga_common.telemetry import OPT_OUTS

ROOT = Path(__file__).parents[1]
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
GROUP = PYPROJECT["dependency-groups"]["gateway"]
DOCKERFILE = (ROOT / "Dockerfile").read_text()

# What the gateway's image runs: `vga serve`, `vga engine --gpu`, `vga models` and `vga ask --url`.
ENTRY_POINTS = ["app.cli.serve", "app.cli.models", "app.cli.ask"]
# Imported only for the local engine and `vga engine --cpu`.
NEVER_IN_FRONT_OF_VLLM = [
    "app.engines.local.model",
    "app.engines.local.sampling",
    "app.engines.hardware",
    "vga_client.phone",
]
COME_WITH_OTHERS = {"starlette", "pydantic-core", "yarl"}
FOUND_WITHOUT_AN_IMPORT = {"rapidocr", "python-multipart"}  # Model files, and Starlette's form parser.


def pins(path):
    return dict(re.findall(r"^([\w.-]+)==(\S+)", (ROOT / path).read_text(), re.MULTILINE))


def test_the_gateway_group_is_what_the_gateway_imports():
    ours = {"app", "model_store", "screens", "vga_client", "vga_common"}
    graph = grimp.build_graph(*ours, include_external_packages=True, cache_dir=None)
    for module in NEVER_IN_FRONT_OF_VLLM:
        graph.remove_module(module)
    modules = set().union(*(graph.find_upstream_modules(module) for module in ENTRY_POINTS))
    owners = packages_distributions()
    imported = {canonicalize_name(name) for module in modules - ours for name in owners.get(module, ())}
    assert {Requirement(line).name for line in GROUP} == imported - COME_WITH_OTHERS | FOUND_WITHOUT_AN_IMPORT


def test_the_gateway_group_has_the_projects_ranges():
    assert set(GROUP) <= set(PYPROJECT["project"]["dependencies"])


def test_the_image_pins_the_tested_versions_and_no_torch():
    """`docker/pin` rewrites the pins."""
    pinned, tested = pins("docker/constraints.txt"), pins("constraints.txt")
    for requirement in map(Requirement, GROUP):
        assert pinned[requirement.name] in requirement.specifier
    assert all(pinned[name] == tested[name] for name in pinned.keys() & tested.keys())
    assert not [name for name in pinned if name.startswith(("torch", "transformers", "nvidia"))]


def test_versions_agree():
    (vllm,) = PYPROJECT["project"]["optional-dependencies"]["vllm"]
    assert f"vllm/vllm-openai:v{vllm.removeprefix('vllm==')}\n" in DOCKERFILE
    chart = yaml.safe_load((ROOT / "helm" / "Chart.yaml").read_text())
    client = tomllib.loads((ROOT / "client" / "pyproject.toml").read_text())
    assert chart["appVersion"] == PYPROJECT["project"]["version"] == client["project"]["version"]


def test_the_builder_gets_every_package_of_the_wheel():
    sent = {line[1:] for line in (ROOT / ".dockerignore").read_text().splitlines() if line.startswith("!")}
    for needed in PYPROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["only-include"]:
        assert any(map(Path(needed).is_relative_to, sent)), needed


def test_every_target_has_a_check():
    assert targets() == sorted(CHECKS)


@pytest.mark.parametrize("target", ["engine", "trainer"])
def test_images_that_start_other_programs_turn_telemetry_off(target):
    stage = DOCKERFILE.partition(f" AS {target}\n")[2].partition("\nFROM ")[0]
    settings = " ".join(re.findall(r"^ENV (.*)", stage, re.MULTILINE)).split()
    assert {f"{name}={value}" for name, value in OPT_OUTS.items()} <= set(settings)


@pytest.mark.deploy
@pytest.mark.skipif(os.geteuid() != 0, reason="debootstrap and buildah need root")
def test_every_target_builds_and_the_charts_pods_start_on_them():
    subprocess.run([sys.executable, "-m", "loadtest.deploy.image"], cwd=ROOT, check=True)
