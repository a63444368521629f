"""What the replies to every task share: their wording, and when a screen proves nothing."""

from collections.abc import Iterable

from screens.grounding.choices import Seen
from screens.grounding.finding import Finding, Grounded, Status, finding
from screens.perception.text.ocr import can_spell
from screens.screen import Screen

NOT_ON_SCREEN = "That is not on this screen."
CANNOT_TELL = "That cannot be told from this screen."
UNSURE = "It is the likeliest element, but not sure enough."
UNCONFIRMED = "The screen's elements do not confirm the model's reply."
UNREADABLE = "The screen or the request is in a script that cannot be read, so an absence cannot be shown."
_BLANK = "The screenshot is blank, as that of a secure window is, so it shows nothing about the app."
_MAX_REFERENTS = 50


def unusable(screen: Screen) -> Grounded | None:
    if screen.document.blank or not screen.elements:
        reason = _BLANK if screen.document.blank else "Nothing on the screenshot could be read."
        return Grounded(finding(CANNOT_TELL, None, "unverified", reason))
    return None


def absent(screen: Screen, request: str) -> Finding:
    if is_legible(screen, request):
        return finding(NOT_ON_SCREEN, None, "not_on_screen", "No element of the screen fits the request.")
    return finding(CANNOT_TELL, None, "unverified", UNREADABLE)


def is_legible(screen: Screen, request: str) -> bool:
    """Whether OCR or a hierarchy gives the script of both. If not, finding nothing shows no absence."""
    return screen.legible and (can_spell(request) or screen.hierarchy_use == "used")


def not_shown(text: str | None) -> str | None:
    return text and f'"{text[:60]}" is not on this screen as written.'


def status(sure: bool) -> Status:
    return "grounded" if sure else "unverified"


def referents(seen: Iterable[Seen]) -> list[Seen]:
    return [one for one in dict.fromkeys(seen) if one.element >= 0][:_MAX_REFERENTS]
