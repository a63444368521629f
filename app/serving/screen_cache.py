"""Screens that callers have sent, kept in memory for follow-up questions."""

import sys
import threading
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from cachetools import Cache, LRUCache

from app.metrics import Metrics
from screens.geometry import Size
from screens.hierarchy import parse_hierarchy
from screens.image import content_id, decode
from screens.screen import Screen
from vga_common.errors import InputError

_ELEMENT_BYTES = 200_000  # This is an allowance for one screen's lines and elements.

V = TypeVar("V")


@dataclass(frozen=True)
class Upload:
    image: bytes
    hierarchy: str | bytes | None = None
    screen_size: Size | None = None

    @cached_property
    def image_id(self) -> str:
        return content_id(self.image)

    @cached_property
    def id(self) -> str:
        """A hash of the image, hierarchy and size, so that a `screen_id` recalls exactly those."""
        if not (self.hierarchy or self.screen_size):
            return self.image_id
        hierarchy = self.hierarchy.encode() if isinstance(self.hierarchy, str) else self.hierarchy or b""
        return content_id(f"{self.image_id}{self.screen_size}".encode() + hierarchy)


class ScreenCache:
    """Keeps uploads and decoded screens apart. An upload is a twentieth the size, so it stays longer."""

    def __init__(self, max_bytes: int, metrics: Metrics) -> None:
        self._metrics = metrics
        self._uploads: LRUCache[tuple[str, str], Upload] = LRUCache(max_bytes // 4, _upload_bytes)
        self._screens: LRUCache[tuple[str, str], Screen] = LRUCache(max_bytes * 3 // 4, _screen_bytes)
        self._lock = threading.Lock()
        metrics.cache_bytes.set_function(lambda: self._uploads.currsize + self._screens.currsize)

    def recall(self, tenant: str, screen_id: str, param: str) -> Upload:
        with self._lock:
            upload = self._uploads.get((tenant, screen_id))
        self._metrics.looked_up("screen_id", upload is not None)
        if upload is None:
            raise InputError(
                f"No screen has the id in `{param}`, or it has been forgotten. Send the image again.",
                code="screen_not_found",
                param=param,
            )
        return upload

    def open(self, tenant: str, upload: Upload) -> Screen:
        key = tenant, upload.id
        with self._lock:
            screen = self._screens.get(key)
        bare = upload.id == upload.image_id
        if screen or bare:  # Otherwise the lookup of the bare image, below, is the one to count.
            self._metrics.looked_up("screen", screen is not None)
        if screen is None and not bare:
            hierarchy = parse_hierarchy(upload.hierarchy or "")
            screen = self.open(tenant, Upload(upload.image)).with_hierarchy(hierarchy, upload.screen_size)
        elif screen is None:
            screen = Screen(decode(upload.image))
        with self._lock:
            _keep(self._uploads, key, upload)
            # If two requests decoded it at once, both use the first copy, so that OCR runs only once.
            return _keep(self._screens, key, screen)


def _keep(cache: Cache[tuple[str, str], V], key: tuple[str, str], value: V) -> V:
    return cache.setdefault(key, value) if cache.getsizeof(value) <= cache.maxsize else value


def _upload_bytes(upload: Upload) -> int:
    return len(upload.image) + sys.getsizeof(upload.hierarchy) + 1000


def _screen_bytes(screen: Screen) -> int:
    nodes = len(screen.hierarchy.nodes) if screen.hierarchy else 0
    return screen.shot.pixels.nbytes + _ELEMENT_BYTES + 1000 * nodes
