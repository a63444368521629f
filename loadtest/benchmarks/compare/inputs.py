"""The screenshots and hierarchies that contenders are sent."""

import io
import random
from collections.abc import Sequence
from itertools import count, pairwise
from pathlib import Path
from typing import Self
from xml.etree.ElementTree import Element, SubElement, tostring

from PIL import Image

from screens.geometry import Box, Size
from screens.image import decode
from screens.perception.text.line import Line
from training.common.sources import find_screens

_CONTAINERS = ("LinearLayout", "FrameLayout", "RelativeLayout")
_NAMES = ("avatar", "divider", "more_options", "thumbnail", "badge", "favorite", "share", "chevron")


class Screens:
    """The same pictures in the same order for every contender, and never the same file twice."""

    def __init__(self, files: Sequence[Path]) -> None:
        self.files = files
        self._made = count(random.randrange(2**23))  # A running server may remember an earlier run.
        self.position = 0

    @classmethod
    def shuffled(cls, folder: Path) -> Self:
        files = find_screens(folder)
        return cls(random.Random(0).sample(files, len(files)))

    def pick(self, choices: Sequence[str]) -> str:
        """The one that goes with the next screen."""
        return choices[self.position % len(choices)]

    def next(self, size: Size | None = None) -> bytes:
        image = self._open()
        return self._png(image.resize(size or image.size))

    def stacked(self, height: int, width: int = 1080) -> bytes:
        """A scrolling capture."""
        capture, top = Image.new("RGB", (width, height)), 0
        while top < height:
            image = self._open()
            image = image.resize((width, max(image.height * width // image.width, 1)))
            capture.paste(image, (0, top))
            top += image.height
        return self._png(capture)

    def _open(self) -> Image.Image:
        file = self.files[self.position % len(self.files)]
        self.position += 1
        return Image.fromarray(decode(file.read_bytes()).pixels)

    def _png(self, image: Image.Image) -> bytes:
        # A mark of its own makes it new to every cache, whether that hashes the bytes or the pixels.
        image.paste(tuple(next(self._made).to_bytes(3)), (0, 0, 8, 8))
        # As Android's screencap saves it: with alpha, at zlib's default level.
        image.convert("RGBA").save(file := io.BytesIO(), "PNG")
        return file.getvalue()


def hierarchy(size: Size, lines: Sequence[Line], nodes: int) -> str:
    """A uiautomator dump of `nodes` nodes: nested layouts that divide the screen, and a view for each line.

    It says what the screen says, because a hierarchy that does not is set aside at little cost.
    """
    chance = random.Random(0)

    def add(parent: Element, box: Box, widget: str, text: str = "", name: str = "") -> Element:
        attributes = {
            "index": str(len(parent)),
            "text": text,
            "resource-id": name and f"com.example:id/{name}",
            "class": f"android.widget.{widget}",
            "package": "com.example",
            "content-desc": name.replace("_", " ") if chance.random() < 0.3 else "",
            "clickable": str(chance.random() < 0.2).lower(),
            **dict.fromkeys(("checkable", "checked", "focusable", "focused", "scrollable"), "false"),
            **dict.fromkeys(("long-clickable", "password", "selected"), "false"),
            "enabled": "true",
            "bounds": "[{},{}][{},{}]".format(*box),
        }
        return SubElement(parent, "node", attributes)

    def fill(parent: Element, box: Box, budget: int, texts: Sequence[Line]) -> None:
        if budget == 1:
            layout = add(parent, box, "ImageView", name=chance.choice(_NAMES))
        else:
            layout = add(parent, box, chance.choice(_CONTAINERS))
        # Many layouts only wrap another.
        pieces = _split(box, min(chance.choice((1, 1, 2, 3, 4)), budget - 1)) if budget > 1 else []
        for index, piece in enumerate(pieces):
            inside = [line for line in texts if piece.contains(*line.box.center)]
            fill(layout, piece, (budget - 1 + index) // len(pieces), inside)
        for line in () if pieces else texts:
            add(parent, line.box, "TextView", line.text)

    root, texts = Element("hierarchy", rotation="0"), [line for line in lines if line.text][: nodes // 2]
    fill(root, Box(0, 0, *size), nodes - len(texts), texts)
    return tostring(root, "unicode")


def _split(box: Box, pieces: int) -> list[Box]:
    cuts = list(pairwise(max(box.width, box.height) * i // pieces for i in range(pieces + 1)))
    if box.width > box.height:
        return [Box(box.x1 + start, box.y1, box.x1 + end, box.y2) for start, end in cuts]
    return [Box(box.x1, box.y1 + start, box.x2, box.y1 + end) for start, end in cuts]
