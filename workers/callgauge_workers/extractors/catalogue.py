"""Finds a feature set by its name, which may choose a variant or a side: ``NAME(ARGUMENT)@system``."""

from functools import lru_cache

from callgauge_workers.errors import CallgaugeError
from callgauge_workers.extractors.contract import FeatureSet
from callgauge_workers.extractors.sides import SYSTEM_SUFFIX, on_system_side
from callgauge_workers.registry import Registry


class FeatureSets(Registry[FeatureSet]):
    def __getitem__(self, name: str) -> FeatureSet:
        if name.endswith((SYSTEM_SUFFIX, ")")):
            return _derived(self, name)
        return super().__getitem__(name)

    def __contains__(self, name: str) -> bool:
        """Whether the set that it is derived from is installed. Nothing is loaded to find out."""
        return name.removesuffix(SYSTEM_SUFFIX).partition("(")[0] in self.names()


@lru_cache(64)
def _derived(sets: FeatureSets, name: str) -> FeatureSet:
    if name.endswith(SYSTEM_SUFFIX):
        base = sets[name.removesuffix(SYSTEM_SUFFIX)]
        if base.medium != "audio" or base.side != "caller":
            raise CallgaugeError(f"{name}: only a set that hears the caller's sound takes {SYSTEM_SUFFIX}.")
        return on_system_side(base)
    plain, _, argument = name[:-1].partition("(")
    if not (variant := sets[plain].variant):
        raise CallgaugeError(f"{name}: {plain} takes nothing in brackets.")
    return variant(argument.strip())
