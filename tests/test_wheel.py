import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[1]
SCREEN = ROOT / "examples" / "order.png"
ASK = """
import pathlib, sys, app, vga_client
assert app.MINE
with vga_client.Client(sys.argv[1]) as vga:
    print(vga.ask(pathlib.Path(sys.argv[2]).read_bytes(), "Place order", task="locate").target.text)
"""


def uv(*arguments):
    return subprocess.check_output([sys.executable, "-m", "uv", *arguments], text=True)


def build(project, folder):
    uv("build", "--wheel", "--python", sys.executable, "--out-dir", folder, project)
    (wheel,) = folder.glob("*.whl")
    return wheel


@pytest.fixture(scope="module")
def main_wheel(tmp_path_factory):
    return build(ROOT, tmp_path_factory.mktemp("vga"))


@pytest.fixture(scope="module")
def client_wheel(tmp_path_factory):
    return build(ROOT / "client", tmp_path_factory.mktemp("vga-client"))


@pytest.fixture
def python(tmp_path):
    """The interpreter of an empty environment."""
    uv("venv", "--python", sys.executable, tmp_path / "venv")
    return tmp_path / "venv" / "bin" / "python"


def vga(python, *arguments):
    """Runs the installed `vga`. It borrows our dependencies, but not the paths that lead to the checkout."""
    (site,) = python.parents[1].glob("lib/*/site-packages")
    (site / "borrowed.pth").write_text(str(Path(pytest.__file__).parents[1]))
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    return json.loads(subprocess.check_output([python.with_name("vga"), *arguments], cwd="/", env=env))


def ask_from_a_project_with_its_own_app(python, gateway, project):
    (project / "app").mkdir(parents=True)
    (project / "app" / "__init__.py").write_text("MINE = True")
    return subprocess.check_output([python, "-c", ASK, gateway, SCREEN], cwd=project, text=True).strip()


def test_the_wheel_holds_all_that_the_main_job_needs(python, main_wheel):
    uv("pip", "install", "--python", python, "--no-deps", main_wheel)
    assert vga(python, "ask", SCREEN, "What is the total?", "--json")["short_answer"] == "$24.50"
    (playground,) = python.parents[1].glob("lib/*/site-packages/app/api/playground")
    assert (playground / "index.html").exists()
    assert (playground / "order.png").read_bytes() == SCREEN.read_bytes()


def test_the_client_installs_with_httpx_alone(python, client_wheel, gateway, tmp_path):
    uv("pip", "install", "--python", python, "httpx")
    before = set(uv("pip", "freeze", "--python", python).splitlines())
    uv("pip", "install", "--python", python, client_wheel)
    (added,) = set(uv("pip", "freeze", "--python", python).splitlines()) - before
    assert added.startswith("vga-client")
    assert ask_from_a_project_with_its_own_app(python, gateway, tmp_path / "project") == "Place order"
    (site,) = python.parents[1].glob("lib/*/site-packages")
    assert (site / "vga_client" / "py.typed").exists()
    (licence,) = site.glob("vga_client-*.dist-info/licenses/LICENSE")
    assert licence.read_text() == (ROOT / "LICENSE").read_text()


@pytest.mark.parametrize("removed", ["vga", "vga-client"])
def test_removing_one_distribution_leaves_the_other_working(
    removed, python, main_wheel, client_wheel, gateway, tmp_path
):
    uv("pip", "install", "--python", python, client_wheel)
    uv("pip", "install", "--python", python, "--no-deps", main_wheel)
    uv("pip", "uninstall", "--python", python, removed)
    if removed == "vga":
        assert ask_from_a_project_with_its_own_app(python, gateway, tmp_path / "project") == "Place order"
    else:
        reply = vga(python, "ask", SCREEN, "Place order", "--task", "locate", "--url", gateway, "--json")
        assert reply["target"]["text"] == "Place order"
        assert subprocess.run([python, "-c", "import vga_client"], cwd="/", capture_output=True).returncode
