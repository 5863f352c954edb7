from dataclasses import replace

import numpy as np
import pytest
from scipy.special import softmax

from callgauge_workers.learners import LEARNERS
from callgauge_workers.learning.calibration import Calibrator
from callgauge_workers.learning.fitting import fit
from callgauge_workers.learning.folds import inner_splits
from callgauge_workers.models.parts import dump_parts, load_parts
from learning_problems import synthetic

pytestmark = pytest.mark.filterwarnings("error")


def calibrated(learner, training, features):
    scores = np.empty((len(training.labels), len(training.problem.classes)))
    for rows, rest in inner_splits(training.labels, training.groups, 0, 5):
        labels, groups = training.labels[rows], training.groups[rows]
        fitted = fit(
            LEARNERS[learner],
            training.problem,
            training.features[rows],
            labels,
            means=labels * 1.0,
            groups=groups,
        )
        scores[rest] = fitted.assess(training.features[rest])[1]
    calibrator = Calibrator.fit(training.problem, scores, training.labels)
    calibrator = load_parts(dump_parts(calibrator, {}), {})
    return calibrator.probabilities(training.fit(learner).assess(features)[1])


@pytest.mark.parametrize("learner", ["svc", "ridge", "rbf-svm", "knn"])
def test_probabilities_are_near_the_true_posterior(learner):
    rows = synthetic(1000, signals=(0.5,), shares=(1, 2, 4))
    centres = 0.5 * np.arange(1, 4)[:, None]
    distances = ((rows.features[500:, None] - centres) ** 2).sum(axis=2)
    posterior = softmax(np.log([1, 2, 4]) - distances / 2, axis=1)
    assert np.abs(calibrated(learner, rows[:500], rows.features[500:]) - posterior).mean() < 0.08


def test_an_overconfident_learner_on_noise_gives_the_shares_of_the_classes():
    rows = synthetic(600, signals=(0.0,), shares=(1, 3), ordered=False)
    rows.problem = replace(rows.problem, classes=(1, 2, 3))
    probabilities = calibrated("mlp", rows[:300], rows.features[300:])
    assert np.abs(probabilities - [0.25, 0.75, 0]).mean() < 0.04
    assert (probabilities > 0).all()
