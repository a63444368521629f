import gc
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from screens.geometry import Box
from screens.grounding.locate.locator import Locator
from screens.grounding.locate.scene import Scene
from screens.perception.document import Element
from screens.screen import Screen
from tests.support import drawn
from tests.support.images import read

MENU = ("Profile", "Notifications", "Language", "Dark mode", "Help", "Log out")


@pytest.fixture(scope="module")
def locator():
    return Locator()


@pytest.fixture(scope="module")
def form():
    return Screen(drawn.sign_in().shot())


@pytest.fixture(scope="module")
def menu():
    return read({label: (40, 200 + 90 * row) for row, label in enumerate(MENU)})


@pytest.mark.parametrize(
    ("request_", "box"),
    [
        ("Tap Continue", drawn.BUTTON),
        ("contineu", drawn.BUTTON),
        ("move on to the next step", drawn.BUTTON),
        ("open the navigation drawer", drawn.MENU),
        ("the magnifying glass", drawn.SEARCH),
        ("the green button", drawn.BUTTON),
        ("the round red button", drawn.FAB),
        ("the field under Email address", drawn.EMPTY),
        ("the first input", drawn.EMAIL),
        ("icon in the top right corner", drawn.SEARCH),
        ("the switch next to Stay signed in", drawn.SWITCH),
    ],
)
def test_finds_a_control(locator, form, request_, box):
    assert box.contains(*locator.locate(form, request_).element.tap)


@pytest.mark.parametrize(
    ("request_", "label"),
    [
        ("I only read Spanish", "Language"),
        ("end my session", "Log out"),
        ("the third row", "Language"),
        ("last item in the list", "Log out"),
        ("the row above Help", "Dark mode"),
        ("I was wondering about something. " * 2000 + 'Tap "Notifications"', "Notifications"),
    ],
    ids=lambda value: value[-24:],
)
def test_finds_a_row(locator, menu, request_, label):
    assert locator.locate(menu, request_).element.text == label


@pytest.mark.parametrize(
    "request_", ["Add to cart", "book a flight", "the purple button", "the row under Zebra"]
)
def test_says_when_it_is_not_there(locator, menu, request_):
    choice = locator.locate(menu, request_)
    assert choice.element is None and not choice.sure


def test_a_named_label_is_sure(locator, menu):
    choice = locator.locate(menu, "Tap Notifications")
    assert choice.sure and 0.85 < choice.confidence < 1


def test_a_dialog_hides_what_is_behind_it(locator):
    screen = Screen(drawn.with_dialog(drawn.sign_in()).shot())
    assert locator.locate(screen, "never mind").element.text == "CANCEL"
    assert not locator.locate(screen, "the green button").sure


def test_labels_in_another_language_are_matched_by_spelling(locator):
    screen = read({"Einstellungen": (40, 200), "Warenkorb": (40, 300), "Abmelden": (40, 400)})
    assert locator.locate(screen, "Open the Warenkorb").element.text == "Warenkorb"


def test_rank_covers_every_element(locator, form):
    ranked = locator.rank(form, "Continue")
    chances = [chance for _, chance in ranked]
    assert {element for element, _ in ranked} == set(form.elements)
    assert (
        ranked[0][0].text == "Continue" and chances == sorted(chances, reverse=True) and sum(chances) < 1.001
    )


def test_an_empty_screen(locator):
    screen = read({})
    assert locator.rank(screen, "OK") == [] and locator.locate(screen, "OK").element is None


def test_five_thousand_elements(locator):
    boxes = [Box(200 * (n % 5), 60 * (n // 5), 200 * (n % 5) + 150, 60 * (n // 5) + 30) for n in range(5000)]
    elements = [
        Element(b, b, "text", "Checkout" if n == 4321 else f"Item {n % 50}") for n, b in enumerate(boxes)
    ]
    scene = Scene(elements, (1000, 60_000), locator._embedder)
    assert locator._chances(scene, "tap Checkout").argmax() == 4321


def test_threads_agree_and_screens_are_not_kept(locator, menu):
    known = len(locator._scenes)
    screen = menu.with_hierarchy(None)
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(locator.locate, [screen] * 8, ["Help"] * 8))) == 1
    del screen
    gc.collect()
    assert len(locator._scenes) <= known


@settings(max_examples=30)
@given(st.text(st.characters()))
def test_any_request_gets_a_choice(locator, form, text):
    assert 0 <= locator.locate(form, text).confidence <= 1
    assert locator.task(text) in ("locate", "answer", "check")


@pytest.mark.parametrize(
    ("task", "questions"),
    [
        ("locate", ["Checkout", "tap the cart", "How do I pay?", "I want to leave", "What do I tap to pay?"]),
        (
            "answer",
            ["What is the total?", "how many rows are there", "Describe the dialog.", "Why is it red?"],
        ),
        ("check", ["The total is $5.", "is bluetooth on", "Verify that the cart is empty", "No ad is shown"]),
    ],
)
def test_task(locator, task, questions):
    assert [locator.task(question) for question in questions] == [task] * len(questions)
