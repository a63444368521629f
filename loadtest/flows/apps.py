"""Fetches an app into the user's cache, and serves it on loopback."""

import shutil
import subprocess
import tarfile
import tempfile
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from loadtest.flows.suite import App, DjangoSite, LocalPages, NpmPages
from loadtest.harness.programs import environment
from loadtest.harness.servers import free_port, process
from model_store.backends.base import user_folder
from vga_common.errors import InputError


def serve(app: App, suite: Path) -> AbstractContextManager[str]:
    """Yields the app's URL."""
    match app:
        case DjangoSite():
            return _django(app)
        case NpmPages():
            return _files(_unpacked(app.npm) / app.root, app.moved)
        case LocalPages():
            return _files(suite / app.folder, {})


@contextmanager
def _files(folder: Path, moved: dict[str, str]) -> Iterator[str]:
    if not folder.is_dir():
        raise InputError(f"There is no folder {folder} to serve.")

    class Files(SimpleHTTPRequestHandler):
        def __init__(self, *arguments: Any) -> None:
            super().__init__(*arguments, directory=str(folder))

        def translate_path(self, path: str) -> str:
            return super().translate_path(next((to for end, to in moved.items() if path.endswith(end)), path))

        def log_message(self, *_: Any) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Files) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def _unpacked(pin: str) -> Path:
    """Only the package's own files, since its pages bring their libraries along."""
    folder = user_folder() / "flows" / pin.replace("/", "+")
    if folder.exists():
        return folder
    if not shutil.which("npm"):
        raise InputError(f"{pin} is fetched with npm, which is not on PATH. Install Node.js.")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as staged:
        command = ["npm", "pack", "--ignore-scripts", "--loglevel=error", pin]
        done = subprocess.run(command, cwd=staged, capture_output=True, text=True, check=False)
        if done.returncode:
            raise InputError(f"npm could not fetch {pin}: {done.stderr.strip()[-600:]}")
        with tarfile.open(next(Path(staged).glob("*.tgz"))) as archive:
            archive.extractall(staged, filter="data")
        next(path for path in Path(staged).iterdir() if path.is_dir()).rename(folder)
    return folder


@contextmanager
def _django(app: DjangoSite) -> Iterator[str]:
    python, port = environment(f"flows/{app.site}", *app.pypi) / "python", free_port()
    url, env = f"http://127.0.0.1:{port}", {"PYTHONPATH": str(Path(__file__).parents[2])}
    with tempfile.TemporaryDirectory() as folder:
        command = [str(python), "-m", f"loadtest.flows.sites.{app.site}", str(port), f"{folder}/site.sqlite3"]
        with process(command, f"{url}/admin/login/", env):
            yield url
