import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge as Exact
from sklearn.model_selection import GridSearchCV

from callgauge_workers.learning.regressions import KernelRidge, Trees
from callgauge_workers.learning.ridge_path import small_folds


@pytest.mark.parametrize("rows", [150, 900])
def test_the_kernel_ridge_is_as_good_as_scikit_learns_on_all_rows(rows):
    random = np.random.default_rng(0)
    features = random.normal(size=(rows + 500, 6)).astype(np.float32)
    truth = np.sin(features[:, 0]) + features[:, 1] * features[:, 2] / 2
    targets = (truth + random.normal(0, 0.3, len(truth)))[:rows]

    ours = KernelRidge.fit(features[:rows], targets[:, None], small_folds(np.arange(rows)))

    peer = GridSearchCV(Exact(kernel="rbf", gamma=ours.gamma), {"alpha": [0.01, 0.1, 1]}, cv=3)
    error, peers_error = (
        np.mean((predicted - truth[rows:]) ** 2)
        for predicted in (
            ours.predict(features[rows:])[:, 0],
            peer.fit(features[:rows].astype(float), targets).predict(features[rows:]),
        )
    )
    assert error < 1.15 * peers_error < truth.var() / 3
    assert np.mean((ours.held_out[:, 0] - targets) ** 2) == pytest.approx(0.3**2 + error, rel=0.35)
    assert len(ours.rows) == min(rows, 250)


def test_trees_are_kept_for_a_threshold_and_given_up_on_a_line():
    features = np.random.default_rng(0).normal(size=(600, 8)).astype(np.float32)
    folds = small_folds(np.arange(600))
    for targets, is_kept in ((features[:, :1] > 0.5, True), (features.sum(axis=1, keepdims=True), False)):
        targets = targets.astype(float)
        rival = KernelRidge.fit(features, targets, folds).held_out
        assert bool(Trees.fit(features, targets, folds, 0, rival)) is is_kept
