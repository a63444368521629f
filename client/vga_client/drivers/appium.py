"""An Appium session. Its units are pixels on Android, points on iOS and CSS pixels in a desktop browser."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from appium.webdriver.webdriver import WebDriver
from selenium.common.exceptions import NoSuchElementException
from selenium.webdriver.common.action_chains import ActionChains
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.remote.webelement import WebElement

from .base import SWIPE_MS, Focus, Key, Point
from .web import FOCUS_KIND, FOCUSED

_NATIVE = "NATIVE_APP"
_ANDROID_ENTER = 66


class AppiumDriver:
    def __init__(self, driver: WebDriver) -> None:
        self._driver = driver
        self._platform = str(driver.capabilities.get("platformName", "")).lower()
        self._mobile = self._platform in ("android", "ios")

    def screenshot(self) -> bytes:
        with self._native():
            return self._driver.get_screenshot_as_png()

    def hierarchy(self) -> str | None:
        """A browser's source is HTML, which has no positions."""
        with self._native():
            return self._driver.page_source if self._mobile else None

    def pixels_per_unit(self, width: int) -> float:
        # Android's window size leaves out the system's bars, so it must not be used as a scale.
        if self._platform == "android":
            return 1
        if not self._mobile:
            return width / float(self._driver.execute_script("return innerWidth"))
        with self._native():
            return width / float(self._driver.get_window_size()["width"])

    def tap(self, at: Point) -> None:
        with self._native():
            self._driver.tap([at])

    def hold(self, at: Point, seconds: float) -> None:
        with self._native():
            self._driver.tap([at], round(seconds * 1000))

    def swipe(self, start: Point, end: Point) -> None:
        with self._native():
            self._driver.swipe(*start, *end, SWIPE_MS)

    def focus(self) -> Focus:
        if not self._mobile:
            with self._focused() as at:
                kind: Focus = self._driver.execute_script(f"return ({FOCUS_KIND})(arguments[0])", at)
                return kind
        with self._native():
            try:
                field = self._driver.switch_to.active_element
            except NoSuchElementException:
                return "nothing"
            if self._platform == "android":
                return "password" if field.get_attribute("password") == "true" else "text"
            return "password" if field.get_attribute("type") == "XCUIElementTypeSecureTextField" else "text"

    def type(self, text: str, replace: bool) -> None:
        if not self._mobile:
            # WebDriver's `clear` would take the focus away, and the page would get no input event.
            if replace:
                with self._focused():
                    self._driver.execute_script("document.execCommand('selectAll')")
            self._keys(Keys.BACKSPACE + text if replace else text)
            return
        with self._native():
            # On Android, send_keys replaces the field's text.
            if self._platform == "android" and not replace:
                self._driver.execute_script("mobile: type", {"text": text})
                return
            field = self._driver.switch_to.active_element
            if replace:
                field.clear()
            if text:
                field.send_keys(text)

    def press(self, key: Key) -> None:
        with self._native():
            if key == "back":
                self._driver.back()
            elif self._platform == "android":
                self._driver.press_keycode(_ANDROID_ENTER)
            elif self._mobile:
                self._driver.switch_to.active_element.send_keys("\n")
            else:
                self._keys(Keys.ENTER)

    def _keys(self, keys: str) -> None:
        ActionChains(self._driver).send_keys(keys).perform()

    @contextmanager
    def _focused(self) -> Iterator[WebElement | None]:
        """A browser's focused element. For the block, the session is in that element's frame."""
        with ExitStack() as frames:
            while (at := self._driver.execute_script(f"return ({FOCUSED})()")) and at.tag_name == "iframe":
                self._driver.switch_to.frame(at)
                frames.callback(self._driver.switch_to.parent_frame)
            yield at

    @contextmanager
    def _native(self) -> Iterator[None]:
        """A web view has its own origin and units, so each command runs in the native context."""
        context = self._driver.current_context if self._mobile else None
        if context in (None, _NATIVE):
            yield
            return
        self._driver.switch_to.context(_NATIVE)
        try:
            yield
        finally:
            self._driver.switch_to.context(context)
