"""The two names that a learner's module imports, here or in another package."""

from callgauge_workers.learning.contract import Learner, Problem

__all__ = ["Learner", "Problem"]
