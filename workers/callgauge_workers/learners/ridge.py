"""Ridge regression over all columns, on the raters' mean."""

from callgauge_workers.learners.contract import Learner, Problem
from callgauge_workers.learning.stacking import Stack


def build(problem: Problem) -> Stack:
    return Stack(problem, {"all": slice(None)})


LEARNER = Learner(version=1, build=build, scaled=True)
