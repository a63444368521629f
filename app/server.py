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

from app.api.gateway import Gateway
from app.settings import Settings
from vga_common.errors import InputError

log = logging.getLogger(__name__)


class _Server(uvicorn.Server):
    """uvicorn would stop listening at SIGTERM, before a probe could learn that the gateway is leaving."""

    def __init__(self, config: uvicorn.Config, gateway: Gateway) -> None:
        super().__init__(config)
        self._gateway = gateway

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        admission = self._gateway.admission
        if sig == signal.SIGTERM and not admission:
            self.should_exit = True
        elif sig == signal.SIGTERM and admission and not admission.stopping:
            admission.stop()
        else:
            super().handle_exit(sig, frame)

    async def on_tick(self, counter: int) -> bool:
        admission = self._gateway.admission
        return await super().on_tick(counter) or bool(admission and admission.drained)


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
    gateway = Gateway(settings)
    config = uvicorn.Config(gateway, log_config=None, access_log=False, lifespan="on", timeout_keep_alive=75)
    return _Server(config, gateway)


def _url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
