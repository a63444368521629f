"""A real Appium server with its Chromium driver, which npm installs under ~/.cache/vga."""

import shutil
import subprocess
from contextlib import contextmanager

import pytest

from loadtest.harness.servers import free_port, process
from model_store.backends.base import user_folder

_PACKAGES = ("appium@3.9.0", "appium-chromium-driver@3.1.1")  # The driver does not take Appium 4.


@contextmanager
def appium_server():
    """Yields its URL."""
    for program in ("npm", "chromium", "chromedriver"):
        if not shutil.which(program):
            pytest.fail(f"`{program}` is not on PATH. `.ci/run` names the packages to install.")
    home = user_folder() / "+".join(_PACKAGES)
    if not (stamp := home / "installed").exists():
        flags = ["--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"]
        subprocess.run(["npm", "install", "--prefix", home, *flags, *_PACKAGES], check=True)
        stamp.touch()
    port = free_port()
    command = [str(home / "node_modules/.bin/appium"), "--address", "127.0.0.1", "--port", str(port)]
    with process(command, f"http://127.0.0.1:{port}/status", {"APPIUM_HOME": str(home)}):
        yield f"http://127.0.0.1:{port}"


def capabilities(touch):
    """A headless Chromium with a phone's screen, or with a small desktop window."""
    options = {
        "binary": shutil.which("chromium"),
        "args": ["--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage"],
    }
    if touch:
        options["mobileEmulation"] = {"deviceMetrics": {"width": 360, "height": 640, "pixelRatio": 2}}
    else:
        options["args"] += ["--window-size=500,780", "--force-device-scale-factor=1.5"]
    return {
        "platformName": "linux",
        "browserName": "chrome",
        "appium:automationName": "Chromium",
        "appium:executable": shutil.which("chromedriver"),
        "appium:autodownloadEnabled": False,
        # At its start, the driver ends any chromedriver on this port.
        "appium:chromedriverPort": free_port(),
        "goog:chromeOptions": options,
    }
