"""The `vga-mcp` command."""

import argparse
import json
import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import Any

from ..client import Client
from ..phone import Phone


def main() -> None:
    parser = _parser()
    args = parser.parse_args()
    if bool(args.appium) != (args.capabilities is not None):
        parser.error("--appium and --capabilities go together")
    # Playwright works only on the thread that started it, and a device does one thing at a time.
    with Client(args.url, os.environ.get("VGA_API_KEY")) as client, ThreadPoolExecutor(1) as worker:
        opened = ExitStack()
        try:
            try:
                from .server import server

                phone = worker.submit(_open, args, client, opened).result()
            except ImportError as error:
                parser.exit(1, f"vga-mcp needs vga-client's `mcp` extra, and the device's: {error}\n")
            except Exception as error:
                parser.exit(1, f"vga-mcp could not open the device: {error}\n")
            server(client, phone, worker).run("stdio")
        finally:
            worker.submit(opened.close).result()


def _parser() -> argparse.ArgumentParser:
    about = "An MCP server, over stdio, that reads screenshots. Name a device, and it can also act."
    parser = argparse.ArgumentParser(
        "vga-mcp", description=about, epilog="VGA_API_KEY holds the gateway's key."
    )
    parser.add_argument("--url", default="http://127.0.0.1:8000", help="the gateway (%(default)s)")
    parser.add_argument(
        "--timeout", type=float, default=10, help="seconds that an action waits (%(default)s)"
    )
    device = parser.add_mutually_exclusive_group()
    device.add_argument("--adb", metavar="SERIAL", help="drive this Android device")
    device.add_argument("--appium", metavar="URL", help="start a session on this Appium server")
    device.add_argument("--browser", metavar="URL", help="open this page in a headless, phone-sized Chromium")
    parser.add_argument("--capabilities", metavar="JSON", type=_capabilities, help="the Appium session's")
    parser.add_argument(
        "--chromium", metavar="PATH", help="the program for --browser, if not Playwright's own"
    )
    return parser


def _capabilities(text: str) -> dict[str, Any]:
    try:
        return dict(json.loads(text).items())
    except (ValueError, AttributeError):
        raise argparse.ArgumentTypeError("it must be a JSON object") from None


def _open(args: argparse.Namespace, client: Client, opened: ExitStack) -> Phone | None:
    if args.adb:
        return Phone.adb(args.adb, client, timeout=args.timeout)
    if args.appium:
        from appium.options.common.base import AppiumOptions
        from appium.webdriver.webdriver import WebDriver

        driver = WebDriver(args.appium, options=AppiumOptions().load_capabilities(args.capabilities))
        opened.callback(driver.quit)
        return Phone.appium(driver, client, timeout=args.timeout)
    if args.browser:
        from playwright.sync_api import sync_playwright

        playwright = opened.enter_context(sync_playwright())
        browser = opened.enter_context(playwright.chromium.launch(executable_path=args.chromium))
        page = browser.new_page(**playwright.devices["Pixel 7"])
        page.goto(args.browser)
        return Phone.playwright(page, client, timeout=args.timeout)
    return None


if __name__ == "__main__":
    main()
