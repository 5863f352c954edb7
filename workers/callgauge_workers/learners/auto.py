"""Linear, kernel and tree regressions for each stream, weighted inside the training rows."""

from callgauge_workers.learners.contract import Learner, Problem
from callgauge_workers.learning.stacking import Stack


def build(problem: Problem) -> Stack:
    return Stack(problem, problem.stream_columns, kernels=True, blend_penalty=0.015)


LEARNER = Learner(version=3, build=build, takes_missing_streams=True)
