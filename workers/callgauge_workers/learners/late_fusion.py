"""A ridge regression for each stream, blended over whichever streams a span has."""

from callgauge_workers.learners.contract import Learner, Problem
from callgauge_workers.learning.stacking import Stack


def build(problem: Problem) -> Stack:
    return Stack(problem, problem.stream_columns)


LEARNER = Learner(version=1, build=build, takes_missing_streams=True)
