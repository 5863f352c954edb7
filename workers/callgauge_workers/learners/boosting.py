"""Gradient-boosted trees."""

from sklearn.ensemble import HistGradientBoostingClassifier

from callgauge_workers.learners.contract import Learner, Problem


def build(problem: Problem) -> HistGradientBoostingClassifier:
    return HistGradientBoostingClassifier(
        max_iter=30,
        learning_rate=0.2,
        max_leaf_nodes=6,
        min_samples_leaf=5,
        l2_regularization=5.0,
        max_bins=31,
        max_features=0.25,
        early_stopping=False,
        random_state=problem.seed,
    )


LEARNER = Learner(version=1, build=build, grid={"max_iter": [15, 30, 90]}, max_columns=200)
