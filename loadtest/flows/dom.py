"""The judge: what the DOM says of a tap or an assertion. It can also take a step by its selector."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypedDict

from playwright.sync_api import Error, Page

from loadtest.flows.suite import Bug, Predicate, Press, ScrollTo, Tap, Type
from vga_client.drivers.base import Point
from vga_client.drivers.playwright import PlaywrightDriver

_PLANT = Path(__file__).with_name("bugs.js").read_text(encoding="utf-8")
_PAUSE = 0.15
MAX_SWIPES = 10
"""For VGA too, since each swipe of a search that fails has a screen read."""

# An element is in sight if a finger on the middle of its part on the screen would touch it.
_IN_SIGHT = """elements => elements.flatMap(at => {
  const box = at.getClientRects()[0], { width, height, offsetLeft, offsetTop } = visualViewport;
  if (!box || !at.checkVisibility({ opacityProperty: true, visibilityProperty: true })) return [];
  const left = Math.max(box.left - offsetLeft, 0), right = Math.min(box.right - offsetLeft, width);
  const top = Math.max(box.top - offsetTop, 0), bottom = Math.min(box.bottom - offsetTop, height);
  const x = Math.floor((left + right) / 2), y = Math.floor((top + bottom) / 2);
  if (left >= right || top >= bottom) return [];
  if (!at.contains(document.elementFromPoint(x + offsetLeft, y + offsetTop))) return [];
  const text = at.matches("input, textarea") ? at.value : at.innerText;
  return [{ x, y, text: text.trim().replace(/\\s+/g, " "), whole: bottom - top > box.height - 1 }];
})"""
_MISS = """(elements, [x, y]) => {
  const hit = document.elementFromPoint(x + visualViewport.offsetLeft, y + visualViewport.offsetTop);
  // A label passes its tap on to its control.
  const touched = [hit, hit?.closest("a") ? null : hit?.closest("label")?.control];
  if (elements.some(at => touched.some(one => one && at.contains(one)))) return null;
  return hit ? hit.outerHTML.replace(/\\s+/g, " ").slice(0, 120) : "nothing";
}"""
# A longer animation is a spinner or an ornament, and is not waited for.
_MOVING = """() => document.readyState !== "complete" || document.getAnimations().some(
  one => one.playState === "running" && one.effect.getComputedTiming().endTime < 2000)"""


class Broken(Exception):
    """The flow does not fit the app, so the step says nothing about VGA."""


class _Sight(TypedDict):
    x: int
    y: int
    text: str
    whole: bool


class Dom:
    def __init__(self, page: Page, timeout: float) -> None:
        self.page, self._timeout, self._driver = page, timeout, PlaywrightDriver(page)

    def miss(self, selector: str, at: Point) -> str | None:
        """Why a tap at this point would not reach the selector."""
        hit = self.page.locator(selector).evaluate_all(_MISS, list(at))
        return hit and f"{at} is on {hit}, not on {selector}."

    def flaw(self, predicate: Predicate) -> str | None:
        """Why the predicate does not hold now."""
        for selector, expected in predicate.items():
            texts = [one["text"] for one in self._in_sight(selector)]
            seen = len(texts) if isinstance(expected, int) else texts
            if seen != ([expected] if isinstance(expected, str) else expected):
                return f"{selector} shows {seen!r}, not {expected!r}."
        return None

    def require(self, predicate: Predicate) -> None:
        self._wait(lambda: self.flaw(predicate))

    def take(self, step: Tap | Type | Press | ScrollTo, again: bool) -> None:
        """With the gestures of `Phone`, so that the same screen follows. `again` is after VGA has failed."""
        if isinstance(step, Press):
            self._driver.press(step.press)
        elif isinstance(step, ScrollTo):
            self._scroll(step, again)
        else:
            self._wait(lambda: None if self._in_sight(step.hits) else f"{step.hits} is not in sight.")
            target = self._in_sight(step.hits)[0]
            self._driver.tap((target["x"], target["y"]))
            if isinstance(step, Type):
                self._wait(lambda: "No field has the focus." if self._driver.focus() == "nothing" else None)
                self._driver.type(step.type, replace=True)
        self.require(step.holds if isinstance(step, Type) else {})

    @contextmanager
    def planted(self, bug: Bug) -> Iterator[None]:
        if not (elements := self.page.locator(bug.at).element_handles()):
            raise Broken(f"Nothing matches {bug.at}.")
        plant = f"([elements, bug]) => (\n{_PLANT})(elements, bug)"
        undo = self.page.evaluate_handle(plant, [elements, bug.model_dump()])
        try:
            yield
        finally:
            undo.evaluate("undo => undo()")

    def _in_sight(self, selector: str) -> list[_Sight]:
        found: list[_Sight] = self.page.locator(selector).evaluate_all(_IN_SIGHT)
        return found

    def _scroll(self, step: ScrollTo, restart: bool) -> None:
        self._wait(lambda: None if self.page.locator(step.hits).count() else f"Nothing matches {step.hits}.")
        # VGA may have scrolled past the target, so the search starts from the page's edge.
        if restart:
            top = 0 if step.direction == "down" else 10**9
            self.page.evaluate("top => scrollTo({ top, behavior: 'instant' })", top)
        width, height = self.page.evaluate("[visualViewport.width, visualViewport.height]")
        path = [(int(width / 2), int(height * share)) for share in (0.7, 0.3)]
        for _ in range(MAX_SWIPES + 1):
            if any(one["whole"] for one in self._in_sight(step.hits)):
                return
            self._driver.swipe(*(path if step.direction == "down" else reversed(path)))
        raise Broken(f"Scrolling {step.direction} does not reach {step.hits}.")

    def _wait(self, flaw: Callable[[], str | None]) -> None:
        """Until the page is at rest and has no flaw, twice in a row."""
        deadline, good = time.monotonic() + self._timeout, 0
        while True:
            why: str | None = "The page is still loading or moving."
            # A page that is being replaced answers with an error.
            with suppress(Error):
                why = why if self.page.evaluate(_MOVING) else flaw()
            if (good := 0 if why else good + 1) == 2:
                return
            if why and time.monotonic() > deadline:
                raise Broken(flaw() or why)
            self.page.wait_for_timeout(_PAUSE * 1000)
