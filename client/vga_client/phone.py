"""`Phone`: test steps in plain words, on a browser page or a device."""

import builtins
import json
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Literal, Self, TypeVar, get_args, overload

from .client import Client
from .drivers.base import Driver, Key, Point
from .redaction import HIDDEN, Secret, names_a_secret, redact
from .replies import Document, Element, Reply, Target
from .steps import Step, StepFailed, View, listeners

if TYPE_CHECKING:
    from appium.webdriver.webdriver import WebDriver
    from playwright.sync_api import Page

# pytest then shows a failure at the line of the test, without these frames and their arguments.
__tracebackhide__ = True

_T = TypeVar("_T")
Direction = Literal["up", "down", "left", "right"]

_VECTORS = {"up": (0, -1), "down": (0, 1), "left": (-1, 0), "right": (1, 0)}
_SWIPE = 0.4  # The length of a swipe, as a share of the screen.
_EDGE = 0.05  # A swipe keeps this share from the edges, where the system has gestures of its own.
_JITTER = 0.01  # A place that differs by this share of the screen's width has not moved.
_PAUSE = 0.1
_FOCUS_TRIES = 10
_SEEN_LINES = 40


class _NotYet(Exception):
    """Why the screen does not meet a step's need."""


class Phone:
    """Each step looks again until the screen meets its need, and raises `StepFailed` after `timeout`."""

    def __init__(self, driver: Driver, client: Client, *, timeout: float = 10, settle: float = 1) -> None:
        """After an action, the next step gives the screen up to `settle` seconds to come to rest."""
        self.timeout, self.settle = timeout, settle
        self._driver, self._client = driver, client
        self._secrets: list[Secret] = []
        self._acted = True

    @classmethod
    def playwright(cls, page: "Page", client: Client, **options: float) -> Self:
        from .drivers.playwright import PlaywrightDriver

        return cls(PlaywrightDriver(page), client, **options)

    @classmethod
    def appium(cls, driver: "WebDriver", client: Client, **options: float) -> Self:
        from .drivers.appium import AppiumDriver

        return cls(AppiumDriver(driver), client, **options)

    @classmethod
    def adb(cls, serial: str | None, client: Client, **options: float) -> Self:
        """Without a serial, adb takes ANDROID_SERIAL or the only device."""
        from .drivers.adb import AdbDriver

        return cls(AdbDriver(serial), client, **options)

    def tap(self, target: str | Element, *, timeout: float | None = None) -> Target | Element:
        """`target` is a description, or an element from `screen` that must still be where it was."""
        with self._step("tap", _name(target)) as step:
            found = self._reach(step, target, timeout)
            self._driver.tap(*self._touch(step, found.tap))
            return found

    def long_press(
        self, target: str | Element, seconds: float = 1, *, timeout: float | None = None
    ) -> Target | Element:
        with self._step("long press", _name(target)) as step:
            found = self._reach(step, target, timeout)
            self._driver.hold(self._touch(step, found.tap)[0], seconds)
            return found

    def type(
        self,
        field: str | Element | None,
        text: str,
        *,
        secret: bool | None = None,
        timeout: float | None = None,
    ) -> None:
        """Taps the field and replaces its text. With None for a field, it types where the cursor is.

        A secret is kept out of failures and reports. Unless `secret` says, the field's name and type decide.
        """
        name = "the focused field" if field is None else _name(field)
        with self._step("type into", name) as step:
            # Until the field turns out to be an ordinary one, the text counts as a secret.
            step.secret = None if secret is False else Secret(text)
            found = None if field is None else self._reach(step, field, timeout)
            if found:
                self._driver.tap(*self._touch(step, found.tap))
            else:
                self._look(step)
            for _ in range(_FOCUS_TRIES):
                if (focus := self._driver.focus()) != "nothing":
                    break
                time.sleep(_PAUSE)
            else:
                raise self._failure(step, f"{name} to take text", "No text field has the focus.")
            if secret is None:
                assert step.view
                labels = (e.label for e in step.view.document.elements if found and e.id == found.id)
                secret = focus == "password" or names_a_secret(" ".join((name, *labels)))
            step.secret = Secret(text, found.bounds if found else None) if secret else None
            self._acted = True
            self._driver.type(text, replace=found is not None)
            step.result = HIDDEN if secret else text

    def press(self, key: Key) -> None:
        if key not in get_args(Key):
            raise ValueError(f"The key must be one of {', '.join(get_args(Key))}, not {key!r}.")
        with self._step("press", key) as step:
            self._look(step)
            self._acted = True
            self._driver.press(key)

    def swipe(
        self, direction: Direction, on: str | Element | None = None, *, timeout: float | None = None
    ) -> None:
        """`direction` is the finger's. The swipe crosses the middle of the screen, or the target `on`."""
        vector = _vector(direction)
        with self._step("swipe", direction if on is None else f"{direction} on {_name(on)}") as step:
            if on is None:
                self._look(step)
            self._swipe(step, vector, None if on is None else self._reach(step, on, timeout).tap)

    def scroll_to(self, target: str, direction: Direction = "down", *, max_swipes: int = 30) -> Target:
        """Scrolls until the target can be tapped. `direction` is where on the page it lies."""
        dx, dy = _vector(direction)
        with self._step("scroll to", target) as step:
            view, swipes, idle, nearest = self._look(step), 0, 0, ""
            while True:
                try:
                    return _locate(step, view, target)
                except _NotYet as why:
                    # Something that came close on the way says more than its absence at the end.
                    nearest = str(why) if step.boxes else nearest
                    reason = nearest or str(why)
                # One idle swipe is not yet the end, since a list may be loading more.
                if idle == 2 or swipes >= max_swipes:
                    end = "The page goes no further." if idle == 2 else f"Gave up after {swipes} swipes."
                    raise self._failure(step, f"to find {target} by scrolling {direction}", f"{end} {reason}")
                self._swipe(step, (-dx, -dy), None)
                before, view = view, self._look(step)
                swipes, idle = swipes + 1, 0 if _scrolled(before, view) else idle + 1

    def expect(self, statement: str, *, timeout: float | None = None) -> None:
        """Passes only on a true verdict that the screen proves."""
        self._check("expect", statement, timeout)

    def wait(self, statement: str, *, timeout: float = 60) -> None:
        """As `expect`, for something slow."""
        self._check("wait until", statement, timeout)

    def read(self, question: str, *, timeout: float | None = None) -> str:
        with self._step("read", question) as step:

            def answer(view: View) -> str:
                reply = _grounded(step, view.ask(question, "answer"))
                return reply.short_answer or reply.answer

            step.result = self._until(step, f"an answer to: {question}", answer, timeout)
            return step.result

    @overload
    def extract(self, what: str, shape: builtins.type[_T], *, timeout: float | None = None) -> _T: ...
    @overload
    def extract(self, what: str, shape: Mapping[str, Any], *, timeout: float | None = None) -> Any: ...
    def extract(self, what: str, shape: Any, *, timeout: float | None = None) -> Any:
        """`shape` is a type that Pydantic knows, such as `list[Item]` of a dataclass, or a JSON Schema."""
        schema, convert = _reader(shape)
        with self._step("extract", what) as step:

            def data(view: View) -> Any:
                found = _grounded(step, view.extract(what, schema)).data
                value, step.result = convert(found), json.dumps(found, ensure_ascii=False)
                return value

            return self._until(step, f"to extract {what}", data, timeout)

    def screen(self) -> Document:
        return self.look().document

    def look(self) -> View:
        """The screen as it is now, for questions of your own."""
        image = self._driver.screenshot()
        deadline = time.monotonic() + self.settle
        while self._acted and time.monotonic() < deadline:
            time.sleep(_PAUSE)
            before, image = image, self._driver.screenshot()
            if image == before:
                break
        self._acted = False
        return View(self._client, image, self._driver.hierarchy())

    @contextmanager
    def _step(self, action: str, subject: str) -> Iterator[Step]:
        step, start = Step(action, subject), time.monotonic()
        try:
            yield step
        except BaseException as error:
            step.error = str(error) if isinstance(error, StepFailed) else f"{type(error).__name__}: {error}"
            raise
        finally:
            step.seconds = time.monotonic() - start
            self._secrets += [step.secret] if step.secret else []
            for listener in listeners:
                listener(step)

    def _look(self, step: Step) -> View:
        step.view, step.boxes, step.path = self.look(), [], []
        return step.view

    def _until(self, step: Step, expected: str, attempt: Callable[[View], _T], timeout: float | None) -> _T:
        timeout = self.timeout if timeout is None else timeout
        deadline = time.monotonic() + timeout
        while True:
            # The last look starts after the deadline, so a slow gateway cannot use up the app's time.
            last = time.monotonic() >= deadline
            try:
                return attempt(self._look(step))
            except _NotYet as why:
                if last:
                    raise self._failure(step, f"{expected} (waited {timeout:g} s)", str(why)) from None
            time.sleep(_PAUSE)
            # The same pixels would get the same answer.
            while step.view and time.monotonic() < deadline and self._driver.screenshot() == step.view.image:
                time.sleep(_PAUSE)

    def _check(self, action: str, statement: str, timeout: float | None) -> None:
        with self._step(action, statement) as step:

            def proof(view: View) -> str:
                reply = _grounded(step, view.ask(statement, "check"))
                if reply.verdict is not True:
                    raise _NotYet(reply.reason or reply.answer)
                return reply.reason or reply.answer

            step.result = self._until(step, statement, proof, timeout)

    def _reach(self, step: Step, target: str | Element, timeout: float | None) -> Target | Element:
        """Waits until the target is grounded, enabled, not covered and at rest."""

        def find(view: View) -> Target | Element:
            return _locate(step, view, target) if isinstance(target, str) else _again(step, view, target)

        def resting(view: View) -> Target | Element:
            found = find(view)
            # The screen may have changed while the gateway was reading it.
            if self._driver.screenshot() == view.image:
                return found
            now = find(self._look(step))
            if not _near(found.tap, now.tap, view.document):
                raise _NotYet("It is still moving.")
            return now

        found = self._until(step, f"{_name(target)}, enabled and not covered", resting, timeout)
        step.result = found.text
        return found

    def _touch(self, step: Step, *path: Point) -> list[Point]:
        """Notes the finger's path, and gives it in the driver's units."""
        assert step.view
        step.path, self._acted = list(path), True
        scale = self._driver.pixels_per_unit(step.view.document.size[0])
        return [(int(x / scale), int(y / scale)) for x, y in path]

    def _swipe(self, step: Step, vector: Point, through: Point | None) -> None:
        assert step.view
        size = step.view.document.size
        spans = []
        for side, sign, middle in zip(size, vector, through or (size[0] // 2, size[1] // 2), strict=True):
            half, room = sign * side * _SWIPE / 2, side * (_SWIPE / 2 + _EDGE) if sign else 0
            # A target's swipe must start on it, unless that leaves no room to move.
            centre = min(max(middle + (half if through else 0), room), side - room)
            spans.append((round(centre - half), round(centre + half)))
        self._driver.swipe(*self._touch(step, *zip(*spans, strict=True)))

    def _failure(self, step: Step, expected: str, why: str) -> StepFailed:
        lines = step.view.document.text.splitlines() if step.view else []
        more = [f"and {len(lines) - _SEEN_LINES} more lines"] if len(lines) > _SEEN_LINES else []
        seen = "".join(f"\n  {line}" for line in lines[:_SEEN_LINES] + more) or " nothing"
        secrets = [*self._secrets, *filter(None, [step.secret])]
        return StepFailed(redact(f"Expected: {expected}\nWhy not: {why}\nSeen:{seen}", secrets))


def _name(target: str | Element) -> str:
    return target if isinstance(target, str) else f'the {target.kind} "{target.label or target.text}"'


def _vector(direction: str) -> Point:
    if direction not in _VECTORS:
        raise ValueError(f"The direction must be one of {', '.join(_VECTORS)}, not {direction!r}.")
    return _VECTORS[direction]


def _grounded(step: Step, reply: Reply) -> Reply:
    step.boxes = [tuple(referent["bounds"]) for referent in reply.json["referents"]]
    if reply.status != "grounded":
        raise _NotYet(f"{reply.reason or reply.answer} ({reply.status})")
    return reply


def _locate(step: Step, view: View, target: str) -> Target:
    reply = _grounded(step, view.ask(target, "locate"))
    if not reply.target:
        raise _NotYet(reply.answer)
    _require_free(reply.target)
    return reply.target


def _again(step: Step, view: View, element: Element) -> Element:
    """The same element on a newer screen, where it may have another id."""
    for other in view.document.elements:
        same = (other.kind, other.text, other.label) == (element.kind, element.text, element.label)
        if same and _near(other.tap, element.tap, view.document):
            step.boxes = [other.bounds]
            _require_free(other)
            return other
    raise _NotYet("It is no longer where it was.")


def _require_free(found: Target | Element) -> None:
    """`enabled` is None where it does not apply, as for a row of text."""
    if found.covered or found.enabled is False:
        raise _NotYet(f"It is {'covered' if found.covered else 'disabled'}.")


def _near(one: Point, other: Point, document: Document) -> bool:
    return max(abs(one[0] - other[0]), abs(one[1] - other[1])) <= _JITTER * document.size[0]


def _scrolled(before: View, after: View) -> bool:
    """Whether a text slid, or most of them are new. A clock or a spinner changes the pixels too."""
    if before.image == after.image:
        return False
    old, new = (_landmarks(view.document) for view in (before, after))
    kept = old.keys() & new.keys()
    return 2 * len(kept) <= len(new) or any(not _near(old[text], new[text], after.document) for text in kept)


def _landmarks(document: Document) -> dict[str, Point]:
    counts = Counter(element.text for element in document.elements)
    return {e.text: e.tap for e in document.elements if e.text and counts[e.text] == 1}


def _reader(shape: Any) -> tuple[dict[str, Any], Callable[[Any], Any]]:
    """The JSON Schema to send, and what turns the reply's data into the shape."""
    if isinstance(shape, Mapping):
        return dict(shape), lambda data: data
    from pydantic import TypeAdapter, ValidationError

    adapter = TypeAdapter(shape)

    def convert(data: Any) -> Any:
        try:
            return adapter.validate_python(data)
        except ValidationError as error:
            first = error.errors()[0]
            where = ".".join(map(str, first["loc"])) or "the value"
            raise _NotYet(f"The screen gives {first['input']!r} for {where}. {first['msg']}.") from None

    return adapter.json_schema(), convert
