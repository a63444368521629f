"""An Android device, through the `adb` program. Its units are the screenshot's pixels."""

import re
import shlex
import subprocess

from .base import SWIPE_MS, DriverError, Focus, Key, Point

_TIMEOUT = 60
_UNSEEN_LENGTH = 64  # How much to delete from a field whose text the dump does not give.


class AdbDriver:
    def __init__(self, serial: str | None) -> None:
        self._adb = ["adb", *(["-s", serial] if serial else [])]
        self._length = _UNSEEN_LENGTH

    def screenshot(self) -> bytes:
        image = self._run("exec-out", "screencap", "-p")
        # exec-out has no exit status of its own, so a failure is only text in place of the image.
        if b"\x89PNG" not in image:
            said = image[:200].decode(errors="replace").strip() or "nothing, as it may for a secure window"
            raise DriverError(f"screencap gave no PNG. It printed {said}.")
        return image

    def hierarchy(self) -> bytes | None:
        # On a screen that keeps moving, uiautomator prints only an error.
        dump = self._run("exec-out", "uiautomator", "dump", "/dev/tty")
        return dump if b"</hierarchy>" in dump else None

    def pixels_per_unit(self, width: int) -> float:
        return 1

    def tap(self, at: Point) -> None:
        self._input("tap", *at)

    def hold(self, at: Point, seconds: float) -> None:
        self._input("swipe", *at, *at, round(seconds * 1000))

    def swipe(self, start: Point, end: Point) -> None:
        self._input("swipe", *start, *end, SWIPE_MS)

    def focus(self) -> Focus:
        """A game or a web view takes text with no field in the dump, so the answer is never `nothing`."""
        self._length = _UNSEEN_LENGTH
        # A dump may not be valid XML, and only one node's attributes are needed.
        for node in re.findall(rb'<node(?:\s+[\w-]+="[^"]*")+', self.hierarchy() or b""):
            fields = dict(re.findall(rb'([\w-]+)="([^"]*)"', node))
            if fields.get(b"focused") != b"true":
                continue
            length = len(fields.get(b"text", b""))
            if fields.get(b"password") == b"true":
                self._length = max(length, _UNSEEN_LENGTH)
                return "password"
            if re.search(b"EditText|AutoComplete", fields.get(b"class", b"")):
                self._length = length
                return "text"
        return "unknown"

    def type(self, text: str, replace: bool) -> None:
        if not re.fullmatch(r"[ -~\n]*", text):
            raise DriverError("adb can type only ASCII text. Use Appium for any other.")
        if replace and self._length:
            # The tap may have left the cursor anywhere, and older Androids cannot send Ctrl+A.
            self._input("keyevent", *["KEYCODE_DEL", "KEYCODE_FORWARD_DEL"] * self._length)
        # `input` reads %s as a space and has no escape for it, so a real one is sent in two parts.
        for part in filter(None, re.split("(?<=%)(?=s)", text)):
            self._input("text", part.replace(" ", "%s"))

    def press(self, key: Key) -> None:
        self._input("keyevent", f"KEYCODE_{key.upper()}")

    def _input(self, *words: object) -> None:
        self._run("shell", "input", *words)

    def _run(self, service: str, *words: object) -> bytes:
        """adb hands its words to the device's shell, so each is quoted. An error leaves out typed text."""
        command, name = [*self._adb, service, shlex.join(map(str, words))], f"adb {service} {words[0]}"
        try:
            done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_TIMEOUT)
        except FileNotFoundError:
            raise DriverError("adb is not on the PATH. It comes with Android's platform-tools.") from None
        except subprocess.TimeoutExpired:
            raise DriverError(f"{name} did not finish in {_TIMEOUT} s.") from None
        if done.returncode:
            said = (done.stderr or done.stdout).decode(errors="replace").strip()
            raise DriverError(f"{name} failed: {said[:500]}")
        return done.stdout
