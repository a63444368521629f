import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

from model_store.backends.s3 import S3Backend


class Empty(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.paths.append(self.path)
        self.send_error(404)


def test_the_endpoint_for_s3_wins_and_may_be_plain_http(monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Empty) as server:
        server.paths, server.timeout = [], 10
        monkeypatch.setenv("AWS_ENDPOINT_URL_S3", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"https://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", "test")
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "test")
        threading.Thread(target=server.handle_request, daemon=True).start()
        assert S3Backend("s3://bucket/models").size("key") is None
        assert server.paths == ["/bucket/models/key"]
