"""The experiments that a run makes for one rubric: the default, or a paper's."""

from collections.abc import Callable, Iterator
from itertools import product
from typing import NamedTuple

from callgauge.runs.automatic import AUTOMATIC
from callgauge.runs.inventory import Inventory
from callgauge.runs.spec import Spec
from callgauge.study.studies import Rubric
from callgauge_workers.learning.streams import split_outside_brackets

PAPER_LEARNERS = ("svc", "knn", "tree", "boosting", "adaboost", "forest")
_OF_DIALOG = ("dialog", "text", "ngrams", "sentences")
CODEBOOK_SIZES = (4, 8, 16, 32, 64)


class Grid(NamedTuple):
    """Every combination of these."""

    levels: tuple[str, ...]
    features: tuple[str, ...]
    learners: tuple[str, ...]


Preset = Callable[[Spec, Inventory, Rubric, tuple[str, ...]], Iterator[Grid]]
"""Also given the levels at which the rubric was rated."""


def default(spec: Spec, inventory: Inventory, rubric: Rubric, rated: tuple[str, ...]) -> Iterator[Grid]:
    usable = [name for name in ("emobase2010", "sift3d", "attributes") if not inventory.lacks(name)]
    # A learner that is asked for by name is tried on something, even where the papers' features are not.
    others = usable[:1] or (["dialog"] if set(spec.learner) - {"auto"} else [])
    for features in spec.features or ("auto", *others):
        automatic = features in AUTOMATIC
        learners = spec.learner or (("auto",) if automatic or _is_of_dialog(features) else PAPER_LEARNERS)
        if not spec.features:
            learners = tuple(learner for learner in learners if (learner == "auto") == automatic)
        yield Grid(spec.level or rated, (features,), learners)


def _is_of_dialog(features: str) -> bool:
    """Whether it names words or turns, which the papers' learners were not chosen for."""
    return any(part.partition("(")[0] in _OF_DIALOG for part in split_outside_brackets(features, "+"))


def ets(spec: Spec, inventory: Inventory, rubric: Rubric, rated: tuple[str, ...]) -> Iterator[Grid]:
    """Tables 4 and 5 of Ramanarayanan et al. (2017) come from turns, and Table 6 from whole calls."""
    judges = {medium for medium in ("audio", "video") if medium in rubric.name.lower()}
    only = judges.pop() if len(judges) == 1 and "quality" in rubric.name.lower() else None
    if only != "video":
        yield Grid(("turn",), ("emobase2010", "emobase", "proficiency"), PAPER_LEARNERS)
    by_medium = {"audio": ("emobase2010",), "video": ("sift3d",)}
    yield Grid(
        ("call",),
        by_medium[only] if only else ("emobase2010", "sift3d", "emobase2010+sift3d"),
        PAPER_LEARNERS,
    )


def behaviors(spec: Spec, inventory: Inventory, rubric: Rubric, rated: tuple[str, ...]) -> Iterator[Grid]:
    """Table 3 of the Bag-of-Behaviors paper: two baselines, one joint codebook, and one for each stream."""
    levels = (
        ("exchange",)
        if "exchange" in rated or ("call" in rated and "system" in inventory.speakers)
        else rated
    )
    yield Grid(levels, ("attributes", "attributes+gaze"), ("mlp",))
    streams = [name for name in ("voice", "face", "gaze") if not inventory.lacks(name)]
    missing = tuple(name for name in ("voice", "face", "gaze") if name not in streams)
    yield Grid(levels, missing, ("rbf-svm",))  # These will be listed as skipped, with the reason.
    if streams:
        yield Grid(levels, tuple(f"{'/'.join(streams)}:{size}" for size in CODEBOOK_SIZES), ("rbf-svm",))
    if len(streams) > 1:
        apart = product(*([f"{name}:{size}" for size in CODEBOOK_SIZES] for name in streams))
        yield Grid(levels, tuple(map("+".join, apart)), ("rbf-svm", "mkl-svm"))


PRESETS: dict[str | None, Preset] = {None: default, "ets": ets, "behaviors": behaviors}


def narrow(grids: list[Grid], spec: Spec) -> list[Grid]:
    """A value that the spec gives picks out the grids that have it; one that none has goes to them all."""
    for axis, given in zip(Grid._fields, (spec.level, spec.features, spec.learner), strict=True):
        if given:
            known = {value for grid in grids for value in getattr(grid, axis)}
            kept = [
                tuple(value for value in given if value in getattr(grid, axis) or value not in known)
                for grid in grids
            ]
            grids = [
                grid._replace(**{axis: values}) for grid, values in zip(grids, kept, strict=True) if values
            ]
    return grids


def dropped_labels(spec: Spec, rubric: Rubric) -> list[int]:
    """The codes to leave out. Where states are named as in the paper, C is the untroubled one."""
    dropped = {label.strip().casefold() for label in spec.drop_label}
    if (
        not dropped
        and spec.preset == "behaviors"
        and sorted(map(str.upper, rubric.labels)) == ["A", "B", "C"]
    ):
        dropped = {"c"}
    return [code for code, text in rubric.classes.items() if text.casefold() in dropped]
