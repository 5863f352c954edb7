"""The versions of all that a model depends on, and which of them have changed since it was trained."""

from collections.abc import Iterable
from importlib.metadata import version
from typing import Literal, NamedTuple

from callgauge_workers.features import FEATURE_SETS
from callgauge_workers.learners import LEARNERS
from callgauge_workers.learning.bag import BAG_VERSION
from callgauge_workers.learning.streams import Stream


class Dependency(NamedTuple):
    kind: Literal["feature set", "learner", "library", "bags"]
    name: str
    version: str


class Change(NamedTuple):
    then: Dependency
    now: str

    @property
    def alters_input(self) -> bool:
        """Whether the model would be given other columns than it learned from."""
        return self.then.kind in ("feature set", "bags")

    def alters(self, stream: Stream) -> bool:
        if self.then.kind == "bags":
            return stream.size is not None
        return self.alters_input and self.then.name in stream.sets

    def __str__(self) -> str:
        kind, name, then = self.then
        return f"version {then} of the {kind} {name}".rstrip() + f", and version {self.now} is installed"


def dependencies(streams: Iterable[Stream], learner: str) -> list[Dependency]:
    """As they are installed. A fitted model can do without its learner."""
    # scikit-learn changes what its estimators hold between minor releases, and not between patches.
    found = [Dependency("library", "scikit-learn", ".".join(version("scikit-learn").split(".")[:2]))]
    if learner in LEARNERS.names():
        found.append(Dependency("learner", learner, str(LEARNERS[learner].version)))
    for stream in streams:
        found += [
            Dependency("feature set", name, str(FEATURE_SETS[name].version))
            for name in stream.sets
            if name != "attributes"
        ]
        found += [Dependency("bags", "", str(BAG_VERSION))] if stream.size else []
    return list(dict.fromkeys(found))


def changes(then: Iterable[Dependency], now: Iterable[Dependency]) -> tuple[Change, ...]:
    installed = {(kind, name): number for kind, name, number in now}
    found = (Change(each, installed.get((each.kind, each.name), each.version)) for each in then)
    return tuple(change for change in found if change.now != change.then.version)
