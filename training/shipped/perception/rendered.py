"""The renderer's truth as labels."""

from typing import get_args

from screens.image import Pixels
from screens.perception.document import Kind, Region, Role
from screens.perception.looks import inked
from screens.perception.networks.detector import FAMILIES
from training.render import truth as drawn
from training.shipped.perception.labels import LabelledElement, LabelledScreen


def labels_of(truth: drawn.Truth, pixels: Pixels) -> LabelledScreen:
    return LabelledScreen(
        image=truth.image, size=truth.size, elements=[_label(truth, e, pixels) for e in truth.elements]
    )


def kind_of(element: drawn.Element) -> Kind:
    """A button with no text is called an icon."""
    return "icon" if element.kind == "button" and not element.lines else element.kind


def _label(truth: drawn.Truth, element: drawn.Element, pixels: Pixels) -> LabelledElement:
    kind, groups = kind_of(element), list(truth.groups_around(element))
    framed = kind in FAMILIES["frame"]
    glyph = (
        element.icon_bounds
        if framed
        else element.icon_bounds or element.bounds
        if kind == "icon"
        else element.bounds
    )
    # The browser gives a font's boxes, and OCR and the detector give the ink's.
    glyphs = [] if kind == "text" or not glyph else [glyph if kind == "image" else inked(pixels, glyph, 1)]
    lines = [] if kind not in ("text", *FAMILIES["frame"]) or kind == "link" else element.lines
    role: Role = element.role if element.role in ("title", "error") else ""
    row, listing, card = (
        next((g.id for g in groups if g.kind == wanted), None) for wanted in ("row", "list", "card")
    )
    return LabelledElement(
        kind=kind,
        frame=element.bounds if framed else None,
        lines=[inked(pixels, line.bounds, 0) for line in lines],
        texts=[line.text for line in lines],
        glyphs=glyphs,
        role="placeholder" if kind == "field" and lines and not element.value else role,
        checked=element.checked,
        selected=element.selected,
        enabled=element.enabled is not False,
        covered=element.covered,
        label=element.label_id if element.label_id != element.id else None,
        row=row,
        listing=listing,
        card=card,
        group=next((region for g in groups for region in get_args(Region) if g.kind == region), None),
    )
