import json
import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vga_client.redaction import HIDDEN, Secret, names_a_secret, redact


@given(st.text(min_size=1).filter(str.strip), st.text(), st.text())
def test_a_secret_never_survives_in_any_text(secret, before, after):
    assert all(secret not in part for part in redact(before + secret + after, [Secret(secret)]).split(HIDDEN))


@given(st.text(string.ascii_letters + string.digits, min_size=8, max_size=40), st.data())
def test_one_misread_character_does_not_save_it(secret, data):
    at = data.draw(st.integers(0, len(secret) - 1))
    misread = secret[:at] + data.draw(st.sampled_from("xq7")) + secret[at + 1 :]
    assert redact(f"({misread})", [Secret(secret)]) == HIDDEN


@pytest.mark.parametrize(
    ("secret", "shown", "left"),
    [
        ("hunter2", "Enter HUNTER2 here", "Enter [hidden] here"),
        ("4821", "Code 4 8 2 1, order 482", "Code [hidden] [hidden] [hidden] [hidden] order 482"),
        ("sk-live-0a1b2c3d4e5f", "Key ...3d4e5f saved", "Key [hidden] saved"),
        ('a"b\\c', json.dumps('a"b\\c'), "[hidden]"),
        ("", "Nothing typed", "Nothing typed"),
    ],
)
def test_it_is_found_split_clipped_or_quoted_and_the_rest_is_kept(secret, shown, left):
    assert redact(shown, [Secret(secret)]) == left


def test_names():
    assert all(map(names_a_secret, ("the Password field", "your PIN", "One-time code", "API key")))
    assert not any(map(names_a_secret, ("the shipping address", "Postal code", "Passengers")))
