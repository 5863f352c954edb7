"""The experiments that a run makes for one rubric: the default, or a paper's."""

from collections.abc import Callable, Iterator
from itertools import product
from typing import NamedTuple

from callgauge.runs.holdings import Holdings
from callgauge.runs.spec import Spec
from callgauge.studies import Rubric

PAPER_LEARNERS = ("svc", "knn", "tree", "boosting", "adaboost", "forest")
CODEBOOK_SIZES = (4, 8, 16, 32, 64)


class Grid(NamedTuple):
    """Every combination of these."""

    levels: tuple[str, ...]
    features: tuple[str, ...]
    learners: tuple[str, ...]


Preset = Callable[[Spec, Holdings, Rubric, tuple[str, ...]], Iterator[Grid]]
"""Also given the levels at which the rubric was rated."""


def default(spec: Spec, holdings: Holdings, rubric: Rubric, rated: tuple[str, ...]) -> Iterator[Grid]:
    if spec.features:
        for features in spec.features:
            yield Grid(rated, (features,), ("auto",) if features.startswith("auto") else PAPER_LEARNERS)
        return
    if not spec.learner or "auto" in spec.learner:
        yield Grid(rated, ("auto",), ("auto",))
    if spec.learner != ("auto",):
        usable = [name for name in ("emobase2010", "sift3d", "attributes") if not holdings.lacks(name)]
        yield Grid(rated, tuple(usable[:1]) or ("emobase2010",), PAPER_LEARNERS)


def ets(spec: Spec, holdings: Holdings, rubric: Rubric, rated: tuple[str, ...]) -> Iterator[Grid]:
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


def behaviors(spec: Spec, holdings: Holdings, rubric: Rubric, rated: tuple[str, ...]) -> Iterator[Grid]:
    """Table 3 of the Bag-of-Behaviors paper: two baselines, one joint codebook, and one for each stream."""
    levels = (
        ("exchange",) if "exchange" in rated or ("call" in rated and "system" in holdings.speakers) else rated
    )
    yield Grid(levels, ("attributes", "attributes+gaze"), ("mlp",))
    streams = [name for name in ("voice", "face", "gaze") if not holdings.lacks(name)]
    missing = tuple(name for name in ("voice", "face", "gaze") if name not in streams)
    yield Grid(levels, missing, ("rbf-svm",))  # These will be listed as skipped, with the reason.
    if streams:
        yield Grid(levels, tuple(f"{'/'.join(streams)}:{size}" for size in CODEBOOK_SIZES), ("rbf-svm",))
    if len(streams) > 1:
        apart = product(*([f"{name}:{size}" for size in CODEBOOK_SIZES] for name in streams))
        yield Grid(levels, tuple(map("+".join, apart)), ("rbf-svm", "mkl-svm"))


PRESETS: dict[str | None, Preset] = {None: default, "ets": ets, "behaviors": behaviors}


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
