"""From settings to a running gateway."""

import logging
import signal
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

import uvicorn

from app.api.factory import create_app
from app.serving.admission import Admission
from app.settings import Settings
from vga_common.errors import InputError

log = logging.getLogger(__name__)


class _Server(uvicorn.Server):
    """uvicorn would stop listening at SIGTERM, before a probe could learn that the gateway is leaving."""

    def __init__(self, config: uvicorn.Config, admission: Admission) -> None:
        super().__init__(config)
        self._admission = admission

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        if sig == signal.SIGTERM and not self._admission.stopping:
            self._admission.stop()
        else:
            super().handle_exit(sig, frame)

    async def on_tick(self, counter: int) -> bool:
        return await super().on_tick(counter) or self._admission.drained


def serve(settings: Settings) -> None:
    with _bind(settings) as listener:
        server = _server(settings)
        log.info("Serving at %s", _url(listener))
        server.run([listener])
        log.info("Stopped")


@contextmanager
def running(settings: Settings) -> Iterator[str]:
    """A gateway on a thread of this process. Yields its URL."""
    with _bind(settings) as listener:
        server = _server(settings)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            while not server.started:
                if not thread.is_alive():
                    raise RuntimeError("The gateway did not start.")
                time.sleep(0.01)
            yield _url(listener)
        finally:
            server.should_exit = True
            thread.join()


def _bind(settings: Settings) -> socket.socket:
    """Runs before the model loads, so that a port in use is reported at once."""
    listener = socket.socket(
        socket.AF_INET6 if ":" in settings.host else socket.AF_INET, proto=socket.IPPROTO_TCP
    )
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((settings.host, settings.port))
    except OSError as error:
        listener.close()
        raise InputError(f"Cannot listen on {settings.host}:{settings.port}: {error.strerror}.") from None
    return listener


def _server(settings: Settings) -> uvicorn.Server:
    app = create_app(settings)
    config = uvicorn.Config(app, log_config=None, access_log=False, lifespan="on", timeout_keep_alive=75)
    return _Server(config, app.state.admission)


def _url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
