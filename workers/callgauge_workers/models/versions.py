"""The versions of all that a model depends on, and which of them have changed since it was trained."""

import shlex
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from pathlib import Path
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

    def alters(self, stream: Stream) -> bool:
        """Whether the stream has other values than the model learned from."""
        if self.then.kind == "bags":
            return stream.size is not None
        return self.then.kind == "feature set" and self.then.name in stream.sets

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
        found += [Dependency("feature set", name, str(FEATURE_SETS[name].version)) for name in stream.sets]
        found += [Dependency("bags", "", str(BAG_VERSION))] if stream.size else []
    return list(dict.fromkeys(found))


def changes(then: Iterable[Dependency], now: Iterable[Dependency]) -> tuple[Change, ...]:
    installed = {(kind, name): number for kind, name, number in now}
    found = (Change(each, installed.get((each.kind, each.name), each.version)) for each in then)
    return tuple(change for change in found if change.now != change.then.version)


def describe_changes(changed: Sequence[Change], path: Path | None) -> str:
    """What has changed, and the command that mends it."""
    return (
        f"It was trained with {'; with '.join(map(str, changed))}. "
        f"To refit it on its study, run: callgauge train --refit {shlex.quote(str(path))}"
    )
