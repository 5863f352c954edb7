import numpy as np
import pytest
from scipy import stats

from callgauge.ratings.intervals import estimate_difference, estimate_mean
from rating_simulations import coverage


def test_intervals_cover_the_truth_with_repeat_callers():
    for kind, covered in coverage(60, trials=1500).items():
        assert 0.93 <= covered <= 0.97, kind


def test_far_from_the_ends_of_the_scale_the_intervals_are_students():
    first, second = np.random.default_rng(0).normal(size=(2, 12))
    this, other = (
        estimate_mean(values, np.arange(12), (-10_000, 10_000)) for values in (first, first + second)
    )
    assert (this.low, this.high) == pytest.approx(stats.ttest_1samp(first, 0).confidence_interval(), abs=1e-4)
    paired = stats.ttest_rel(first, first + second).confidence_interval()
    assert estimate_difference(this, other)[1:] == pytest.approx(paired, abs=1e-4)


def test_more_of_the_same_from_each_caller_narrows_nothing():
    values, callers = np.array([1, 2, 4, 5, 5, 3]), np.arange(6)
    once, often = (estimate_mean(values.repeat(n), callers.repeat(n), (1, 5)) for n in (1, 20))
    assert (often.low, often.high) == pytest.approx((once.low, once.high))


def test_a_few_callers_who_all_say_five_leave_room_for_doubt():
    found = estimate_mean(np.full(4, 5), np.arange(4), (1, 5))
    assert 1 < found.low < 4
    assert found.high == pytest.approx(5)


def test_one_caller_gives_no_interval():
    alone = estimate_mean(np.array([2, 4]), np.array([7, 7]), (1, 5))
    several = estimate_mean(np.array([1, 2, 3]), np.arange(3), (1, 5))
    assert estimate_difference(alone, several) == pytest.approx((1, np.nan, np.nan), nan_ok=True)
