"""Keeps one Chromium tab alive for each kit, and swaps screens into it."""

import base64
import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, CDPSession, sync_playwright

from training.render.browser import assets
from training.render.browser.readout import Measured
from training.render.compose.node import Node
from training.render.kits.markup import markup, root_attributes
from training.render.style.theme import Theme
from vga_common.errors import InputError

_STYLES = Path(__file__).parents[1] / "kits" / "css"
_POLICY = "default-src file: data: 'unsafe-inline'"
_FLAGS = (
    "--disable-gpu",
    "--disable-software-rasterizer",
    "--disable-lcd-text",
    "--font-render-hinting=none",
    "--disable-partial-raster",
    "--allow-file-access-from-files",
    "--host-resolver-rules=MAP * ~NOTFOUND",
)


def find_chromium() -> str:
    """The headless shell comes first, because it needs less CPU."""
    for name in ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"):
        if path := shutil.which(name):
            return path
    raise InputError("Rendering needs Chromium. Install it: apt-get install chromium-headless-shell")


class Chromium:
    def __init__(self, browser: Browser, folder: Path) -> None:
        self.browser, self._folder = browser, folder
        self._tabs: dict[object, CDPSession] = {}

    def show(self, page: Node, theme: Theme) -> Measured:
        tab = self._tab(theme)
        tab.send(
            "Emulation.setDeviceMetricsOverride",
            {
                "width": theme.width,
                "height": theme.height,
                "deviceScaleFactor": theme.pixel_ratio,
                "mobile": False,
            },
        )
        screen = {
            "root": root_attributes(theme),
            "html": markup(page, theme, self._folder / "node_modules"),
            "components": bool(assets.bundle(theme)),
        }
        return Measured.model_validate_json(
            _evaluate(tab, f"show({json.dumps(screen)}).then(JSON.stringify)")
        )

    def screenshot(self, theme: Theme) -> bytes:
        """A JPEG of the screen last shown in this theme."""
        options = {"format": "jpeg", "quality": theme.quality, "optimizeForSpeed": True}
        return base64.b64decode(self._tab(theme).send("Page.captureScreenshot", options)["data"])

    def _tab(self, theme: Theme) -> CDPSession:
        sheets, bundle = assets.stylesheets(theme), assets.bundle(theme)
        # Ionic reads its look once, at the start.
        mode = "ios" if theme.kit.name == "ionic" and theme.look == "ios" else "md"
        if (key := (theme.kit.name, sheets, mode)) not in self._tabs:
            page = self.browser.new_context(no_viewport=True, offline=True).new_page()
            page.goto(f"{(self._folder / 'blank.html').as_uri()}#{mode}")
            ours = dict.fromkeys(("layout", "procedural", theme.kit.name))
            page.set_content(
                '<!doctype html><meta charset="utf-8">'
                + f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
                + "".join(f'<link rel="stylesheet" href="node_modules/{sheet}">' for sheet in sheets)
                + "".join(f"<style>{(_STYLES / f'{name}.css').read_text()}</style>" for name in ours)
                + (f'<script src="{bundle}"></script>' if bundle else "")
            )
            self._tabs[key] = page.context.new_cdp_session(page)
            _evaluate(self._tabs[key], Path(__file__).with_name("measure.js").read_text(encoding="utf-8"))
        return self._tabs[key]


def _evaluate(tab: CDPSession, expression: str) -> Any:
    reply = tab.send("Runtime.evaluate", {"expression": expression, "awaitPromise": True})
    if "exceptionDetails" in reply:
        raise RuntimeError(f"The page failed: {reply['result'].get('description')}")
    return reply["result"].get("value")


@contextmanager
def open_chromium(folder: Path) -> Iterator[Chromium]:
    """`folder` is where `assets.install` put the kits."""
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=find_chromium(), args=_FLAGS) as browser,
    ):
        yield Chromium(browser, folder)
