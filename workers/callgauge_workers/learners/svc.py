"""A linear support vector classifier."""

from sklearn.svm import LinearSVC

from callgauge_workers.learners.contract import Learner, Problem


def build(problem: Problem) -> LinearSVC:
    # A standardised row's squared length is the number of columns, so these settings suit any width.
    # liblinear penalises the intercept too, and uneven classes need it large.
    width = sum(width for _, width in problem.streams)
    return LinearSVC(
        C=0.5 / width,
        intercept_scaling=1 + width**0.5 / 4,
        dual=True,
        tol=0.1,
        max_iter=100,
        random_state=problem.seed,
    )


LEARNER = Learner(version=1, build=build, scaled=True, grid={"C": [1e-4, 1e-3, 1e-2, 1e-1, 1.0]})
