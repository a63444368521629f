"""A page of Playwright's sync API. Its units are CSS pixels."""

from contextlib import suppress
from functools import cached_property

from playwright.sync_api import CDPSession, Error, Page

from .base import Focus, Key, Point
from .web import FOCUS_KIND, FOCUSED

_SWIPE_MOVES = 10
_REST_MS = 150
_CAPTURE_TRIES, _CAPTURE_MS = 2, 2000


class PlaywrightDriver:
    def __init__(self, page: Page) -> None:
        if not isinstance(page, Page):
            raise TypeError(f"Phone needs a Page from playwright.sync_api, not {page!r}.")
        self._page = page

    def screenshot(self) -> bytes:
        # Chromium fails, or never answers, when the page navigates during a capture.
        for _ in range(_CAPTURE_TRIES):
            with suppress(Error):
                return self._page.screenshot(timeout=_CAPTURE_MS)
        return self._page.screenshot()

    def hierarchy(self) -> None:
        """The gateway reads no DOM."""

    def pixels_per_unit(self, width: int) -> float:
        # A phone shows a page with no viewport tag zoomed out.
        return float(self._page.evaluate("devicePixelRatio * visualViewport.scale"))

    def tap(self, at: Point) -> None:
        try:
            self._page.touchscreen.tap(*at)
        except Error as error:
            # A context does not tell whether it was made with `has_touch`.
            if "hasTouch" not in error.message:
                raise
            self._page.mouse.click(*at)

    def hold(self, at: Point, seconds: float) -> None:
        if self._finger:
            self._touch([at], seconds * 1000)
        else:
            self._page.mouse.click(*at, delay=seconds * 1000)

    def swipe(self, start: Point, end: Point) -> None:
        (x, y), dx, dy = start, end[0] - start[0], end[1] - start[1]
        if self._finger:
            shares = (move / _SWIPE_MOVES for move in range(_SWIPE_MOVES + 1))
            # The finger rests before it lifts, so that the page does not fly on.
            self._touch([(round(x + dx * share), round(y + dy * share)) for share in shares], _REST_MS)
        else:
            self._page.mouse.move(x, y)
            self._page.mouse.wheel(-dx, -dy)

    def focus(self) -> Focus:
        element = self._page.evaluate_handle(FOCUSED).as_element()
        while element and (frame := element.content_frame()):
            element = frame.evaluate_handle(FOCUSED).as_element()
        kind: Focus = element.evaluate(FOCUS_KIND) if element else "nothing"
        return kind

    def type(self, text: str, replace: bool) -> None:
        if replace:
            self._page.keyboard.press("ControlOrMeta+A")
            self._page.keyboard.press("Delete")
        self._page.keyboard.type(text)

    def press(self, key: Key) -> None:
        if key == "back":
            self._page.go_back()
        else:
            self._page.keyboard.press("Enter")

    @cached_property
    def _finger(self) -> CDPSession | None:
        """Playwright's touchscreen can only tap. Chromium's own protocol can also hold and move."""
        if not self._page.evaluate("navigator.maxTouchPoints"):
            return None
        try:
            return self._page.context.new_cdp_session(self._page)
        except Error:
            return None

    def _touch(self, path: list[Point], rest_ms: float) -> None:
        assert self._finger
        for index, (x, y) in enumerate(path):
            event = {"type": "touchMove" if index else "touchStart", "touchPoints": [{"x": x, "y": y}]}
            self._finger.send("Input.dispatchTouchEvent", event)
        self._page.wait_for_timeout(rest_ms)
        self._finger.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
