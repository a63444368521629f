"""There is no phone here. A scripted `adb` and a stand-in WebDriver server show screens and keep commands."""

import base64
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from screens.geometry import Box

PLACE_ORDER = Box(48, 1590, 1032, 1728)  # On examples/order.png.

# As on a device, a shell reads the command, so a mistake in quoting shows.
_ADB = r"""#!/bin/sh
cd "$(dirname "$0")"
if [ "$1" = -s ]; then
  [ "$2" = emulator-1 ] || { echo "adb: device '$2' not found" >&2; exit 1; }
  shift 2
fi
advance() { if [ -e "$1" ]; then set -- $(ls screen-*); [ $# = 1 ] || rm "$1"; fi; }
screencap() { set -- screen-*; cat "$1"; advance by-itself; }
uiautomator() { cat dump 2>/dev/null || echo "ERROR: could not get idle state."; }
input() { printf '%s\0' "$@" >> told; printf '\1' >> told; advance by-input; }
eval "$2"
"""


class ScriptedAdb:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        (folder / "adb").write_text(_ADB)
        (folder / "adb").chmod(0o755)
        (folder / "told").touch()

    def show(self, *screens, dump=None, by="input"):
        """The next screen comes with each input, or by "itself" with each screenshot. The last one stays."""
        for old in (*self.folder.glob("screen-*"), *self.folder.glob("by-*"), *self.folder.glob("dump")):
            old.unlink()
        for index, screen in enumerate(screens):
            (self.folder / f"screen-{index:02}").write_bytes(screen)
        (self.folder / f"by-{by}").touch()
        if dump:
            (self.folder / "dump").write_text(f"{dump}UI hierchary dumped to: /dev/tty\n")

    @property
    def told(self):
        """The arguments of each `input`."""
        return [line.split("\0")[:-1] for line in (self.folder / "told").read_text().split("\1")[:-1]]


class _WebDriver(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def answer(self):
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        server, path = self.server, self.path.removeprefix("/session").removeprefix("/1")
        if path == "/context" and body:
            server.context = body["name"]
        elif self.command != "GET" or path in ("/screenshot", "/source"):
            server.told.append((path, body, server.context))
        value = {"/context": server.context, **server.values}.get(path)
        reply = json.dumps({"value": value}).encode()
        self.send_response(404 if isinstance(value, dict) and "error" in value else 200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    do_GET = do_POST = do_DELETE = answer


@contextmanager
def webdriver_server(platform, screen, window, source="", context="NATIVE_APP"):
    with ThreadingHTTPServer(("127.0.0.1", 0), _WebDriver) as server:
        server.url, server.context, server.told = f"http://127.0.0.1:{server.server_port}", context, []
        server.values = {
            "": {"sessionId": "1", "capabilities": {"platformName": platform}},
            "/screenshot": base64.b64encode(screen).decode(),
            "/source": source,
            "/window/rect": {"x": 0, "y": 0, "width": window[0], "height": window[1]},
            "/execute/sync": window[0],
            "/element/active": {"element-6066-11e4-a52e-4f735466cecf": "field"},
        }
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server
        finally:
            server.shutdown()
