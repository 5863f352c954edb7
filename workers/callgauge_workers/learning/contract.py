"""What a learner is."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any, Literal

Objective = Literal["accuracy", "qwk", "harmonic_mean"]


@dataclass(frozen=True)
class Problem:
    """All that a learner is told besides its training rows."""

    classes: tuple[int, ...]
    """Every code of the rubric, seen or not: the points of a scale, or the labels' positions."""
    ordered: bool
    streams: tuple[tuple[str, int], ...]
    """The name and width of each block of columns, from left to right."""
    objective: Objective = "accuracy"
    tune: bool = False
    scale: bool | None = None
    """Standardise the columns; None leaves it to the learner."""
    seed: int = 0
    one_unit: tuple[str, ...] = ()
    """The streams whose columns are the axes of one space, which standardising each would distort."""

    @property
    def stream_columns(self) -> dict[str, slice]:
        ends = accumulate(width for _, width in self.streams)
        return {name: slice(end - width, end) for (name, width), end in zip(self.streams, ends, strict=True)}


@dataclass(frozen=True)
class Learner:
    version: int
    """Raise it whenever predictions change: finished cells are reused by it."""
    build: Callable[[Problem], Any]
    """Return an unfitted scikit-learn estimator.

    One whose ``fit`` takes ``means`` and ``groups`` is given them, and pursues the objective itself.
    Any may leave its choices in ``details_``, and offer ``estimate`` (see ``learning.estimates``).
    """
    scaled: bool = False
    """Whether its columns are standardised unless the user says otherwise."""
    grid: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    """The estimator's parameters that ``--tune`` searches."""
    needs_order: bool = False
    """Whether it applies to scales only."""
    takes_missing_streams: bool = False
    """Whether it scores a span that lacks some streams, whose columns are then NaN."""
    max_columns: int | None = None
    """Hand it only this many columns: those that best separate the training labels."""
    votes: bool = False
    """Whether its probabilities are shares of votes, which class weights would barely move."""
    parts: tuple[type, ...] = ()
    """Its own classes that a fitted estimator holds, besides the estimator's and those of its parameters."""
