import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from screens.language.tokens import Tokens, likely_spans, packed, tokenize


@given(st.text(st.characters() | st.sampled_from("İ 设\ud800"), max_size=60))
def test_each_token_has_its_place_in_the_text(text):
    tokens = tokenize(text, 16)
    assert 2 <= len(tokens.ids) == len(tokens.spans) <= 16
    assert all(0 <= start <= end <= len(text) for start, end in tokens.spans)


def test_a_text_that_is_cut_says_so():
    assert tokenize("word " * 5, 16).whole
    assert not tokenize("word " * 4000, 16).whole
    assert not tokenize("word" + " " * 4000 + "more", 16).whole


@given(st.lists(st.integers(2, 160), min_size=1, max_size=40))
def test_packing_keeps_each_string_whole_in_one_row(lengths):
    strings = [Tokens("", [1000 * n + i for i in range(size)], [], True) for n, size in enumerate(lengths, 1)]
    arrays, starts = packed(strings)
    width = arrays["ids"].shape[1]
    for number, (tokens, start) in enumerate(zip(strings, starts, strict=True), 1):
        row, column = divmod(start, width)
        at = row, slice(column, column + len(tokens.ids))
        assert arrays["ids"][at].tolist() == tokens.ids
        assert arrays["positions"][at].tolist() == list(range(len(tokens.ids)))
        assert (arrays["owners"][at] == number).all()
    assert np.count_nonzero(arrays["owners"]) == sum(lengths)
    assert arrays["ids"].size <= 2 * sum(lengths) + width


@given(st.integers(0, 1000), st.integers(3, 8), st.booleans())
def test_the_likeliest_spans_are_those_of_trying_each(seed, length, may_lack):
    scores = np.random.default_rng(seed).normal(size=(length, 3))
    logits = {
        (a, b): scores[a, 0] + scores[b, 1] + scores[a : b + 1, 2].sum()
        for a in range(length)
        for b in range(a, length)
    } | ({None: 0} if may_lack else {})
    total = np.exp(list(logits.values())).sum()
    best = sorted(logits, key=logits.get, reverse=True)[:4]
    found = likely_spans(scores, np.ones((length, length), bool), may_lack)
    assert found == [(span, pytest.approx(np.exp(logits[span]) / total)) for span in best]


def test_a_span_that_is_not_allowed_has_no_chance():
    real = np.array([False, True, False])
    (span, chance), *_ = likely_spans(np.full((3, 3), 5.0), np.outer(real, real), may_lack=False)
    assert (span, chance) == ((1, 1), pytest.approx(1))
