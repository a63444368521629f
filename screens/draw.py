"""A reply or a document, drawn on its screenshot."""

from collections.abc import Iterable

from PIL import Image, ImageDraw, ImageFont

from screens.geometry import Box
from screens.image import Screenshot
from screens.perception.document import Document
from screens.perception.regions import grown

TARGET_COLOR = (240, 24, 110)
REFERENT_COLOR = (37, 99, 235)
_TEXT_COLOR, _GROUP_COLOR, _COVERED_COLOR = (0, 130, 110), (230, 140, 0), (130, 130, 130)


def draw(
    shot: Screenshot, target: Box | None, tap: tuple[int, int] | None, referents: Iterable[Box] = ()
) -> Image.Image:
    """A copy of the screen with referents outlined in blue, the target in pink, and a dot at the tap."""
    image = Image.fromarray(shot.pixels)
    pen = ImageDraw.Draw(image)
    line = max(min(shot.size) // 180, 2)
    outlines = [(box, REFERENT_COLOR) for box in referents] + ([(target, TARGET_COLOR)] if target else [])
    for box, color in outlines:
        # The frame stands outside the element, on a white one that shows on any background.
        for margin, ink in ((line + line // 2, (255, 255, 255)), (line, color)):
            frame = grown(box, margin).clipped(shot.size)
            if frame.area:
                pen.rectangle((frame.x1, frame.y1, frame.x2 - 1, frame.y2 - 1), outline=ink, width=margin)
    if tap:
        pen.circle(tap, 2.5 * line, fill=TARGET_COLOR, outline="white", width=line // 2)
    return image


def draw_document(shot: Screenshot, document: Document) -> Image.Image:
    """A copy with each element's number: controls in pink, pictures blue, text green, groups amber."""
    image = Image.fromarray(shot.pixels)
    pen, unit = ImageDraw.Draw(image), min(shot.size)
    line, font = max(unit // 400, 1), ImageFont.load_default(max(unit // 45, 10))
    for group in document.groups:
        margin = line * (2 if group.kind == "row" else 5)
        pen.rectangle(grown(group.box, margin), outline=_GROUP_COLOR, width=line)
    colors = {"text": _TEXT_COLOR, "icon": REFERENT_COLOR, "image": REFERENT_COLOR}
    marks = [
        (e, _COVERED_COLOR if e.covered else colors.get(e.kind, TARGET_COLOR)) for e in document.elements
    ]
    for element, color in marks:
        pen.rectangle(element.box, outline=color, width=line)
    # The numbers go last and above their boxes, so that they hide little and nothing hides them.
    for element, color in marks:
        _, _, width, height = pen.textbbox((0, 0), str(element.id), font)
        x, y = min(element.box.x1, shot.size[0] - width - 2), max(element.box.y1 - height - 2, 0)
        pen.rectangle((x, y, x + width + 2, y + height + 2), color)
        pen.text((x + 1, y - 1), str(element.id), "white", font)
    return image
