import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from screens.language.words import Labels, likeness, split


def test_split():
    assert split("Don\u2019t RÉSUMÉ, e-mail + 设置") == ["dont", "resume", "e", "mail", "+", "设", "置"]


def test_slips_and_stems_match_but_other_numbers_do_not():
    pairs = [("password", "passw0rd"), ("books", "booking"), ("12345", "12346"), ("on", "an")]
    assert [bool(likeness([a], [b])[0, 0] > 0.5) for a, b in pairs] == [True, True, False, False]


def test_overlap_runs_both_ways():
    overlap = Labels(["Privacy", "Privacy policy and terms", "Help", ""]).overlap("open the privacy policy")
    assert overlap.held[0] == 1 and overlap.held[1] < 1
    assert overlap.asked[1] > overlap.asked[0] > overlap.asked[2] == overlap.asked[3] == 0


def test_spelling_ignores_lost_spaces():
    assert Labels(["SIGNIN", "Sign up"]).spelling("sign in")["equal"].tolist() == [1, 0]


@given(st.lists(st.text(), min_size=1, max_size=4), st.text())
def test_every_score_is_a_share(texts, phrase):
    labels = Labels(texts)
    overlap = labels.overlap(phrase)
    scores = np.array([overlap.asked, overlap.held, *labels.spelling(phrase).values()])
    assert ((scores >= 0) & (scores <= 1.001)).all()
