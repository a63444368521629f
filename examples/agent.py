"""Drives an Android device over adb, one plain-language step at a time.

    python examples/agent.py "tap Network and internet" "check Airplane mode is off" "ask Which Wi-Fi is on?"

A step is `tap WHAT`, `type TEXT`, `check STATEMENT` or `ask QUESTION`. The run stops with status 1 at the
first step that is not sure of itself. ANDROID_SERIAL chooses among devices, as it does for adb.
It needs only the client: pip install ./client
"""

import argparse
import os
import shlex
import subprocess
import sys
import time

import httpx

from vga_client import Client, GatewayError, Reply

SCROLLS = 3


class StepFailed(Exception):
    pass


def adb(*words: object) -> bytes:
    """adb hands its words to the device's shell, so each is quoted."""
    return subprocess.check_output(["adb", "exec-out", shlex.join(map(str, words))], timeout=60)


def look(pause: float) -> tuple[bytes, bytes | None]:
    """The screen once it has settled, and its hierarchy if uiautomator can give one."""
    time.sleep(pause)
    dump = adb("uiautomator", "dump", "/dev/tty")
    # Some devices print warnings first, and on a screen that keeps moving there is only an error.
    return adb("screencap", "-p"), dump if b"</hierarchy>" in dump else None


def tap(vga: Client, what: str, pause: float) -> Reply:
    for scrolls_left in range(SCROLLS, -1, -1):
        image, hierarchy = look(pause)
        reply = vga.ask(image, what, task="locate", hierarchy=hierarchy)
        if reply.status == "grounded" and reply.target:
            adb("input", "tap", *reply.target.tap)
            return reply
        if scrolls_left:
            width, height = reply.json["screen"]["width"], reply.json["screen"]["height"]
            adb("input", "swipe", width // 2, height * 7 // 10, width // 2, height * 3 // 10, 400)
    raise StepFailed(f"not found after {SCROLLS} scrolls")


def run(vga: Client, verb: str, text: str, pause: float) -> str:
    if verb == "tap":
        return tap(vga, text, pause).answer
    if verb == "type":
        adb("input", "text", text.replace(" ", "%s"))
        return "typed"
    image, hierarchy = look(pause)
    reply = vga.ask(image, text, task="check" if verb == "check" else "answer", hierarchy=hierarchy)
    if reply.status != "grounded" or (verb == "check" and not reply.verdict):
        raise StepFailed(f"{reply.answer} ({reply.status})")
    return reply.answer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("steps", nargs="+")
    parser.add_argument("--url", default="http://127.0.0.1:8000", help="the gateway")
    parser.add_argument("--pause", type=float, default=1, help="seconds to let the screen settle")
    args = parser.parse_args()
    steps = [step.partition(" ")[::2] for step in args.steps]
    if not all(verb in ("tap", "type", "check", "ask") and text for verb, text in steps):
        parser.error("a step is tap, type, check or ask, then its text")
    with Client(args.url, os.environ.get("VGA_API_KEY")) as vga:
        for verb, text in steps:
            try:
                print(f"{verb} {text}: {run(vga, verb, text, args.pause)}")
            except (StepFailed, GatewayError, httpx.HTTPError, subprocess.SubprocessError, OSError) as error:
                sys.exit(f"{verb} {text}: {error}")


if __name__ == "__main__":
    main()
