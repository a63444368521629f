"""pytest is run as a user would run it, in a process of its own."""

import base64
import io
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from vga_client.report import Report

CLIENT = Path(__file__).parents[3] / "client"
SUITE = """
import pytest

def test_order(phone):
    phone.expect("The total is $24.50")
    phone.tap("the Place order button")

@pytest.mark.parametrize("password", ["Margherita"])
def test_sign_in(phone, password):
    phone.type("the Delivery note field", password, secret=True)
    phone.type(None, "<script>alert(1)</script>")
    phone.expect("The total is $31.00")

def test_plain_assertion(phone):
    phone.press("back")
    assert "<b>" == "Margherita"
"""


def run(folder, suite, *options):
    """Loads only our plugin, under the name that its entry point gives."""
    (folder / "test_app.py").write_text(suite)
    (plugin,) = tomllib.loads((CLIENT / "pyproject.toml").read_text())["project"]["entry-points"][
        "pytest11"
    ].values()
    env = os.environ | {"PYTHONPATH": str(CLIENT), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    command = [sys.executable, "-m", "pytest", "-p", plugin, *options]
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)


def area(picture, box):
    """The pixels of a box of the 1080-wide screenshot."""
    return np.asarray(picture.crop([round(value * picture.width / 1080) for value in box])).astype(int)


def test_the_report_draws_each_step_escapes_text_and_holds_no_secret(adb, example, url, tmp_path):
    adb.show(example)
    options = f"--vga-url={url}", "--vga-adb=emulator-1", "--vga-timeout=0", "--vga-report=out/report.html"
    done = run(tmp_path, SUITE, *options)
    assert "2 failed, 1 passed" in done.stdout and "VGA report: " in done.stdout, done.stdout
    assert "phone.py" not in done.stdout
    page = (tmp_path / "out" / "report.html").read_text()
    sources = re.findall(r'(?:src|href)="([^"]*)"', page)
    text = re.sub(r'src="[^"]*"', "", page)
    assert "2 failed, 1 passed" in text and "Expected: The total is $31.00" in text
    assert "margherita" not in text.lower() and "<script" not in text
    assert "&lt;script&gt;alert(1)" in text and "&lt;b&gt;" in text
    assert len(sources) == 6 and all(source.startswith("data:image/jpeg;base64,") for source in sources)
    pictures = [Image.open(io.BytesIO(base64.b64decode(source.partition(",")[2]))) for source in sources]
    # The secret is also a dish's name, so even the earlier test shows it.
    assert all(area(picture, (230, 295, 470, 335)).max() < 30 for picture in pictures)
    filled = [area(picture, (100, 970, 900, 1040)).max() < 30 for picture in pictures]
    assert filled == [False, True, True, False, False, False]
    pink = [(abs(area(one, (0, 1560, 1080, 1760)) - (240, 24, 110)).sum(2) < 90).any() for one in pictures]
    assert pink == [False] * 5 + [True]
    assert Report(tmp_path / "out" / "report.html").path.exists()  # Its own report may be replaced.


def test_unused_it_imports_nothing_and_without_a_device_it_says_so(tmp_path):
    suite = """
import sys
def test_inert(): assert not {"vga_client", "httpx", "PIL", "pydantic", "playwright"} & sys.modules.keys()
def test_no_device(phone): ...
"""
    output = run(tmp_path, suite).stdout
    assert "1 passed, 1 error" in output and "`phone` needs a Playwright `page` fixture" in output
    assert not list(tmp_path.glob("*.html"))


@pytest.mark.slow
def test_a_file_that_is_not_a_report_is_kept(tmp_path):
    done = run(tmp_path, SUITE, "--vga-report", "test_app.py")
    assert done.returncode == pytest.ExitCode.USAGE_ERROR and "is not a VGA report" in done.stderr
    assert (tmp_path / "test_app.py").read_text() == SUITE


@pytest.mark.browser
def test_the_readmes_example_passes_on_a_page(url, tmp_path):
    (tmp_path / "conftest.py").write_text("""
import pytest, shutil
from playwright.sync_api import sync_playwright

@pytest.fixture
def page():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        yield browser.new_page(**playwright.devices["Galaxy S5"])
""")
    examples = CLIENT.parent / "examples"
    shutil.copy(examples / "order.html", tmp_path)
    suite = (examples / "test_order.py").read_text()
    assert suite in (CLIENT.parent / "README.md").read_text()
    done = run(tmp_path, suite, f"--vga-url={url}")
    assert done.returncode == 0, done.stdout
