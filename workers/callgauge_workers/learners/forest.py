"""A forest of extremely randomised trees."""

from sklearn.ensemble import ExtraTreesClassifier

from callgauge_workers.learners.contract import Learner, Problem


def build(problem: Problem) -> ExtraTreesClassifier:
    return ExtraTreesClassifier(n_estimators=150, min_samples_leaf=2, random_state=problem.seed)


LEARNER = Learner(version=1, build=build, grid={"min_samples_leaf": [1, 3, 9]}, max_columns=600, votes=True)
