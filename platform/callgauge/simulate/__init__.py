"""Seeded synthetic studies, for demonstrations, tests and benchmarks."""

from callgauge.simulate.study import SimulatedStudy, simulate_study

__all__ = ["SimulatedStudy", "simulate_study"]
