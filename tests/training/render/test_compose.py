"""Pages and their bugs, before any browser draws them."""

from typing import get_args

import pytest
from rapidfuzz.distance import Hamming

from tests.training.render.support import parts
from training.render.compose import bugs
from training.render.compose.page import compose_page
from training.render.compose.screens import SCREENS
from training.render.content.numbers import LANGUAGES
from training.render.kits import KITS
from training.render.style.icons import NAMES
from training.render.truth import Bug


def facts(page):
    """What each element shows, by its key and in the page's order."""
    names = ("kind", "text", "number", "role", "checked", "selected", "enabled", "placeholder", "icon")
    return {node.key: {name: getattr(node, name) for name in names} for node in page.walk() if node.kind}


def test_the_seed_decides_the_page_and_its_theme(strings):
    def made(seed):
        ui = parts(strings, seed, "de")
        return repr((compose_page(ui, calm=False), ui.theme))

    pages = [made(seed) for seed in range(20)]
    assert pages == [made(seed) for seed in range(20)]
    assert len(set(pages)) == 20


def test_pages_of_every_type_and_language_are_consistent(strings):
    types = set()
    for seed in range(400):
        page = compose_page(parts(strings, seed, LANGUAGES[seed % len(LANGUAGES)]), calm=False)
        nodes = list(page.walk())
        types.add(page.style["screen_type"])
        assert len({node.key for node in nodes}) == len(nodes)
        assert {node.icon for node in nodes} <= {"", *NAMES}
        assert sum(bool(node.focused) for node in nodes) <= 1
        for node in nodes:
            assert (node.checked is not None) == (node.kind in ("switch", "checkbox", "radio"))
            assert all(part in nodes for part in node.record.values())
    assert types == {screen.__name__ for screen in SCREENS}


def test_one_kit_each_is_kept_for_validation_and_for_testing():
    held = {kit.name: kit.split for kit in KITS.values() if kit.split != "train"}
    assert held == {"bootstrap": "validation", "vant": "test"}


def struck(strings, bug):
    """For 15 pages: the facts before and after the bug, and the keys that the bug says it changed."""
    cases = []
    for seed in range(500):
        ui = parts(strings, seed, LANGUAGES[seed % len(LANGUAGES)])
        page = compose_page(ui, calm=True)
        if targets := bugs.targets(bug, page):
            old = facts(page)
            edit = bugs.strike(bug, ui, ui.rng.choice(targets))
            before, after = (
                [key for node in side for key in facts(node)] for side in (edit.before, edit.after)
            )
            cases.append((old, facts(page), before, after))
        if len(cases) == 15:
            return cases
    pytest.fail(f"Too few pages can have the bug {bug}.")


def differences(old, new):
    return {name for name in old if old[name] != new[name]}


def digits(fact):
    return "".join(filter(str.isdigit, fact["text"]))


@pytest.mark.parametrize("bug", get_args(Bug))
def test_a_bug_changes_nothing_but_what_it_names(strings, bug):
    for old, new, before, after in struck(strings, bug):
        assert before or after
        assert [item for item in old.items() if item[0] not in before] == [
            item for item in new.items() if item[0] not in after
        ]


@pytest.mark.parametrize("bug", ["digit", "sign", "currency"])
def test_a_wrong_number_is_wrong_in_one_way(strings, bug):
    for old, new, (key,), _ in struck(strings, bug):
        was, now = old[key]["number"], new[key]["number"]
        assert differences(old[key], new[key]) == {"text", "number"}
        assert Hamming.distance(digits(old[key]), digits(new[key])) == (bug == "digit")
        assert (now.value == -was.value) == (bug == "sign")
        assert (now.unit != was.unit) == (bug == "currency")


@pytest.mark.parametrize(("bug", "state"), [("toggle", "checked"), ("disabled_button", "enabled")])
def test_a_control_changes_one_state(strings, bug, state):
    for old, new, (key,), _ in struck(strings, bug):
        assert old[key]["enabled"]
        assert differences(old[key], new[key]) == {state}


@pytest.mark.parametrize("bug", ["row_missing", "row_added"])
def test_a_row_is_removed(strings, bug):
    for old, new, before, after in struck(strings, bug):
        assert old.keys() - new.keys() == set(before)
        assert not after


def test_swapped_rows_keep_their_content(strings):
    for old, new, before, after in struck(strings, "order"):
        assert old == new
        assert [key for key in old if key in before] == before != after
        assert [key for key in new if key in after] == after


@pytest.mark.parametrize(
    ("bug", "name", "value"), [("error_banner", "role", "error"), ("spinner", "kind", "spinner")]
)
def test_an_error_or_a_spinner_appears(strings, bug, name, value):
    for old, new, before, after in struck(strings, bug):
        assert not before
        assert new.keys() - old.keys() == set(after)
        assert [new[key][name] for key in after].count(value) == 1
