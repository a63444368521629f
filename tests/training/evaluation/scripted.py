"""A loopback server that says what a test tells it to, for wrong replies and faults on demand."""

import json
import shutil
import threading
from contextlib import contextmanager
from email import message_from_bytes
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

from tests.support.images import labels

SCREEN = Path(__file__).parents[3] / "examples/order.png"


def write_dataset(folder, rows, name="set.jsonl"):
    shutil.copy(SCREEN, folder / "order.png")
    (folder / name).write_text("".join(json.dumps({"image": "order.png"} | row) + "\n" for row in rows))
    return folder / name


def write_screenspot(folder, kinds):
    """Files laid out as ScreenSpot-v2's are. Each target is the word Save, around (90, 620) of 540x960."""
    (folder / "screenspotv2_image").mkdir()
    for platform, own in kinds.items():
        (folder / f"screenspotv2_image/{platform}_1.png").write_bytes(labels({"Save": (60, 605)}))
        row = {"img_filename": f"{platform}_1.png", "bbox": [50, 600, 80, 40], "data_source": "ios"}
        rows = [row | {"instruction": f"save the {platform} {kind}", "data_type": kind} for kind in own]
        (folder / f"screenspot_{platform}_v2.json").write_text(json.dumps(rows, indent=4))


@contextmanager
def scripted(script):
    """`script(fields)` gives reply fields, a chat's text, that with its logprobs, or a failing status."""
    state = SimpleNamespace(
        script=script, requests=[], keys=set(), model="m", version="a" * 12, release="1", url=None, root=None
    )

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            models = {"data": [{"id": state.model, "version": state.version, "root": state.root}]}
            self.send(200, models if self.path == "/v1/models" else {"info": {"version": state.release}})

        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            fields = _form(self.headers["Content-Type"], body) if self.path == "/v1/ask" else json.loads(body)
            state.requests.append(fields)
            state.keys.add(self.headers["Authorization"])
            said = state.script(fields)
            if isinstance(said, int):
                self.send(said, {"error": {"message": "injected"}})
            elif isinstance(said, str | tuple):
                text, logprobs = (said, None) if isinstance(said, str) else said
                self.send(
                    200,
                    {
                        "model": state.model,
                        "system_fingerprint": state.version,
                        "choices": [{"message": {"content": text}, "logprobs": logprobs}],
                    },
                )
            else:
                model = {"name": state.model, "version": state.version}
                self.send(200, {"answer": "", "status": "unverified", "model": model} | said)

        def send(self, status, body):
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Retry-After", "0")
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        state.url = f"http://127.0.0.1:{server.server_port}"
        try:
            yield state
        finally:
            server.shutdown()


def _form(content_type, body):
    parts = message_from_bytes(f"Content-Type: {content_type}\r\n\r\n".encode() + body).get_payload()
    fields = {
        part.get_param("name", header="Content-Disposition"): part.get_payload(decode=True) for part in parts
    }
    return {name: value if name == "image" else value.decode() for name, value in fields.items()}
