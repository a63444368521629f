"""What each step waits for, on the scripted adb."""

from dataclasses import dataclass

import pytest

from screens.geometry import Box
from tests.support.devices import PLACE_ORDER
from tests.support.drawn import Drawing, account, dump, node, row_y, sign_in, with_dialog
from tests.support.images import labels
from vga_client import DriverError, Phone, StepFailed

BUTTON, NOTE, SWITCH = "the Place order button", "the Delivery note field", "the Round up switch"


def order_dump(enabled="true", **field):
    return dump(
        node((54, 941, 1016, 1069), widget="EditText", text="Leave it at the door", focused="true", **field),
        node((48, 1350, 200, 1410), text="Total"),
        node(PLACE_ORDER, widget="Button", text="Place order", clickable="true", enabled=enabled),
    )


def point(told):
    return int(told[1]), int(told[2])


def test_tap_long_press_swipe_and_press(android, adb):
    assert android.tap(BUTTON).text == "Place order"
    android.long_press(BUTTON, 2)
    android.swipe("up")
    android.swipe("left", on=BUTTON)
    android.press("back")
    tap, held, up, left, back = adb.told
    assert tap[0] == "tap" and PLACE_ORDER.contains(*point(tap))
    assert held == ["swipe", *tap[1:], *tap[1:], "2000"]
    assert up[:5] == ["swipe", "540", "1344", "540", "576"]
    assert left[1:5] == [*tap[1:], str(int(tap[1]) - 432), tap[2]]
    assert back == ["keyevent", "KEYCODE_BACK"]


def test_a_failure_says_what_was_expected_what_was_seen_and_why(android):
    android.expect("The total is $24.50")
    with pytest.raises(AssertionError) as failure:
        android.expect("The total is $31.00", timeout=0.2)
    expected, why, heading, *seen = str(failure.value).splitlines()
    assert expected == "Expected: The total is $31.00 (waited 0.2 s)"
    assert why.startswith("Why not: ") and "$24.50" in why
    assert heading == "Seen:" and any("Margherita pizza" in line for line in seen)


def test_a_null_verdict_never_passes(android, adb):
    statement = "No error is shown"
    adb.show(labels({}, (1080, 1920)))  # A secure window gives a blank screenshot, which proves nothing.
    assert android.look().ask(statement, "check").verdict is None
    with pytest.raises(StepFailed, match="unverified"):
        android.wait(statement, timeout=0)


def test_what_is_absent_disabled_or_covered_is_not_tapped(android, adb, example):
    with pytest.raises(StepFailed, match="not_on_screen"):
        android.tap("Delete account")
    adb.show(example, dump=order_dump(enabled="false"))  # Only the hierarchy says so.
    (button,) = (element for element in android.screen().elements if element.text == "Place order")
    for target in (BUTTON, button):
        with pytest.raises(StepFailed, match=r"Why not: .* is disabled"):
            android.tap(target)
    adb.show(with_dialog(sign_in()).png())
    with pytest.raises(StepFailed, match=r"Why not: .* is covered"):
        android.tap("the search icon")
    assert adb.told == []


def test_a_tap_waits_for_its_target_to_come_and_to_rest(android, adb):
    adb.show(account(scrolled=150).png(), account().png(), by="itself")
    with pytest.raises(StepFailed, match="still moving"):
        android.tap(SWITCH)
    loading = Drawing().png()
    adb.show(loading, loading, account(scrolled=150).png(), account().png(), by="itself")
    android.tap(SWITCH, timeout=60)
    (tap,) = adb.told
    assert Box(880, row_y(2) - 42, 1020, row_y(2) + 42).contains(*point(tap))


def test_an_element_is_tapped_only_where_it_was_listed(android, adb):
    adb.show(account().png(), account(scrolled=150).png())
    (branch,) = (element for element in android.screen().elements if element.text == "Branch")
    android.tap(branch)
    with pytest.raises(StepFailed, match="no longer where it was"):
        android.tap(branch)
    assert [point(told) for told in adb.told] == [branch.tap]


def test_scroll_to_stops_at_the_target_or_at_the_end_though_the_clock_goes_on(android, adb, example):
    top, end, later = account().png(), account(scrolled=150).png(), account(scrolled=150, clock="10:43").png()
    adb.show(top, end, example)
    assert android.scroll_to(BUTTON).text == "Place order" and len(adb.told) == 2
    adb.show(top, end, later, end, later, example)
    with pytest.raises(StepFailed, match="The page goes no further"):
        android.scroll_to(BUTTON)
    assert len(adb.told) == 2 + 3
    adb.show(top, end, example)
    with pytest.raises(StepFailed, match="Gave up after 1 swipes"):
        android.scroll_to(BUTTON, "up", max_swipes=1)
    assert adb.told[-1][:5] == ["swipe", "540", "576", "540", "1344"]


def test_read_and_extract(android):
    @dataclass
    class Bill:
        total: float
        delivery_fee: float

    assert android.read("What is the total?") == "$24.50"
    assert android.extract("the bill", Bill) == Bill(24.5, 2.5)
    assert android.extract("the bill", {"properties": {"total": {"type": "number"}}}) == {"total": 24.5}


def test_data_that_does_not_fit_its_type_fails(android):
    from pydantic import BaseModel, Field

    class Bill(BaseModel):
        total: float = Field(lt=10)

    with pytest.raises(StepFailed, match=r"gives 24\.5 for total"):
        android.extract("the bill", Bill)


def test_typing_replaces_the_text_and_survives_the_devices_shell(android, adb, example):
    adb.show(example, dump=order_dump())
    android.type(NOTE, "it's $HOME; 5%s off")
    tap, deleted, *typed = adb.told
    assert Box(48, 930, 1032, 1080).contains(*point(tap))
    assert deleted.count("KEYCODE_DEL") == deleted.count("KEYCODE_FORWARD_DEL") == len("Leave it at the door")
    assert typed == [["text", "it's%s$HOME;%s5%"], ["text", "s%soff"]]
    with pytest.raises(DriverError, match="only ASCII"):
        android.type(None, "Grüße")
    assert len(adb.told) == 4


@pytest.mark.parametrize(
    ("password", "secret", "hidden"),
    [("false", None, False), ("true", None, True), ("false", True, True), ("true", False, False)],
)
def test_a_secret_that_the_screen_shows_stays_out_of_failures(
    android, adb, example, password, secret, hidden
):
    adb.show(example, dump=order_dump(password=password))
    android.type(None, "Margherita", secret=secret)
    with pytest.raises(StepFailed) as failure:
        android.expect("The total is $31.00")
    assert ("Margherita" not in str(failure.value)) == hidden


def test_bad_input_and_a_missing_device_name_the_cause(android, adb, client, monkeypatch):
    with pytest.raises(ValueError, match="up, down, left, right"):
        android.swipe("sideways")
    with pytest.raises(ValueError, match="enter, back"):
        android.press("home")
    with pytest.raises(DriverError, match="device 'other' not found"):
        Phone.adb("other", client).screen()
    adb.show(b"Capturing failed.")
    with pytest.raises(DriverError, match="Capturing failed"):
        android.screen()
    monkeypatch.setenv("PATH", str(adb.folder / "nothing"))
    with pytest.raises(DriverError, match="not on the PATH"):
        android.screen()
