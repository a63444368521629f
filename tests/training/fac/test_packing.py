import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from training.fac.batches.encoding import Encoded
from training.fac.batches.packing import groups, pack

# Few kinds of token, so that samples often share a start, repeat, or contain each other.
samples = st.lists(
    st.lists(st.sampled_from([1, 2, 256]), min_size=2, max_size=7), min_size=1, max_size=8
).map(
    lambda rows: [
        Encoded(np.array(r, np.int32), np.arange(len(r) // 2, len(r), dtype=np.int32)) for r in rows
    ]
)


@given(samples)
def test_each_answer_token_sees_its_own_sample_and_nothing_else(samples):
    packed = pack(None, samples)
    wanted = [(list(s.ids[:place]), s.ids[place]) for s in samples for place in s.answers]
    for source, target, (context, token) in zip(packed.sources, packed.targets, wanted, strict=True):
        visible = [i for i in range(source + 1) if source < packed.ends[i]]
        assert (list(packed.ids[visible]), target) == (context, token)
        assert list(packed.positions[visible]) == list(range(len(context)))
    assert len(packed.ids) == len({tuple(s.ids[:n]) for s in samples for n in range(1, len(s.ids))})


@given(samples, st.integers(7, 15), st.integers(1, 5))
def test_groups_keep_every_sample_and_both_limits(samples, max_tokens, max_samples):
    runs = [samples[run] for run in groups(samples, max_tokens, max_samples)]
    assert [id(sample) for run in runs for sample in run] == list(map(id, samples))
    assert all(len(run) <= max_samples and len(pack(None, run).ids) <= max_tokens for run in runs)
