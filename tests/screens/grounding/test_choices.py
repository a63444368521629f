"""From the resolver's chances to the ways in which a clause may be meant. No network runs."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from screens.grounding.choices import choices
from screens.grounding.resolver.resolver import Resolution
from screens.grounding.verifier import tap_group
from screens.language.query import Form
from tests.screens.grounding.support import cell, laid_out

ROWS = laid_out(*([name, cell(kind="switch", checked=True)] for name in ("Kettle", "Oven", "Lamp", "Fan")))
COUNT = Form("count", "read")


def meant(form, members=(0,) * 8, subject=(0,) * 9):
    chances = np.array(subject, np.float32)
    resolution = Resolution(ROWS, "", chances, chances, np.array(members, np.float32), 0.5, np.zeros(0), [])
    return sorted(choices(resolution, form), key=lambda choice: -choice.chance)


def test_members_that_are_equally_doubtful_are_in_or_out_together():
    best = meant(COUNT, [0, 0.7] * 4)[0]
    assert ([one.element for one in best.subject], best.chance) == ([1, 3, 5, 7], pytest.approx(1))


def test_a_switch_and_its_label_count_once():
    assert [one.element for one in meant(COUNT, [0.9, 1, 0, 1, 0, 0, 0, 0])[0].subject] == [1, 3]


def test_a_set_with_no_likely_member_is_empty():
    assert meant(COUNT, [0.05] * 8)[0].subject == ()


@given(st.lists(st.floats(0, 1, width=32), min_size=8, max_size=8))
def test_the_chances_of_sets_never_pass_one(members):
    chances = [choice.chance for choice in meant(COUNT, members)]
    assert min(chances) >= 0 and sum(chances) <= 1 + 1e-6


def test_a_presence_is_sure_whichever_element_shows_it():
    found = meant(Form("one", "exists"), subject=[1 / 8] * 8 + [0])
    assert sum(choice.chance for choice in found if choice.subject) == pytest.approx(1)


def test_a_tap_on_a_caption_is_one_on_its_field_but_not_on_its_switch():
    layout = laid_out(["Town", cell(kind="field")], ["Oven", cell(kind="switch")])
    assert tap_group(layout, 0) == tap_group(layout, 1) and tap_group(layout, 2) != tap_group(layout, 3)
