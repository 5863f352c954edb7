"""What groups of calls are compared on: ratings on a scale, the share of a label, or a measure."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from callgauge.ratings.intervals import Bounds
from callgauge.ratings.snapshot import Selection


@dataclass(frozen=True)
class Outcome:
    """Something that has a mean: a row for each rating, or for each call that has the measure."""

    calls: np.ndarray
    """Positions in the snapshot."""
    values: np.ndarray
    raters: np.ndarray | None = None
    rubric: str | None = None
    role: str | None = None
    label: str | None = None
    """With a label, the values are 1 where it was given and otherwise 0."""
    measure: str | None = None
    bounds: Bounds | None = None
    step: float = 0.0
    """The least by which two values can differ."""

    @property
    def names(self) -> dict[str, str | None]:
        return {"rubric": self.rubric, "role": self.role, "label": self.label, "measure": self.measure}


def rating_outcomes(selection: Selection) -> Iterator[Outcome]:
    """One for each scale and role, and for unordered labels, one for each label."""
    for panel in selection.panels():
        rubric, codes = panel.rubric, panel.codes
        if rubric.ordered:
            bounds = min(rubric.classes), max(rubric.classes)
            yield Outcome(panel.calls, codes, panel.raters, rubric.name, panel.role, bounds=bounds, step=1)
            continue
        for code, label in rubric.classes.items():
            given = (codes == code).astype(np.int8)
            yield Outcome(
                panel.calls, given, panel.raters, rubric.name, panel.role, label, bounds=(0, 1), step=1
            )


def by_shared_rows(outcomes: list[Outcome]) -> list[dict[int, Outcome]]:
    """The outcomes by their position, gathered where the same people rated the same calls.

    Most of the work of a comparison depends on that alone, and is then done once.
    """
    alike: dict[tuple[bytes, bytes], dict[int, Outcome]] = {}
    for at, outcome in enumerate(outcomes):
        raters = b"" if outcome.raters is None else outcome.raters.tobytes()
        alike.setdefault((outcome.calls.tobytes(), raters), {})[at] = outcome
    return list(alike.values())
