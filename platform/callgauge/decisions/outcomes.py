"""What groups of calls are compared on: ratings on a scale, the share of a label, or a measure."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from callgauge.decisions.groups import Grouping
from callgauge.features.measure_names import CALL_MEASURES
from callgauge.features.measures import measure_table
from callgauge.features.stored_measures import Level, read_stored
from callgauge.progress import Progress, no_progress
from callgauge.ratings.grouped import group_means
from callgauge.ratings.intervals import Bounds
from callgauge.ratings.snapshot import Selection
from callgauge.study.filters import refuse_unknown
from callgauge.study.studies import Rubric
from callgauge_workers.errors import CallgaugeError

if TYPE_CHECKING:
    from distributed import Client

_PREFERRED_ROLES = ("expert", "crowd", "caller")
_WORDS_FOR_SUCCESS = ("yes", "true", "success", "successful", "pass", "solved")


class Work(NamedTuple):
    """Where measures and features are computed, and who is told of the progress."""

    workers: int | None
    client: "Client | None"
    progress: Progress
    stored_only: bool = False
    """Whether to take the measures as they are stored, and to refuse rather than work any out."""


AS_STORED = Work(None, None, no_progress, stored_only=True)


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

    @property
    def rows_key(self) -> tuple[bytes, bytes]:
        """The same for outcomes in which the same people rated the same calls."""
        return self.calls.tobytes(), b"" if self.raters is None else self.raters.tobytes()

    def only(self, kept: np.ndarray) -> "Outcome":
        raters = None if self.raters is None else self.raters[kept]
        return replace(self, calls=self.calls[kept], values=self.values[kept], raters=raters)

    def of_calls(self, size: int) -> np.ndarray:
        """The mean value of each of the snapshot's ``size`` calls, or NaN."""
        return group_means(self.calls, self.values, size)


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


def choose_outcome(grouping: Grouping, rubric: str | None, role: str | None, label: str | None) -> Outcome:
    """The one that a question is about.

    ``rubric`` may be left out if only one is rated, and ``label`` if one plainly means success. Without
    ``role``, it is the one that rated the most calls of the group where it rated the fewest.
    """
    outcomes = list(rating_outcomes(grouping.selection))
    rated = list(dict.fromkeys(str(each.rubric) for each in outcomes))
    if rubric is None and len(rated) != 1:
        raise CallgaugeError(
            f"Choose a rubric: {', '.join(rated)}." if rated else "These calls have no ratings that count."
        )
    asked = grouping.selection.snapshot.study.rubric(rated[0] if rubric is None else rubric)
    label = _choose_label(asked, label)
    by_role = {str(each.role): each for each in outcomes if (each.rubric, each.label) == (asked.name, label)}
    if role is not None:
        refuse_unknown("role", [role], _PREFERRED_ROLES)

    def coverage(name: str) -> tuple[int, int]:
        sizes = [len(rows) for rows in grouping.rows(np.unique(by_role[name].calls)).values()]
        return len(sizes), min(sizes, default=0)

    role = role or max((name for name in _PREFERRED_ROLES if name in by_role), key=coverage, default=None)
    nothing = np.zeros(0, int)
    return by_role.get(str(role)) or Outcome(nothing, nothing, nothing, asked.name, role, label)


def labels_for_success(rubric: Rubric) -> list[str]:
    return [each for each in rubric.labels if each.casefold() in _WORDS_FOR_SUCCESS]


def _choose_label(rubric: Rubric, label: str | None) -> str | None:
    if rubric.ordered:
        if label is not None:
            raise CallgaugeError(
                f"{rubric.name} is a scale, which is compared by its mean. Leave out the label."
            )
        return None
    matching = labels_for_success(rubric)
    if label is not None:
        matching = [each for each in rubric.labels if each.casefold() == label.casefold()]
    if len(matching) != 1:
        lead = (
            f"{rubric.name} has unordered labels"
            if label is None
            else f"{rubric.name} has no label {label!r}"
        )
        raise CallgaugeError(f"{lead}. Choose the label whose share matters: {', '.join(rubric.labels)}.")
    return matching[0]


def read_measures(
    grouping: Grouping, level: Level, work: Work, columns: list[str] | None = None
) -> pd.DataFrame:
    """The measures of the chosen calls or their turns. Each call's place in the snapshot is ``call``.

    Where ``columns`` are named, the others may be missing.
    """
    home, snapshot = grouping.home, grouping.selection.snapshot
    if work.stored_only:
        with home.reading() as connection:
            table = read_stored(connection, snapshot.study.id, level, grouping.selection.call_ids, columns)
    else:
        how = work.workers, work.client, work.progress
        table = measure_table(home, snapshot.study.id, level, grouping.filters, *how)
    at = snapshot.call_ids.get_indexer(table["id"])
    # A call that is newer than the snapshot is at -1.
    return table.assign(call=at)[np.append(grouping.selection.chosen, False)[at]]


def measure_outcomes(grouping: Grouping, work: Work) -> Iterator[Outcome]:
    """One for each measure that some chosen call has."""
    table = read_measures(grouping, "call", work)
    for name, measure in CALL_MEASURES.items():
        values = table[name].to_numpy()
        if (known := np.isfinite(values)).any():
            calls = table["call"].to_numpy()[known]
            # Inserted words can take the word error rate above 1.
            bounds = (0, 1) if measure.unit == "share" and name != "word_error_rate" else None
            step = float(measure.unit == "count")
            yield Outcome(calls, values[known], measure=name, bounds=bounds, step=step)


def by_shared_rows(outcomes: list[Outcome]) -> list[dict[int, Outcome]]:
    """The outcomes by their position, gathered where the same people rated the same calls.

    Most of the work of a comparison depends on that alone, and is then done once.
    """
    alike: dict[tuple[bytes, bytes], dict[int, Outcome]] = {}
    for at, outcome in enumerate(outcomes):
        alike.setdefault(outcome.rows_key, {})[at] = outcome
    return list(alike.values())
