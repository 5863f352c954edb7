"""A support vector machine with one RBF kernel over all columns."""

from callgauge_workers.learners.contract import Learner
from callgauge_workers.learning.kernel_machine import KernelMachine

LEARNER = Learner(version=1, build=KernelMachine, scaled=True)
