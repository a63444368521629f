"""A parsed hierarchy, whatever its format, and its place on a screenshot."""

from dataclasses import dataclass, replace
from typing import Literal

from screens.geometry import Box, Size
from vga_common.errors import InputError

RICO_CANVAS = 1440, 2560


@dataclass(frozen=True)
class Node:
    box: Box
    class_name: str = ""
    role: str = ""
    """field, switch, checkbox, radio, slider, picker, button, image, text, or "" for a container."""
    text: str = ""
    """Always empty for a password field."""
    description: str = ""
    resource_id: str = ""
    clickable: bool = False
    checked: bool | None = None
    selected: bool = False
    enabled: bool = True
    parent: int = -1
    """The index of the nearest visible ancestor, or -1."""
    hint: str = ""
    """What a field shows while it is empty."""


@dataclass(frozen=True)
class Hierarchy:
    format: Literal["android", "ios", "rico"]
    nodes: tuple[Node, ...]
    """The visible nodes in drawing order, in the hierarchy's own units."""
    canvas: Size | None = None
    """The screen's size in those units, where the file states it."""
    package: str = ""

    def placed(self, image_size: Size, screen_size: Size | None = None) -> tuple[Node, ...]:
        """The same nodes in image pixels, clipped to the image: one that is off it has no area."""
        if screen_size and min(screen_size) <= 0:
            raise InputError("screen_size must be a positive width and height.", param="screen_size")
        width, height = screen_size or self._screen(image_size)
        sx, sy = image_size[0] / width, image_size[1] / height
        return tuple(replace(node, box=node.box.scaled(sx, sy).clipped(image_size)) for node in self.nodes)

    def _screen(self, image_size: Size) -> tuple[float, float]:
        width, height = image_size
        if self.format == "rico":
            return RICO_CANVAS if height >= width else RICO_CANVAS[::-1]
        # Only a width is trusted: heights often leave out the system bars.
        across: float = width
        roots = [node.box for node in self.nodes if node.parent < 0]
        if self.canvas:
            across = self.canvas[0]
        elif whole := [box for box in roots if box.x1 == box.y1 == 0]:
            root = Box.around(whole)
            # A root with the image's shape is the whole screen, so the upload was rescaled.
            if root.x2 > width or (height > width and 0.85 < root.y2 / root.x2 * width / height < 1.02):
                across = root.x2
        if width > height and self.format == "android" and 0.85 < across / width < 1:
            across = width  # In landscape the navigation bar takes from the width.
        return across, across * height / width
