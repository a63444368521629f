"""Drives an Android device over adb, one plain-language step at a time.

    python examples/agent.py "tap Network and internet" "check Airplane mode is off" "ask Which Wi-Fi is on?"

A step is `tap WHAT`, `type TEXT`, `check STATEMENT` or `ask QUESTION`. The run stops with status 1 at the
first step that is not sure of itself. ANDROID_SERIAL chooses among devices, as it does for adb.
It needs only the client: pip install ./client
"""

import argparse
import os
import sys

import httpx

from vga_client import Client, DriverError, GatewayError, Phone, StepFailed

SCROLLS = 3


def run(phone: Phone, verb: str, text: str) -> str:
    if verb == "tap":
        phone.scroll_to(text, max_swipes=SCROLLS)
        return f"tapped {phone.tap(text).text}"
    if verb == "type":
        phone.type(None, text)
        return "typed"
    if verb == "check":
        phone.expect(text)
        return "true"
    return phone.read(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("steps", nargs="+")
    parser.add_argument("--url", default="http://127.0.0.1:8000", help="the gateway")
    parser.add_argument("--pause", type=float, default=1, help="the most seconds to let the screen settle")
    args = parser.parse_args()
    steps = [step.partition(" ")[::2] for step in args.steps]
    if not all(verb in ("tap", "type", "check", "ask") and text for verb, text in steps):
        parser.error("a step is tap, type, check or ask, then its text")
    with Client(args.url, os.environ.get("VGA_API_KEY")) as vga:
        phone = Phone.adb(None, vga, settle=args.pause)
        for verb, text in steps:
            try:
                print(f"{verb} {text}: {run(phone, verb, text)}")
            except (StepFailed, DriverError, GatewayError, httpx.HTTPError) as error:
                sys.exit(f"{verb} {text}: {error}")


if __name__ == "__main__":
    main()
