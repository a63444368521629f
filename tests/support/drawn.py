"""Screens drawn with Pillow, in a 1080-wide phone's pixels, for the tests of what is on a screen."""

import io

import pytest
from PIL import Image, ImageDraw, ImageFont, features

from screens.geometry import Box
from screens.image import decode

BLUE, GREEN, INK, GRAY = "#1565c0", "#2e9d42", "#202020", "#757575"

# Where `sign_in` draws things.
MENU = Box(48, 124, 102, 162)
SEARCH = Box(960, 116, 1016, 172)
EMAIL = Box(60, 380, 1020, 500)
EMPTY = Box(60, 550, 1020, 670)
CHECKBOX = Box(64, 740, 114, 790)
SWITCH = Box(900, 860, 1000, 916)
BUTTON = Box(60, 1000, 1020, 1130)
FAB = Box(860, 1560, 1010, 1710)


class Drawing:
    def __init__(self, size=(1080, 1920), color="white"):
        self.image = Image.new("RGB", size, color)
        self.draw = ImageDraw.Draw(self.image)

    def text(self, xy, words, color=INK, size=44, anchor="lm", font=None):
        font = _noto(font, size) if font else ImageFont.load_default(size)
        self.draw.text(xy, words, color, font, anchor)
        return Box(*self.draw.textbbox(xy, words, font, anchor))

    def dim(self):
        self.image.paste(self.image.point(lambda value: value * 0.4))

    def switch(self, x, y, on):
        """As iOS draws one, with its middle at (x, y)."""
        self.draw.rounded_rectangle((x - 70, y - 42, x + 70, y + 42), 42, "#34c759" if on else "#dcdce0")
        self.draw.circle((x + (28 if on else -28), y), 36, "white")

    def png(self, scale=1):
        buffer = io.BytesIO()
        size = [round(side * scale) for side in self.image.size]
        self.image.resize(size, Image.LANCZOS).save(buffer, "PNG", compress_level=1)
        return buffer.getvalue()

    def shot(self, scale=1):
        return decode(self.png(scale))


def _noto(name, size):
    """Only the fonts that .ci/run installs, so that nothing skips there."""
    if not features.check("raqm"):
        pytest.skip("Pillow needs libfribidi to shape this script.")
    try:
        return ImageFont.truetype(f"{name}-Regular.{'ttc' if 'CJK' in name else 'ttf'}", size)
    except OSError:
        pytest.skip(f"{name} is not installed. Debian has it in fonts-noto-core or fonts-noto-cjk.")


ACCOUNT = {
    "Balance": "$86.40",
    "Pending": "$12.00",
    "Round up": True,
    "Paper letters": False,
    "Overdraft": False,
    "Branch": "Harbour",
}


def row_y(index):
    return 340 + 150 * index


def account(rows=ACCOUNT, scrolled=0, clock="10:42"):
    """Rows with a value or a switch each, which scroll under a title."""
    page = Drawing()
    for index, (label, value) in enumerate(rows.items()):
        y = row_y(index) - scrolled
        page.text((60, y), label)
        if isinstance(value, bool):
            page.switch(950, y, value)
        else:
            page.text((1020, y), value, GRAY, anchor="rm")
        page.draw.line((60, y + 75, 1080, y + 75), "#e0e0e0", 2)
    page.draw.rectangle((0, 0, 1080, 250), "#f4f4f8")
    status_bar(page, clock, INK)
    page.text((60, 165), "Your account", size=60)
    return page


def status_bar(page, clock, color):
    page.text((50, 36), clock, color, 36)
    page.draw.polygon((900, 26, 940, 26, 920, 52), color)
    page.draw.polygon((950, 52, 982, 52, 982, 20), color)
    page.draw.rounded_rectangle((1004, 22, 1022, 52), 3, color)
    page.draw.rectangle((1009, 18, 1017, 22), color)


def sign_in(on=True):
    page = Drawing()
    draw = page.draw
    draw.rectangle((0, 0, 1080, 220), BLUE)
    page.text((1050, 32), "10:42", "white", 36, "rm")
    for y in (124, 140, 156):
        draw.rectangle((MENU.x1, y, MENU.x2, y + 5), "white")
    draw.ellipse((960, 116, 1000, 156), None, "white", 6)
    draw.line((994, 150, 1014, 170), "white", 7)
    page.text((190, 143), "Welcome", "white", 54)
    draw.rounded_rectangle(EMAIL, 12, None, GRAY, 3)
    page.text((100, 440), "Email address", GRAY)
    draw.rounded_rectangle(EMPTY, 12, None, GRAY, 3)
    draw.rounded_rectangle(CHECKBOX, 6, GREEN if on else None, GREEN if on else GRAY, 5)
    if on:
        draw.line((73, 765, 84, 777, 106, 752), "white", 6)
    page.text((160, 765), "Remember me")
    page.text((64, 888), "Stay signed in")
    draw.rounded_rectangle((905, 869, 995, 907), 19, "#93cfa0" if on else "#b0b0b0")
    draw.ellipse(
        (944, 860, 1000, 916) if on else (900, 860, 956, 916),
        GREEN if on else "#ececec",
        None if on else "#c8c8c8",
        2,
    )
    draw.rounded_rectangle(BUTTON, 65, GREEN)
    page.text(BUTTON.center, "Continue", "white", anchor="mm")
    page.text((64, 1250), "By continuing you accept the terms of", GRAY, 40)
    page.text((64, 1300), "service and the privacy policy.", GRAY, 40)
    draw.ellipse(FAB, "#e53935")
    x, y = FAB.center
    draw.line((x - 20, y, x + 20, y), "white", 6)
    draw.line((x, y - 20, x, y + 20), "white", 6)
    draw.rectangle((0, 1794, 1080, 1920), "black")
    draw.polygon((215, 1857, 252, 1836, 252, 1878), None, "white", 4)
    draw.ellipse((518, 1835, 562, 1879), None, "white", 4)
    draw.rectangle((820, 1837, 860, 1877), None, "white", 4)
    return page


def with_dialog(page):
    page.dim()
    page.draw.rectangle((90, 700, 990, 1180), "white")
    page.text((150, 800), "Discard this draft?", size=52)
    page.text((560, 1090), "CANCEL", BLUE, 40)
    page.text((770, 1090), "DISCARD", BLUE, 40)
    return page


def node(box, children="", widget="TextView", **attributes):
    fields = "".join(f' {key.replace("_", "-")}="{value}"' for key, value in attributes.items())
    bounds = f"[{box[0]},{box[1]}][{box[2]},{box[3]}]"
    return f'<node class="android.widget.{widget}" bounds="{bounds}"{fields}>{children}</node>'


def dump(*nodes):
    return f'<hierarchy rotation="0">{node((0, 0, 1080, 1920), "".join(nodes), "FrameLayout")}</hierarchy>'
