"""A screenshot with what is on it, worked out when first asked for."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Literal

from screens.geometry import Box, Size
from screens.hierarchy import Hierarchy
from screens.image import Pixels, Screenshot
from screens.perception.document import Document, Element
from screens.perception.fusion import Fusion, fuse
from screens.perception.looks import is_blank
from screens.perception.networks.detector import look
from screens.perception.reading import finished, read_document
from screens.perception.regions import BoxIndex
from screens.perception.text.lettering import between_borders, between_frames, without_icons
from screens.perception.text.line import Line
from screens.perception.text.ocr import read_lines
from vga_common.work import Lock

HierarchyUse = Literal["used", "stale", "none"]


class _Pixels:
    """The work that depends on the pixels alone."""

    def __init__(self, pixels: Pixels, known: Iterable[Line] | None) -> None:
        self._lock = Lock()
        self._pixels = pixels
        self._known = None if known is None else tuple(known)
        self._read: tuple[tuple[Line, ...], list[Box], Document] | None = None

    @property
    def has_text(self) -> bool:
        return self._known is not None or self._read is not None

    def lines(self) -> tuple[Line, ...]:
        return () if self._known == () else self.read()[0]

    def read(self) -> tuple[tuple[Line, ...], list[Box], Document]:
        """The lines, the boxes of those that could not be read, and the document before it is numbered."""
        with self._lock:
            if self._read is None:
                pixels = self._pixels
                raw = read_lines(pixels) if self._known is None else self._known
                sight = look(pixels)
                lines = without_icons(
                    between_borders(between_frames(raw, sight.controls), pixels), sight.icons
                )
                document = read_document(pixels, lines, sight)
                # An app may write where the navigation bar usually is, but not where the status bar is.
                written = any(
                    e.text and not e.system and 2 * e.box.y1 > len(pixels) for e in document.elements
                )
                document = replace(document, blank=not written and is_blank(pixels))
                unread = [line.box for line in lines if not line.text]
                self._read = tuple(line for line in lines if line.text), unread, document
            return self._read


class Screen:
    """Safe to share between threads. `lines` are those of an earlier `read_lines`, to skip OCR."""

    def __init__(
        self,
        shot: Screenshot,
        hierarchy: Hierarchy | None = None,
        screen_size: Size | None = None,
        *,
        lines: Iterable[Line] | None = None,
    ) -> None:
        self.shot = shot
        self.size = shot.size
        self.hierarchy = hierarchy
        self._nodes = hierarchy.placed(shot.size, screen_size) if hierarchy else ()
        self._pixels = _Pixels(shot.pixels, lines)
        self._fusion: Fusion | None = None
        self._lock = Lock()

    @property
    def document(self) -> Document:
        return self._fused().document

    @property
    def elements(self) -> tuple[Element, ...]:
        """In reading order."""
        return self.document.elements

    @property
    def lines(self) -> tuple[Line, ...]:
        """The text, in reading order."""
        return self._pixels.lines()

    @property
    def has_lines(self) -> bool:
        """Whether OCR has already run."""
        return self._pixels.has_text

    @property
    def legible(self) -> bool:
        """False when it is blank, or when much of its writing is in a script that nothing could read."""
        lines, unread, document = self._pixels.read()
        spelt = BoxIndex(e.content for e in self.elements if e.text and not e.lines)
        return not document.blank and sum(not spelt.covers(box) for box in unread) < max(2, len(lines) / 2)

    @property
    def stale(self) -> bool:
        """Whether the hierarchy describes another screen, and so was not used."""
        return bool(self._nodes) and self._fused().stale

    @property
    def hierarchy_use(self) -> HierarchyUse:
        if self.hierarchy is None:
            return "none"
        return "stale" if self.stale or not self._nodes else "used"

    def with_hierarchy(self, hierarchy: Hierarchy | None, screen_size: Size | None = None) -> "Screen":
        """The same screenshot; whatever either has read from the pixels serves both."""
        screen = Screen(self.shot, hierarchy, screen_size)
        screen._pixels = self._pixels
        return screen

    def elements_near(self, box: Box) -> tuple[Element, ...]:
        """The elements in a band across the screen around `box`: its row, and those above and below."""
        reach = min(self.size) // 6
        band = Box(0, box.y1 - reach, self.size[0], box.y2 + reach)
        return tuple(element for element in self.elements if element.box.intersect(band).area)

    def _fused(self) -> Fusion:
        with self._lock:
            if self._fusion is None:
                document = self._pixels.read()[2]
                fusion = fuse(self.shot.pixels, document, self._nodes) if self._nodes else Fusion(document)
                self._fusion = fusion._replace(document=finished(fusion.document))
            return self._fusion
