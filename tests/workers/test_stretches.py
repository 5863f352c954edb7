import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from callgauge_workers.stretches import cut_out, joined, minus
from synthetic_voices import RATE, cut_at_random

STRETCHES = st.lists(st.tuples(st.integers(0, 30), st.integers(1, 9)).map(lambda pair: (pair[0], sum(pair))))


def seconds(stretches):
    return [second for start, end in stretches for second in range(start, end)]


@given(STRETCHES, STRETCHES)
def test_joining_and_taking_away_agree_with_sets(some, others):
    assert seconds(joined(some)) == sorted(set(seconds(some)))
    assert seconds(minus(some, others)) == sorted(set(seconds(some)) - set(seconds(others)))


@given(STRETCHES)
def test_stretches_are_cut_out_of_a_stream_however_it_comes(stretches):
    samples = np.arange(RATE // 4, dtype=np.float32)
    times = [(start / 100, end / 100) for start, end in sorted(stretches)]
    for (start, end), clip in zip(sorted(stretches), cut_out(cut_at_random(samples, 0), times), strict=True):
        np.testing.assert_array_equal(clip, samples[start * 160 : end * 160])
