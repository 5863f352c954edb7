"""A support vector machine with an RBF kernel for each stream, and a learned weight for each kernel."""

from functools import partial

from callgauge_workers.learners.contract import Learner
from callgauge_workers.learning.kernel_machine import KernelMachine

LEARNER = Learner(version=1, build=partial(KernelMachine, by_stream=True), scaled=True)
