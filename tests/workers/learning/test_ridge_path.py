import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_predict

from callgauge_workers.learning.ridge_path import solve_linear


@pytest.mark.parametrize(("rows", "columns"), [(60, 200), (60, 30), (90, 4)])
def test_the_shortcut_equals_refitting_without_each_fold(rows, columns):
    random = np.random.default_rng(0)
    features = random.normal(size=(rows, columns))
    features -= features.mean(axis=0)
    targets = 3 + features @ random.normal(size=(columns, 2)) + random.normal(size=(rows, 2))
    folds = np.array_split(random.permutation(rows), 5)

    solution = solve_linear(features, targets, folds)

    reference = Ridge(solution.penalty * (features**2).sum() / rows)
    splits = [(np.setdiff1d(np.arange(rows), fold), fold) for fold in folds]
    np.testing.assert_allclose(solution.held_out, cross_val_predict(reference, features, targets, cv=splits))
    np.testing.assert_allclose(features.T @ solution.duals, reference.fit(features, targets).coef_.T)
