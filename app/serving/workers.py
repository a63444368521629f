"""The cores on which screens are decoded and read, and the screens that were sent. It needs no model."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from app.metrics import Metrics
from app.scheduler import Scheduler
from app.serving.admission import current_ticket
from app.serving.schema import ScreenSource
from app.serving.screen_cache import ScreenCache, Upload
from app.serving.trace import Trace
from screens.hierarchy import is_blank
from screens.image import from_base64
from screens.runtime import thread_count
from screens.screen import Screen

T = TypeVar("T")


class Workers:
    def __init__(self, cache_mb: int) -> None:
        self.metrics = metrics = Metrics()
        self.screens = ScreenCache(cache_mb * 2**20, metrics)
        # There are few slots, because OCR of one screen already uses several cores.
        self._scheduler = Scheduler(max(thread_count(), 2), on_wait=metrics.stages.labels("queue").observe)
        metrics.queued.set_function(lambda: len(self._scheduler.queue))

    async def run(self, trace: Trace, stage: str, function: Callable[[], T], without: str = "") -> T:
        """Runs a CPU-bound stage off the event loop."""
        return await self._scheduler.run(trace.tenant, trace.timed(stage, without)(function))

    def upload(self, tenant: str, request: ScreenSource) -> Upload:
        """What the request sends, over what its `screen_id` brings back."""
        if request.image is None:
            upload = self.screens.recall(tenant, request.screen_id or "", "screen_id")
        else:
            upload = Upload(from_base64(request.image) if isinstance(request.image, str) else request.image)
        if request.hierarchy and not is_blank(request.hierarchy):
            upload = replace(upload, hierarchy=request.hierarchy)
        return replace(upload, screen_size=request.screen_size) if request.screen_size else upload

    def open(self, tenant: str, upload: Upload) -> Screen:
        screen = self.screens.open(tenant, upload)
        # A small file can hold many pixels, so the bound on bytes is not enough.
        if ticket := current_ticket.get():
            ticket.hold(pixels=screen.size[0] * screen.size[1])
        return screen
