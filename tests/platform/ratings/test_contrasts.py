import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats

from callgauge.ratings.contrasts import Contrast
from version_simulations import DESIGNS, Design, contrast_of, coverage, simulate


def one_task(side, callers, raters=None):
    return Contrast(np.asarray(side, bool), np.zeros(len(side), int), np.asarray(callers), raters)


def test_the_simplest_designs_give_students_tests():
    values, side = np.random.default_rng(0).normal(size=24), np.arange(24) < 12
    for callers, student in ((np.arange(24), stats.ttest_ind), (np.arange(24) % 12, stats.ttest_rel)):
        expected = student(values[side], values[~side]).confidence_interval()
        assert one_task(side, callers).estimate(values).interval() == pytest.approx(expected)


def test_a_large_study_agrees_with_statsmodels_clustered_both_ways():
    design = Design(callers=200, raters=100, uneven_tasks=True, taste=0.5)
    study = simulate(design, np.random.default_rng(0))
    columns = {"task": study.task[study.call], "caller": study.caller[study.call], "rater": study.rater}
    dummies = pd.get_dummies(pd.DataFrame(columns).astype(str), drop_first=True)
    terms = sm.add_constant(dummies.assign(side=study.side[study.call]).astype(float))
    clusters = {"groups": np.column_stack([columns["caller"], study.rater]), "use_correction": False}
    peer = sm.OLS(study.value, terms).fit(cov_type="cluster", cov_kwds=clusters)
    found = contrast_of(study).estimate(study.value)
    assert found.value == pytest.approx(peer.params["side"])
    # Only ours is corrected for leverage.
    assert 1 < found.error / peer.cov_params().loc["side", "side"] ** 0.5 < 1.06


@pytest.mark.parametrize(
    "name", ["repeat callers on both sides", "5 shared raters", "5 separate raters a side, 1 a call"]
)
def test_intervals_hold_the_truth(name):
    # Wider than the benchmark's limits, by the chance error of so few trials.
    assert 0.915 <= coverage(DESIGNS[name], trials=300)["difference"] <= 0.985


def test_grumpy_callers_who_met_only_one_side_do_not_count_against_it():
    side = np.r_[np.arange(40) % 2, np.ones(40)]
    values = np.r_[np.full(40, 4), np.full(40, 1)]
    found = one_task(side, np.r_[np.arange(40) // 2, 20 + np.arange(40)]).estimate(values)
    assert found.value == pytest.approx(0)


def test_two_callers_who_met_both_sides_do_not_silence_a_hundred_others():
    side = np.arange(104) % 2
    values = np.r_[3, 3, 3, 3, 3 + side[4:]]
    assert one_task(side, np.r_[0, 0, 1, 1, 2:102]).estimate(values).value == pytest.approx(50 / 52)


def test_a_harsh_rater_who_heard_mostly_one_side_does_not_count_against_it():
    raters = np.arange(100) // 50
    side = np.arange(100) % 50 < np.where(raters, 45, 5)
    assert one_task(side, np.arange(100), raters).estimate(4 - 2 * raters + side).value == pytest.approx(1)


def test_one_rater_for_each_side_gives_no_interval_but_one_for_both_does():
    side = np.arange(40) % 2
    values = np.random.default_rng(0).normal(size=40) + side
    assert np.isnan(one_task(side, np.arange(40), side).estimate(values).low)
    assert one_task(side, np.arange(40), np.zeros(40, int)).estimate(values).low > 0


def test_a_few_equal_answers_do_not_prove_the_sides_equal():
    assert one_task(np.arange(10) % 2, np.arange(10)).estimate(np.full(10, 5), step=1).low < -0.5
