import numpy as np
import pytest
from sklearn.feature_selection import f_classif
from sklearn.metrics import cohen_kappa_score

from callgauge_workers.learning.preparation import Preparation
from callgauge_workers.learning.rounding import Rounding
from learning_problems import synthetic

pytestmark = pytest.mark.filterwarnings("error")


def test_scaling_can_be_turned_off():
    rows = synthetic(400, signals=(2.0, 0.0))
    rows.features[:, 6:] *= 1000
    assert rows[200:].accuracy_of(rows[:200].fit("knn")) > 0.8
    assert rows[200:].accuracy_of(rows[:200].fit("knn", scale=False)) < 0.5


def test_a_search_keeps_callers_apart():
    # A caller's rows are copies, so a search that split them would reward the smallest leaves.
    callers = synthetic(300, signals=(0.8,), width=1, shares=(1, 1))
    rows = callers[np.repeat(np.arange(300), 4)]
    rows.groups = np.repeat(np.arange(300), 4)
    assert rows.fit("tree", tune=True).details["min_samples_leaf"] > 0.005
    rows.groups = np.arange(1200)
    assert rows.fit("tree", tune=True).details["min_samples_leaf"] == 0.005


@pytest.mark.parametrize("learner", ["svc", "knn", "ridge", "forest"])
def test_the_qwk_objective_raises_qwk(learner):
    rows = synthetic(2000, signals=(0.2,), shares=(1, 1, 2, 8, 3))
    by_accuracy, by_qwk = (
        cohen_kappa_score(
            rows[:500].fit(learner, objective=objective).predict(rows.features[500:]).predicted,
            rows.labels[500:],
            weights="quadratic",
        )
        for objective in ("accuracy", "qwk")
    )
    assert by_qwk > by_accuracy + 0.05


def test_rounding_without_signal_gives_the_commonest_point_and_not_the_mean():
    rows = synthetic(500, signals=(0.0,), shares=(3, 1, 1, 1, 6))
    estimates = rows.labels.mean() + 0.1 * rows.features[:, 0]
    assert np.mean(Rounding.fit(rows.problem, estimates, rows.labels).apply(estimates) == 5) > 0.95


def test_screening_keeps_the_columns_that_anova_ranks_highest():
    rows = synthetic(signals=np.linspace(0, 0.3, 10), shares=(1, 2, 5))
    kept = Preparation.fit(rows.features, rows.labels, scale=False, max_columns=12).columns
    assert set(kept) == set(np.argsort(f_classif(rows.features, rows.labels)[0])[-12:])


def test_gaps_take_the_training_mean_and_outliers_are_reined_in():
    training = np.array([[1.0, 5], [3, 5], [np.nan, 5]])
    new = np.array([[np.nan, 0], [1e9, 0]])
    assert Preparation.fit(training, np.arange(3), scale=False).apply(new).tolist() == [[2], [1e9]]
    assert Preparation.fit(training, np.arange(3), scale=True).apply(new).tolist() == [[0], [5]]
