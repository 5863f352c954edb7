from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics
from statsmodels.formula.api import ols
from statsmodels.stats.multitest import multipletests

from callgauge.results.frozen import StoredTarget
from callgauge.results.scores import score_cell
from callgauge.results.significance import holm

SCALE = StoredTarget(1, "quality", "caller", "call", {n: str(n) for n in range(1, 6)}, True, "caller", 2, {})


def spans(label, predicted, **columns):
    position = np.arange(len(label))
    defaults = {"task": None, "person": position, "mean": label, "expected": predicted}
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


def test_the_baseline_is_the_commonest_answers_share_overall_and_in_each_task():
    label = [1, 1, 2, 1, 2, 2, 5, 5, 5, 5]
    overall, a, b = score_cell(spans(label, label, task=list("aaaaaabbbb")), SCALE)
    assert (overall["baseline"], a["baseline"], b["baseline"]) == (0.4, 0.5, 1)


@pytest.mark.parametrize(
    ("tasks", "formula"), [(3, "mean ~ task * C(system_version)"), (30, "mean ~ task + C(system_version)")]
)
def test_the_informed_error_is_that_of_least_squares_on_task_and_version(tasks, formula):
    random = np.random.default_rng(0)
    task, version = random.integers(tasks, size=150), random.integers(3, size=150)
    mean = 3 + np.sin(task) + version / 2 + random.normal(0, 0.5, 150)
    table = spans([3] * 150, [3] * 150, mean=mean, task=task.astype(str), system_version=version)
    found, fitted = score_cell(table, SCALE)[0], ols(formula, table).fit()
    assert found["baseline_error"] == pytest.approx(mean.std())
    assert (found["informed_error"] / mean.std()) ** 2 == pytest.approx(1 - fitted.rsquared_adj)
    assert found["error"] == pytest.approx(metrics.root_mean_squared_error(mean, [3] * 150))


def test_a_task_that_each_call_has_to_itself_informs_no_guess():
    label = np.arange(40) % 5 + 1
    found = score_cell(spans(label, label, task=np.arange(40).astype(str)), SCALE)[0]
    assert (found["informed_baseline"], found["gain"]) == (0.2, 1)
    assert found["p_uncorrected"] < 1e-6


def test_labels_are_judged_by_their_mean_recall_when_the_run_aims_at_recalls():
    label = np.repeat([1, 2], [180, 20])
    predicted = np.where(np.arange(200) % 5, label, 3 - label)
    by_accuracy, balanced = (
        score_cell(spans(label, predicted), replace(SCALE, ordered=False, objective=objective))[0]
        for objective in ("accuracy", "harmonic_mean")
    )
    assert (by_accuracy["gain"], balanced["gain"]) == pytest.approx((-1, 0.6))
    assert balanced["error"] == pytest.approx(1 - metrics.balanced_accuracy_score(label, predicted))
    assert balanced["p_uncorrected"] < 0.05 < by_accuracy["p_uncorrected"]


def test_the_gains_and_the_correlations_intervals_cover_the_truth():
    random = np.random.default_rng(0)
    covered = []
    for _ in range(200):
        said, missed = (random.normal(size=30).repeat(3) + random.normal(size=90) for _ in range(2))
        table = spans([3] * 90, [3] * 90, mean=said + missed, expected=said, person=np.arange(90) // 3)
        (found,) = score_cell(table, SCALE)
        truths = {"gain_interval": 1 - 0.5**0.5, "pearson_interval": 0.5**0.5}
        covered.append([found[key][0] <= truth <= found[key][1] for key, truth in truths.items()])
    assert np.mean(covered, axis=0) == pytest.approx([0.95, 0.95], abs=0.035)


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


def test_the_correction_is_holms():
    p_values = np.random.default_rng(0).random(40).round(2) ** 4
    np.testing.assert_allclose(holm(p_values), multipletests(p_values, method="holm")[1])


def test_a_weighted_correction_passes_a_rejected_tests_share_on():
    assert holm(np.array([0.02, 0.02, 0.5]), np.array([8, 1, 1])) == pytest.approx([0.025, 0.04, 0.5])


def test_estimates_that_follow_the_ratings_from_a_distance_gain_nothing_but_are_not_dismissed():
    label = np.arange(60) % 3 + 1
    (found,) = score_cell(spans(label, label + 2), SCALE)
    assert (found["gain"] < 0, found["p_uncorrected"], found["tells_high_from_low"]) == (True, 1, True)


def test_a_constant_answer_has_no_skill():
    (found,) = score_cell(spans(np.arange(60) % 2 + 1, np.ones(60, int), expected=1.5), SCALE)
    assert (found["accuracy"], found["baseline"], found["gain"], found["p_uncorrected"]) == (0.5, 0.5, 0, 1)


def test_two_callers_who_are_both_right_prove_nothing():
    (found,) = score_cell(spans([1, 5], [1, 5]), SCALE)
    assert found["accuracy_interval"][0] < 0.35
    assert (found["pearson"], found["qwk_interval"], found["p_uncorrected"]) == (None, None, 1)


def test_a_model_that_makes_the_informed_guess_has_no_sure_gain():
    random = np.random.default_rng(0)
    version = np.arange(160) % 2
    label = version ^ (random.random(160) < 0.1)
    scored = spans(label, version, system_version=version, task=random.choice(list("abc"), 160))
    found = score_cell(scored, replace(SCALE, classes={0: "no", 1: "yes"}, ordered=False))[0]
    assert found["gain_interval"][0] == pytest.approx(0, abs=1e-9)
