from random import Random

from hypothesis import given
from hypothesis import strategies as st

from screens.screen import Screen
from tests.support import drawn
from training.data.split import Identity, fingerprint, split


def distinct(apps):
    return [Identity(str(i), app, Random(i).randbytes(512)) for i, app in enumerate(apps)]


@given(st.lists(st.sampled_from(["", *"abcdefgh"]), min_size=1, max_size=60), st.integers(0, 9))
def test_no_app_is_on_both_sides(apps, seed):
    sides = split(distinct(apps), 0.2, seed)
    on = {
        side: {app for app, s in zip(apps, sides, strict=True) if s == side}
        for side in ("train", "validation")
    }
    assert on["train"]
    assert len(set(apps)) == 1 or on["train"] & on["validation"] <= {""}


def test_the_share_is_met_even_with_one_app():
    for apps in (["only"] * 200, [""] * 200, [f"app{i // 5}" for i in range(200)]):
        assert split(distinct(apps), 0.1, 0).count("validation") == 20
    assert set(split(distinct("abcd"), 0, 0)) == {"train"}


def test_a_near_duplicate_of_a_training_screen_is_left_out(index):
    other = drawn.Drawing()
    other.text((100, 900), "Something else entirely")

    def sides(shot):
        prints = fingerprint(index.screen), fingerprint(Screen(shot))
        return sorted(
            split([Identity(app, app, mark) for app, mark in zip("ab", prints, strict=True)], 0.5, 0)
        )

    assert sides(drawn.sign_in(on=False).shot(0.4)) == ["left_out", "train"]
    assert sides(other.shot(0.4)) == ["train", "validation"]
