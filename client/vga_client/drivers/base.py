"""What `Phone` needs from a device."""

from typing import Literal, Protocol

Point = tuple[int, int]
Key = Literal["enter", "back"]
Focus = Literal["text", "password", "nothing", "unknown"]

# A slow swipe, so that a list does not fly on past what the next screenshot should show.
SWIPE_MS = 600


class DriverError(Exception):
    """The device could not do what it was told."""


class Driver(Protocol):
    """Points are in the driver's own units."""

    def screenshot(self) -> bytes: ...

    def hierarchy(self) -> str | bytes | None: ...

    def pixels_per_unit(self, width: int) -> float:
        """`width` is the screenshot's, in pixels."""

    def tap(self, at: Point) -> None: ...

    def hold(self, at: Point, seconds: float) -> None: ...

    def swipe(self, start: Point, end: Point) -> None: ...

    def focus(self) -> Focus:
        """What would take typed text."""

    def type(self, text: str, replace: bool) -> None: ...

    def press(self, key: Key) -> None: ...
