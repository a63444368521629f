"""Runs one flow, in one pass.

After a step that VGA refuses or gets wrong, the DOM takes the step in its place. The flow then counts as
unfinished, and its later steps and bugs are still measured.
"""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal

from playwright.sync_api import Browser, Error, Page, sync_playwright

from loadtest.flows.dom import MAX_SWIPES, Broken, Dom
from loadtest.flows.suite import Bug, Expect, Flow, Press, ScrollTo, Step, Tap, Type
from training.render.browser.chromium import find_chromium
from vga_client import Client, Phone, StepFailed
from vga_client.drivers.base import Point
from vga_client.drivers.playwright import PlaywrightDriver
from vga_client.steps import Step as PhoneStep
from vga_client.steps import listeners

Outcome = Literal["right", "refused", "wrong", "broken"]

_DOM_SECONDS = 30
# These also stop what a route cannot see, such as a WebSocket or the browser's own requests.
_FLAGS = ("--disable-gpu", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")


@dataclass
class Evidence:
    """The screenshot on which something went wrong, and what VGA read on it."""

    image: bytes
    document: str = ""


@dataclass
class Planted:
    bug: Bug
    passed: bool = False
    reason: str = ""
    evidence: Evidence | None = None


@dataclass
class Taken:
    step: Step
    outcome: Outcome = "right"
    reason: str = ""
    seconds: float = 0
    evidence: Evidence | None = None
    bugs: list[Planted] = field(default_factory=list)


class _Wrong(Exception):
    """VGA was sure, and the DOM disagrees."""


class _Judged(PlaywrightDriver):
    """Holds back a tap that would miss, so that the flow can go on."""

    def __init__(self, dom: Dom) -> None:
        super().__init__(dom.page)
        self._dom, self.hits = dom, ""

    def tap(self, at: Point) -> None:
        if miss := self._dom.miss(self.hits, at):
            raise _Wrong(miss)
        super().tap(at)


@contextmanager
def chromium() -> Iterator[Browser]:
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=find_chromium(), args=_FLAGS) as browser,
    ):
        yield browser


@contextmanager
def phone_page(browser: Browser, origin: str) -> Iterator[Page]:
    """A page the size of a Pixel 7, with no stored state, that can reach only `origin`."""
    with browser.new_context(
        viewport={"width": 412, "height": 839},
        device_scale_factor=2.625,
        is_mobile=True,
        has_touch=True,
        locale="en-US",
        service_workers="block",
    ) as context:
        context.route(re.compile(f"^(?!{re.escape(origin)}/)"), lambda route: route.abort())
        yield context.new_page()


class Runner:
    def __init__(self, page: Page, client: Client | None, timeout: float) -> None:
        """With no client, the DOM takes every step. That tests the flow itself."""
        self._page, self._dom = page, Dom(page, max(timeout, _DOM_SECONDS))
        self._driver = _Judged(self._dom)
        self._phone = client and Phone(self._driver, client, timeout=timeout)
        self._seen: list[PhoneStep] = []

    def run(self, flow: Flow, origin: str) -> list[Taken]:
        """A broken step ends the flow."""
        self._page.goto(origin + flow.start)
        steps = []
        listeners.append(self._seen.append)
        try:
            for step in flow.steps:
                steps.append(taken := Taken(step))
                try:
                    self._take(taken)
                except (Broken, Error) as error:
                    taken.outcome, taken.reason = "broken", f"{error} {taken.reason}".strip()
                    taken.evidence = Evidence(self._page.screenshot())
                    break
        finally:
            listeners.remove(self._seen.append)
        return steps

    def _take(self, taken: Taken) -> None:
        step = taken.step
        if self._phone:
            self._judge(self._phone, taken)
        if isinstance(step, Expect):
            self._dom.require(step.holds)
            taken.bugs.extend(self._plant(step, bug) for bug in step.bugs)
        elif not self._phone or taken.outcome != "right":
            self._dom.take(step, again=self._phone is not None)

    def _judge(self, phone: Phone, taken: Taken) -> None:
        start = time.monotonic()
        try:
            self._ask(phone, taken.step)
        except (StepFailed, Error) as error:
            taken.outcome, taken.reason = "refused", _reason(error)
        except _Wrong as error:
            taken.outcome, taken.reason = "wrong", str(error)
        taken.seconds = time.monotonic() - start
        if taken.outcome != "right":
            taken.evidence = self._evidence()

    def _ask(self, phone: Phone, step: Step) -> None:
        flaw = None
        match step:
            case Tap():
                self._driver.hits = step.hits
                phone.tap(step.tap)
            case Type():
                self._driver.hits = step.hits
                phone.type(step.into, step.type, secret=False)
                flaw = self._dom.flaw(step.holds)
            case Press():
                phone.press(step.press)
            case ScrollTo():
                x, y = phone.scroll_to(step.scroll_to, step.direction, max_swipes=MAX_SWIPES).tap
                scale = self._driver.pixels_per_unit(0)
                flaw = self._dom.miss(step.hits, (int(x / scale), int(y / scale)))
            case Expect():
                phone.expect(step.expect)
                flaw = self._dom.flaw(step.holds)
        if flaw:
            raise _Wrong(flaw)

    def _plant(self, step: Expect, bug: Bug) -> Planted:
        """The bug goes into the page as it stands, so no earlier step is taken again."""
        planted, sound = Planted(bug), None if self._phone else self._page.screenshot(scale="css")
        with self._dom.planted(bug):
            if not self._dom.flaw(step.holds):
                raise Broken(f"The predicate still holds with the bug: {bug}.")
            if sound and self._page.screenshot(scale="css") == sound:
                raise Broken(f"The bug changes no pixel: {bug}.")
            if self._phone:
                try:
                    # The page is at rest, so a second look would get the same verdict.
                    self._phone.expect(step.expect, timeout=0)
                    planted = Planted(bug, True, self._seen[-1].result, self._evidence())
                except StepFailed as error:
                    planted.reason = _reason(error)
        if flaw := self._dom.flaw(step.holds):
            raise Broken(f"The bug was not undone: {bug}. {flaw}")
        return planted

    def _evidence(self) -> Evidence:
        view = self._seen[-1].view
        return Evidence(view.image, view.document.text) if view else Evidence(self._page.screenshot())


def _reason(error: Exception) -> str:
    """One line, without the listing of the screen."""
    return " ".join(str(error).partition("\nSeen:")[0].rpartition("Why not: ")[2].split())
