import hashlib
import json
import shutil
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants

from loadtest.benchmarks.store import synthetic_checkpoint
from model_store.resolve import resolve
from tests.model_store.support import SHARD, blob_key, contents, edit_json, evaluation, flip_byte, raw
from vga_common.errors import InputError

COMMIT = "c0ffee" + "0" * 34


def test_an_alias_resolves_to_a_verified_copy_of_its_version(store, add_versions, tmp_path):
    old, new = add_versions(2)
    store.record("vga", old, row := evaluation())
    store.promote("vga", old)
    store.promote("vga", new, force=True)
    assert resolve("vga@production", store.url).version == new
    store.rollback("vga")
    model = resolve("vga@production", store.url)
    assert (model.name, model.version, model.evaluations) == ("vga", old, (row,))
    assert model.source == str(model.folder)
    assert contents(model.folder) == contents(tmp_path / "version-0")
    assert resolve(f"vga@{old}", store.url) == model


def test_a_gateway_pulls_no_weights(store, checkpoint):
    manifest = store.add(checkpoint, "vga")
    raw(store).delete(blob_key(manifest, SHARD))
    folder = resolve(manifest.reference, store.url, weights=False).folder
    assert set(contents(folder)) == {
        name for name in contents(checkpoint) if not name.endswith("safetensors")
    }


def test_a_sound_cache_is_reused_and_a_damaged_one_is_replaced(store, checkpoint):
    manifest = store.add(checkpoint, "vga")
    folder = resolve(manifest.reference, store.url).folder
    (folder / SHARD).write_bytes((folder / SHARD).read_bytes()[::-1])
    assert contents(resolve(manifest.reference, store.url).folder) == contents(checkpoint)
    flip_byte(store, blob_key(manifest, SHARD))
    assert contents(resolve(manifest.reference, store.url).folder) == contents(checkpoint)


def test_a_folder_has_the_version_of_its_contents(checkpoint, tmp_path):
    model = resolve(str(checkpoint))
    assert (model.name, model.source, model.folder) == ("checkpoint", str(checkpoint), checkpoint)
    copy = shutil.copytree(checkpoint, tmp_path / "copy@2", copy_function=shutil.copy)
    assert resolve(str(copy), weights=False).version == model.version
    assert resolve(str(synthetic_checkpoint(tmp_path / "retrained", seed=1))).version != model.version
    edit_json(copy / "tokenizer_config.json", chat_template="other")
    assert resolve(str(copy)).version != model.version


def test_a_folder_that_cannot_be_served_is_named(checkpoint, tmp_path):
    edit_json(checkpoint / "config.json", model_type="llava_mistral")
    for model, message in {
        str(checkpoint): "`vga models add` converts it",
        str(tmp_path): "no config.json",
        "./absent": "no model folder",
        "runs/one/export": "no model folder",
        "vga@production": "no model 'vga'",
        "": "is empty",
    }.items():
        with pytest.raises(InputError, match=message):
            resolve(model)


@pytest.fixture
def use_hub(monkeypatch, tmp_path):
    def use(port):
        monkeypatch.setattr(constants, "ENDPOINT", endpoint := f"http://127.0.0.1:{port}")
        template = endpoint + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)

    return use


@pytest.fixture
def hub_requests(checkpoint, use_hub):
    """Serves the checkpoint as acme/model to the real Hub client, and lists the requests."""
    files = contents(checkpoint) | {"pytorch_model.bin": b"pickle", "onnx/config.json": b"{}"}
    hashes = {name: hashlib.sha1(data).hexdigest() for name, data in files.items()}
    tree = [{"type": "file", "path": name, "size": len(files[name]), "oid": hashes[name]} for name in files]
    requests = []

    class Hub(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            name, found = self.path.partition(f"/resolve/{COMMIT}/")[2], "acme/model" in self.path
            listing = tree if "/tree/" in self.path else {"id": "acme/model", "sha": COMMIT}
            body = files.get(name) or json.dumps(listing).encode()
            self.send_response(200 if found else 404)
            headers = {"X-Repo-Commit": COMMIT, "ETag": hashes.get(name, "")}
            for header, value in (headers if found else {"X-Error-Code": "RepoNotFound"}).items():
                self.send_header(header, value)
            self.send_header("Content-Length", len(body))
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(body)

        do_HEAD = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        use_hub(server.server_port)
        yield requests
        server.shutdown()


def test_a_hub_model_downloads_only_what_is_needed_and_only_once(hub_requests, checkpoint):
    model = resolve("acme/model", weights=False)
    assert (model.name, model.source, model.version) == ("acme/model", "acme/model", COMMIT)
    assert not list(model.folder.glob("*.safetensors"))
    assert contents(resolve("acme/model").folder) == contents(checkpoint)
    hub_requests.clear()
    assert resolve("acme/model") == resolve("acme/model", weights=False) == model
    assert hub_requests == []


@pytest.mark.parametrize(
    ("model", "message"), [("acme/absent", "needs HF_TOKEN"), ("a b", "Hugging Face id")]
)
def test_an_unknown_hub_model_is_named(hub_requests, model, message):
    with pytest.raises(InputError, match=f"'{model}'.*{message}"):
        resolve(model)


def test_no_network_is_named(use_hub):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        use_hub(closed.getsockname()[1])
        with pytest.raises(InputError, match=r"did not provide it.*refused"):
            resolve("acme/model")
