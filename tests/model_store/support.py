"""Helpers for the store's tests."""

import json
import multiprocessing
import os
import resource
import sys

from obstore.store import LocalStore, S3Store

from app.cli.main import main
from model_store.records import Evaluation, OwnScore, Unconfirmed

SHARD = "model-00002-of-00002.safetensors"


def own(score, blind=0.1):
    return OwnScore(score=score, interval=(score - 0.05, score + 0.05), blind=blind)


def evaluation(score=0.8, resolution="auto", screen_text=None, seconds=1.0, **changes):
    fields = {
        "dataset": "dev",
        "digest": "d1",
        "task": "answer",
        "metric": "f1",
        "rows": 100,
        "own": own(0.5),
    }
    return Evaluation(
        score=score,
        interval=(score - 0.05, score + 0.05),
        resolution=resolution,
        screen_text=screen_text,
        median_seconds=seconds,
        **fields | changes,
    )


def taps(score, *path, picks=False, right=0, points=100, screens=20, absent=20, **changes):
    """An evaluation of `locate`, in which `right` of the unconfirmed points were right."""
    tally = Unconfirmed(points=points, right=right, screens=screens, absent=absent)
    measured = own(0.5).model_copy(update={"picks": picks, "unconfirmed": tally})
    return evaluation(score, *path, task="locate", metric="accuracy", own=measured, **changes)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def edit_json(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def raw(store):
    """The store's objects, for damaging them behind its back."""
    if store.url.startswith("s3://"):
        return S3Store.from_url(store.url, client_options={"allow_http": True})
    return LocalStore(store.url)


def blob_key(manifest, path):
    return next(f"{manifest.name}/blobs/{file.sha256}" for file in manifest.files if file.path == path)


def flip_byte(store, key):
    data = bytearray(raw(store).get(key).bytes())
    data[len(data) // 2] ^= 1
    raw(store).put(key, bytes(data))


class Command:
    """`vga models ...` in a process of its own, forked with its imports done so that it starts at once."""

    def __init__(self, store, *arguments, file_size_limit=None):
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(
            ["pytest", "app.cli.main", "model_store.report", "obstore", "rich.progress"]
        )
        self._pipe, theirs = context.Pipe()
        environment = dict(os.environ, VGA_STORE=store.url)
        self.process = context.Process(
            target=_run, args=(theirs, environment, [*map(str, arguments)], file_size_limit)
        )
        self.process.start()
        theirs.close()
        self._pipe.recv()

    def start(self):
        self._pipe.send("go")
        return self

    def error(self):
        """Waits for the end. None after a success."""
        error = self._pipe.recv()
        self.process.join()
        return error or None


def _run(pipe, environment, arguments, file_size_limit):
    os.environ.clear()
    os.environ.update(environment)
    if file_size_limit:
        resource.setrlimit(resource.RLIMIT_FSIZE, (file_size_limit, file_size_limit))
    sys.argv = ["vga", "models", *arguments]
    pipe.send("ready")
    pipe.recv()
    try:
        main()
    except SystemExit as end:
        pipe.send(end.code)
