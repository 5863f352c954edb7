"""AdaBoost."""

from sklearn.ensemble import AdaBoostClassifier
from sklearn.tree import ExtraTreeClassifier

from callgauge_workers.learners.contract import Learner, Problem


def build(problem: Problem) -> AdaBoostClassifier:
    return AdaBoostClassifier(
        ExtraTreeClassifier(max_depth=4), n_estimators=100, learning_rate=0.5, random_state=problem.seed
    )


LEARNER = Learner(version=1, build=build, grid={"learning_rate": [0.1, 0.5, 1.0]}, max_columns=400)
