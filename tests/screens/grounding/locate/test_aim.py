import pytest

from screens.geometry import Box
from screens.grounding.locate.aim import aimed
from screens.perception.document import Element
from screens.perception.text.line import Line


def sentence(text):
    box = Box(0, 0, 20 * len(text), 40)
    return Element(box, box, "text", text, lines=(Line(text, box, 1.0),))


@pytest.mark.parametrize(
    ("text", "request_", "link"),
    [
        (
            "You accept the Terms and the Cookie Policy of this app",
            "read the cookies policy",
            "Cookie Policy",
        ),
        ("Already have an account? Sign in", "I already have an account", "Sign in"),
    ],
)
def test_the_tap_moves_to_the_link(text, request_, link):
    element = sentence(text)
    assert element.find(link).contains(*aimed(element, request_).tap)
    assert not element.find(link).contains(*element.tap)


@pytest.mark.parametrize("request_", ["turn on the lights", "the second row", ""])
def test_the_whole_label_or_none_of_it_changes_nothing(request_):
    element = sentence("Turn on lights")
    assert element.box.contains(*aimed(element, request_).tap)
    assert aimed(element, "turn on lights") is element
