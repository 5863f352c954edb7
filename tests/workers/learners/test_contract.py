"""What every learner must do."""

import json
from dataclasses import replace

import numpy as np
import pytest

from callgauge_workers.learners import LEARNERS
from callgauge_workers.models.parts import dump_parts, load_parts
from learning_problems import synthetic

pytestmark = [pytest.mark.filterwarnings("error"), pytest.mark.parametrize("learner", LEARNERS.names())]
either_rubric = pytest.mark.parametrize("ordered", [True, False], ids=["scale", "labels"])


@either_rubric
def test_learns_a_signal_despite_gaps_and_constant_columns_and_survives_saving(learner, ordered):
    rows = synthetic(signals=(2.0, 0.0), ordered=ordered)
    rows.features[:, -1], rows.features[:, -2] = 7, np.nan
    rows.features[::9, 0], rows.features[::11, 1] = np.nan, np.inf
    rows.features[:, :3] *= 1000
    rows.problem = replace(rows.problem, classes=(0, 1, 2, 3, 4))
    before = rows.features.copy()
    fitted = rows[:160].fit(learner)
    estimates, scores = fitted.assess(rows.features[160:])

    # A linear model cannot single out the middle of three classes in a row without their order.
    assert rows[160:].accuracy_of(fitted) > 0.6
    np.testing.assert_allclose(scores[:, 1:4].sum(axis=1), 1, atol=1e-5)
    assert not scores[:, [0, 4]].any()
    if ordered:
        assert np.corrcoef(estimates.expected, rows.labels[160:])[0, 1] > 0.85
    else:
        assert np.isnan(estimates.expected).all()
    np.testing.assert_array_equal(rows.features, before)
    assert json.loads(json.dumps(fitted.details, allow_nan=False)) == fitted.details
    loaded = load_parts(dump_parts(fitted, {}), {})
    np.testing.assert_array_equal(loaded.assess(rows.features[160:])[1], scores)


def test_the_same_seed_gives_the_same_scores(learner):
    rows = synthetic(40, signals=(0.3, 0.3))
    first, second = (rows.fit(learner, seed=3).assess(rows.features + 0.5)[1] for _ in range(2))
    np.testing.assert_array_equal(first, second)


@pytest.mark.parametrize(
    ("labels", "groups", "settings"),
    [
        ([1, 3], [0, 1], {"objective": "qwk", "tune": True}),
        ([1, 2, 3], [0, 0, 0], {"objective": "harmonic_mean", "ordered": False}),
        ([1, 1, 1, 1, 2], [0, 0, 1, 1, 2], {"scale": False}),
        ([2, 2], [0, 1], {}),
    ],
)
def test_fits_a_handful_of_rows(learner, labels, groups, settings):
    rows = synthetic(len(labels), signals=(0, 0))
    rows.labels, rows.groups = np.array(labels), np.array(groups)
    fitted = rows.fit(learner, **settings)
    assert set(fitted.predict(rows.features).predicted) <= set(labels)
    assert fitted.predict(rows.features[:0]).predicted.shape == (0,)


@either_rubric
def test_predicts_the_majority_when_no_column_varies(learner, ordered):
    rows = synthetic(60, shares=(1, 1, 4), ordered=ordered)
    rows.features[:] = 0.1
    assert set(rows.fit(learner).predict(rows.features).predicted) == {3}


def test_fits_columns_that_say_exactly_nothing(learner):
    rows = synthetic(4, width=1, shares=(1, 1), ordered=False)
    rows.features, rows.labels = np.array([[0], [0], [1], [1]], np.float32), np.array([1, 2, 1, 2])
    assert rows.accuracy_of(rows.fit(learner)) == 0.5


def test_the_harmonic_mean_makes_it_find_a_rare_class(learner):
    rows = synthetic(700, signals=(0.5,), shares=(6, 1), ordered=False)
    rare = rows[300:][rows.labels[300:] == 2]
    assert rare.accuracy_of(rows[:300].fit(learner, objective="harmonic_mean")) > max(
        0.25, rare.accuracy_of(rows[:300].fit(learner))
    )
