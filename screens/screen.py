"""A screenshot with what is on it, worked out when first asked for."""

from collections.abc import Iterable
from typing import Literal

from screens.geometry import Box, Size
from screens.hierarchy import Hierarchy
from screens.image import Pixels, Screenshot
from screens.perception.detect import Detection, detect
from screens.perception.elements import Element
from screens.perception.fusion import Fusion, fuse
from screens.perception.text.lettering import without_icons
from screens.perception.text.ocr import Line, read_lines
from vga_common.work import Lock

HierarchyUse = Literal["used", "stale", "none"]

_KEPT_BANDS = 8


class _Reading:
    """The work that depends on the pixels alone."""

    def __init__(self, pixels: Pixels, known: Iterable[Line] | None) -> None:
        self._lock = Lock()
        self._pixels = pixels
        self._raw = None if known is None else tuple(known)
        self._lines: tuple[Line, ...] | None = None
        self._detection: Detection | None = None

    @property
    def has_text(self) -> bool:
        return self._raw is not None

    def lines(self) -> tuple[Line, ...]:
        with self._lock:
            if self._lines is None:
                if self._raw is None:
                    self._raw = read_lines(self._pixels)
                self._lines = without_icons(self._pixels, self._raw)
            return self._lines

    def unread(self) -> int:
        self.lines()
        return sum(not line.text for line in self._raw or ())

    def detection(self) -> Detection:
        with self._lock:
            if self._detection is None:
                self._detection = detect(self._pixels, self.lines())
            return self._detection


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
        self._reading = _Reading(shot.pixels, lines)
        self._fusion: Fusion | None = None
        self._bands: dict[Box, Fusion] = {}
        self._lock = Lock()

    @property
    def lines(self) -> tuple[Line, ...]:
        """The text, in reading order."""
        return self._reading.lines()

    @property
    def has_lines(self) -> bool:
        """Whether OCR has already run."""
        return self._reading.has_text

    @property
    def elements(self) -> tuple[Element, ...]:
        """In reading order."""
        return self._fused().elements

    @property
    def legible(self) -> bool:
        """False when much of the writing is in a script that OCR cannot read."""
        return self._reading.unread() < max(2, len(self.lines) / 2)

    @property
    def stale(self) -> bool:
        """Whether the hierarchy describes another screen, and so was not used."""
        return bool(self._nodes) and self._fused().stale

    @property
    def hierarchy_use(self) -> HierarchyUse:
        """Where only a band has been read, that band decides, so that a point stays cheap."""
        if self.hierarchy is None:
            return "none"
        bands = [] if self._fusion else list(self._bands.values())
        stale = bands[-1].stale if bands else self.stale
        return "stale" if stale or not self._nodes else "used"

    def with_hierarchy(self, hierarchy: Hierarchy | None, screen_size: Size | None = None) -> "Screen":
        """The same screenshot; whatever either has read from the pixels serves both."""
        screen = Screen(self.shot, hierarchy, screen_size)
        screen._reading = self._reading
        return screen

    def elements_near(self, box: Box) -> tuple[Element, ...]:
        """The elements in a band across the screen around `box`: its row, and those above and below.

        On a screen that has not been read yet, only that band is read.
        """
        width, height = self.size
        reach = min(self.size) // 6
        band = Box(0, box.y1 - reach, width, box.y2 + reach).clipped(self.size)
        if not band.area:
            return ()
        if self._reading.has_text or band.height > 0.7 * height:
            return tuple(element for element in self.elements if element.box.intersect(band).area)
        pixels = self.shot.pixels
        # The band is read with a margin, so that no line that matters is cut through.
        area = Box(0, band.y1 - reach // 4, width, band.y2 + reach // 4).clipped(self.size)
        if (found := self._bands.get(area)) is None:
            found = self._with_nodes(
                detect(pixels, without_icons(pixels, read_lines(pixels, area)), area), area
            )
            self._bands = dict([*list(self._bands.items())[-_KEPT_BANDS:], (area, found)])
        return tuple(element for element in found.elements if band.contains(*element.content.center))

    def _fused(self) -> Fusion:
        with self._lock:
            if self._fusion is None:
                self._fusion = self._with_nodes(self._reading.detection())
            return self._fusion

    def _with_nodes(self, detection: Detection, within: Box | None = None) -> Fusion:
        if not self._nodes:
            return Fusion(detection.elements, stale=False)
        return fuse(self.shot.pixels, detection, self._nodes, within)
