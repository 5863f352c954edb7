"""One decision tree."""

from sklearn.tree import DecisionTreeClassifier

from callgauge_workers.learners.contract import Learner, Problem


def build(problem: Problem) -> DecisionTreeClassifier:
    return DecisionTreeClassifier(min_samples_leaf=0.02, max_depth=8, random_state=problem.seed)


LEARNER = Learner(version=1, build=build, grid={"min_samples_leaf": [0.005, 0.02, 0.08]}, max_columns=150)
