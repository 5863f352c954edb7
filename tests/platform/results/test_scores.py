from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics
from statsmodels.stats.multitest import multipletests

from callgauge.results.frozen import StoredTarget
from callgauge.results.scores import score_cell
from callgauge.results.significance import holm, sign_flip_p_value

SCALE = StoredTarget(1, "quality", "caller", "call", {n: str(n) for n in range(1, 6)}, True, "caller", 2, {})


def spans(label, predicted, **columns):
    position = np.arange(len(label))
    defaults = {"task": None, "person": position, "fold": position % 2, "mean": label, "expected": predicted}
    return pd.DataFrame({"label": label, "predicted": predicted} | defaults | columns)


@pytest.mark.parametrize("seed", range(3))
def test_scores_are_those_of_scikit_learn_and_scipy(seed):
    random = np.random.default_rng(seed)
    label = random.choice([1, 2, 5], 300)  # Absent points of the scale still count for kappa's weights.
    predicted = np.where(random.random(300) < 0.6, label, random.choice([1, 2, 4, 5], 300))
    expected = predicted + random.normal(0, 0.3, 300)
    (found,) = score_cell(spans(label, predicted, expected=expected), SCALE)
    recalls = metrics.recall_score(label, predicted, labels=[1, 2, 5], average=None)
    kappa = metrics.cohen_kappa_score(label, predicted, labels=range(1, 6), weights="quadratic")
    assert found["accuracy"] == pytest.approx(metrics.accuracy_score(label, predicted))
    assert found["qwk"] == pytest.approx(kappa)
    assert found["pearson"] == pytest.approx(stats.pearsonr(expected, label).statistic)
    assert found["harmonic_mean"] == pytest.approx(stats.hmean(recalls))
    assert found["recalls"] == {"1": recalls[0], "2": recalls[1], "3": None, "4": None, "5": recalls[2]}


def test_the_baseline_is_the_majority_of_the_other_folds_and_of_the_same_task():
    label = [1, 1, 2, 1, 2, 2, 5, 5, 5, 5]
    fold = [0, 0, 0, 1, 1, 1, 0, 0, 1, 1]
    overall, a, b = score_cell(spans(label, label, fold=fold, task=list("aaaaaabbbb")), SCALE)
    assert (overall["baseline"], a["baseline"], b["baseline"]) == (0.2, 2 / 6, 1)


def test_what_is_undefined_is_null():
    (found,) = score_cell(spans([3] * 4, [3] * 4, person=0), SCALE)
    assert (found["qwk"], found["pearson"], found["accuracy_interval"]) == (None, None, None)


def test_intervals_cover_the_truth_when_callers_differ():
    random = np.random.default_rng(0)
    covered = []
    for _ in range(200):
        right = random.random(200) < random.beta(3, 2, 20).repeat(10)
        table = spans(np.ones(200, int), np.where(right, 1, 2), person=np.arange(20).repeat(10))
        low, high = score_cell(table, SCALE)[0]["accuracy_interval"]
        covered.append(low <= 0.6 <= high)
    assert 0.91 <= np.mean(covered) <= 0.985


@given(st.lists(st.integers(-9, 9), max_size=9))
def test_the_p_value_is_that_of_trying_every_sign(gains):
    totals = [np.dot(signs, gains) for signs in product((-1, 1), repeat=len(gains))]
    assert sign_flip_p_value(np.array(gains, int)) == pytest.approx(np.mean(np.array(totals) >= sum(gains)))


def test_the_correction_is_holms():
    p_values = np.random.default_rng(0).random(40).round(2) ** 4
    np.testing.assert_allclose(holm(p_values), multipletests(p_values, method="holm")[1])


def test_a_constant_answer_does_not_beat_a_baseline_that_fell_below_chance():
    fold = np.arange(60) % 2
    label = np.where(np.arange(60) < 48, fold + 1, 2 - fold)
    (found,) = score_cell(spans(label, np.ones(60, int), fold=fold), SCALE)
    assert (found["accuracy"], found["baseline"], found["p_uncorrected"]) == (0.5, 0.2, 1)


def test_two_callers_who_are_both_right_get_wilsons_wide_interval():
    (found,) = score_cell(spans([1, 5], [1, 5]), SCALE)
    wilson = stats.binomtest(2, 2).proportion_ci(method="wilson")
    assert found["accuracy_interval"] == pytest.approx([wilson.low, wilson.high])
    assert (found["pearson"], found["qwk_interval"]) == (None, None)
