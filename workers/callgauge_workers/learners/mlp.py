"""A neural network with one hidden layer."""

from sklearn.neural_network import MLPClassifier

from callgauge_workers.learners.contract import Learner, Problem


def build(problem: Problem) -> MLPClassifier:
    # On a few hundred rows, L-BFGS converges in the time that stochastic solvers take to start.
    return MLPClassifier((32,), solver="lbfgs", alpha=3.0, max_iter=60, random_state=problem.seed)


LEARNER = Learner(version=1, build=build, scaled=True, grid={"alpha": [0.3, 3.0, 30.0]})
