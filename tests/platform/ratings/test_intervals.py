import numpy as np
import pytest
from scipy import stats

from callgauge.ratings.intervals import estimate_mean, estimate_statistic


def test_independent_values_get_students_interval_and_p_value():
    values = np.random.default_rng(0).normal(size=12)
    found, student = estimate_mean(values, np.arange(12)), stats.ttest_1samp(values, 0.3)
    assert found.interval(0.9) == pytest.approx(student.confidence_interval(0.9))
    assert found.p_value(0.3) == pytest.approx(student.pvalue)
    assert found.p_above(0.3) == pytest.approx(stats.ttest_1samp(values, 0.3, alternative="greater").pvalue)


def test_a_share_gets_wilsons_interval():
    found = estimate_mean(np.arange(2000) < 20, np.arange(2000), (0, 1))
    wilson = stats.binomtest(20, 2000).proportion_ci(method="wilson")
    assert found.interval() == pytest.approx(wilson, rel=0.002)


def test_more_of_the_same_from_each_caller_narrows_nothing():
    values, callers = np.array([1, 2, 4, 5, 5, 3]), np.arange(6)
    once, often = (estimate_mean(values.repeat(n), callers.repeat(n), (1, 5)) for n in (1, 20))
    assert often.interval() == pytest.approx(once.interval())


def test_five_raters_who_differ_are_a_sample_of_five_however_much_they_rate():
    harshness = np.array([-1, -0.2, 0, 0.4, 1.1])
    raters = np.arange(5).repeat(400)
    found = estimate_mean(harshness[raters], np.arange(2000), raters=raters)
    assert found.interval() == pytest.approx(stats.ttest_1samp(harshness, 0).confidence_interval(), rel=0.01)


def test_a_few_callers_who_all_say_five_leave_room_for_doubt():
    found = estimate_mean(np.full(4, 5), np.arange(4), (1, 5))
    assert 1 < found.low < 4
    assert found.high == pytest.approx(5)


def test_one_caller_gives_no_interval():
    found = estimate_mean(np.array([2, 4]), np.array([7, 7]), (1, 5))
    assert (found.value, *found.interval(), found.p_value()) == pytest.approx((3, *[np.nan] * 3), nan_ok=True)


def test_leaving_out_callers_gives_a_mean_its_usual_interval():
    values = np.random.default_rng(0).normal(size=20)
    sums = np.column_stack([values, np.ones(20)])
    found = estimate_statistic(lambda totals: totals[:, 0] / totals[:, 1], sums, np.ones(20))
    assert found.interval() == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval())
